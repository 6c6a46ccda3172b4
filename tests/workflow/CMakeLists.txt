pqshake_tests(workflow)
