pqshake_tests(capture pqshake_tls)
