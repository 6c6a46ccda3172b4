// Cipher suites and versions that pqshake's own endpoints never choose, from the bare library.

#include <gtest/gtest.h>
#include <openssl/ssl.h>

#include <array>
#include <memory>

#include "capture/wire.h"

namespace pqshake::capture::testing {
namespace {

template <class T, auto Free>
using Owned = std::unique_ptr<T, decltype([](T* pointer) { Free(pointer); })>;

void add_certificate(SSL_CTX* context) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key{EVP_EC_gen("P-256")};
  const Owned<X509, X509_free> certificate{X509_new()};
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 60);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  SSL_CTX_use_cert_and_key(context, certificate.get(), key.get(), nullptr, 1);
}

Conversation run_bare_handshake(int version, const char* suite) {
  Conversation conversation;
  const Owned<SSL_CTX, SSL_CTX_free> context{SSL_CTX_new(TLS_method())};
  SSL_CTX_set_security_level(context.get(), 0);
  SSL_CTX_set_max_proto_version(context.get(), version);
  SSL_CTX_set1_groups_list(context.get(), "X25519:P-256");
  SSL_CTX_set_ciphersuites(context.get(), suite);
  SSL_CTX_set_max_send_fragment(context.get(), 512);
  SSL_CTX_set_keylog_callback(context.get(), [](const SSL* ssl, const char* line) {
    static_cast<std::string*>(SSL_get_app_data(ssl))->append(line).append("\n");
  });
  add_certificate(context.get());
  PerSide<Owned<SSL, SSL_free>> ends;
  for (auto& end : ends.values) {
    end.reset(SSL_new(context.get()));
    SSL_set_app_data(end.get(), &conversation.key_log);
    SSL_set_bio(end.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  }
  SSL_set_connect_state(ends[Side::client].get());
  SSL_set_accept_state(ends[Side::server].get());
  for (Side side = Side::client;; side = get_receiver(get_direction_from(side))) {
    SSL_do_handshake(ends[side].get());
    std::array<std::uint8_t, 8192> said{};
    const int count = BIO_read(SSL_get_wbio(ends[side].get()), said.data(), said.size());
    if (count <= 0) return conversation;
    BIO_write(SSL_get_rbio(ends[get_receiver(get_direction_from(side))].get()), said.data(), count);
    conversation.turns.push_back({side, {said.begin(), said.begin() + count}});
  }
}

TEST(Suites, EachOfTls13IsDecrypted) {
  for (const char* suite : {"TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256",
                            "TLS_AES_128_CCM_SHA256", "TLS_AES_128_CCM_8_SHA256"}) {
    const Conversation conversation = run_bare_handshake(TLS1_3_VERSION, suite);
    const CapturedHandshake connection = dissect_all(in_order(conversation), conversation.key_log).at(0);
    ASSERT_EQ(connection.flights.size(), 3U) << suite;
    EXPECT_EQ(connection.flights[1].messages.size(), 5U) << suite;
    EXPECT_NE(connection.flights[2].find_message(MessageType::finished), nullptr) << suite;
    EXPECT_EQ(dissect_all(in_order(conversation)).at(0).flights.at(1).range, connection.flights[1].range) << suite;
  }
}

TEST(Suites, Tls12HasFourFlightsAndNamesItsGroupInTheKeyExchange) {
  const Conversation conversation = run_bare_handshake(TLS1_2_VERSION, "");
  const CapturedHandshake connection = dissect_all(in_order(conversation)).at(0);
  ASSERT_EQ(connection.flights.size(), 4U);
  for (std::size_t i = 0; i < 4; ++i)
    EXPECT_EQ(connection.flights[i].range.get_size(), conversation.turns[i].bytes.size());
  EXPECT_EQ(connection.get_group(), GroupId{0x001d});
  EXPECT_EQ(connection.find_hello(FlightKind::server)->facts.chosen_group, std::nullopt);
  EXPECT_TRUE(connection.complete);
  EXPECT_TRUE(connection.findings.empty());
}

}  // namespace
}  // namespace pqshake::capture::testing
