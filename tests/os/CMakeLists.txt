pqshake_tests(os)
