pqshake_tests(model)
