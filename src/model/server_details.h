#pragma once

#include <string>

namespace pqshake {

/// What a full handshake showed of the server.
struct ServerDetails {
  std::string version;
  std::string key;  // The leaf's: a kind of certificate, or else OpenSSL's name for the algorithm.
  int certificates = 0;
  int chain_bytes = 0;
  std::string verification_error;  // Why verification failed. Empty if it passed.
  std::string subject;             // The leaf's, safe to print.
  std::string sha256;              // The leaf's fingerprint, in hexadecimal.
};

}  // namespace pqshake
