pqshake_tests(protocol)
