pqshake_tests(exec)
