pqshake_tests(report pqshake_plan)
