pqshake_tests(analysis pqshake_store)
