pqshake_tests(remote)
