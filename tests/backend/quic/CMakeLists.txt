pqshake_tests(quic pqshake_analysis)
