pqshake_tests(tcp pqshake_plan)
