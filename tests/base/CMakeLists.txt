pqshake_tests(base)
