pqshake_tests(plan)
