// OpenSSL's own QUIC server, which shares no QUIC code with pqshake. It has no command-line program.
// Usage: quic_peer PORT CHAIN KEY GROUPS none|retry

#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/quic.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

void exit_unless(bool condition) {
  if (condition) return;
  ERR_print_errors_fp(stderr);
  std::exit(EXIT_FAILURE);
}

int select_h3(SSL* /*ssl*/, const unsigned char** selected, unsigned char* selected_size, const unsigned char* offer,
              unsigned offer_size, void* /*argument*/) {
  static constexpr std::array<unsigned char, 3> h3{2, 'h', '3'};
  const int result = SSL_select_next_proto(const_cast<unsigned char**>(selected), selected_size, h3.data(), h3.size(),
                                           offer, offer_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

}  // namespace

int main(int argument_count, char** arguments) {
  exit_unless(argument_count == 6);
  SSL_CTX* context = SSL_CTX_new(OSSL_QUIC_server_method());
  exit_unless(context != nullptr && SSL_CTX_use_certificate_chain_file(context, arguments[2]) == 1 &&
              SSL_CTX_use_PrivateKey_file(context, arguments[3], SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_set1_groups_list(context, arguments[4]) == 1);
  SSL_CTX_set_options(context, SSL_OP_NO_TX_CERTIFICATE_COMPRESSION);
  SSL_CTX_set_alpn_select_cb(context, select_h3, nullptr);

  const int socket = ::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  const auto port = static_cast<std::uint16_t>(std::strtoul(arguments[1], nullptr, 10));
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  exit_unless(::bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  SSL* listener =
      SSL_new_listener(context, std::strcmp(arguments[5], "retry") == 0 ? 0 : SSL_LISTENER_FLAG_NO_VALIDATE);
  exit_unless(listener != nullptr && SSL_set_fd(listener, socket) == 1 && SSL_listen(listener) == 1);
  // Waiting for the next connection also drives the earlier ones. They are freed when the test ends the process.
  while (SSL_accept_connection(listener, 0) != nullptr) {
  }
  exit_unless(false);
}
