pqshake_tests(link)
