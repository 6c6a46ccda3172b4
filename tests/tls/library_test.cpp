#include "tls/library.h"

#include <openssl/ssl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <thread>

#include "base/file_descriptor.h"
#include "base/text.h"
#include "tls/conversation.h"
#include "tls/credentials.h"
#include "tls/openssl.h"
#include "tls/openssl_tool.h"

namespace pqshake::tls {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Pair;

std::size_t hello_bytes(const HandshakeSpec& spec) {
  return Conversation{spec}.client.sizes(MessageKind::client_hello).at(0);
}

class StockClient : public WithOpenSslTool {
 protected:
  static std::size_t stock_hello_bytes(const std::string& options) {
    const FileDescriptor listener{::socket(AF_UNIX, SOCK_STREAM, 0)};
    const sockaddr_un address{.sun_family = AF_UNIX, .sun_path = "socket"};
    const timeval timeout{.tv_sec = 20};
    ::unlink("socket");
    check_syscall(::setsockopt(listener.get_value(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout),
                  "set a deadline");
    check_syscall(::bind(listener.get_value(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
    check_syscall(::listen(listener.get_value(), 1), "listen");

    const std::jthread client{[&] { openssl("s_client -unix socket -servername pqshake.test " + options); }};
    const FileDescriptor peer{check_syscall(::accept(listener.get_value(), nullptr, nullptr), "accept")};
    ByteBuffer hello(1 << 14);
    return check_syscall(::read(peer.get_value(), hello.data(), hello.size()), "read the hello");
  }
};

TEST_F(StockClient, SendsHellosOfTheSameSize) {
  for (const std::string group : {"x25519", "MLKEM768", "X25519MLKEM768"}) {
    EXPECT_EQ(hello_bytes({.shares = {group}, .hello = {HelloStyle::Offer::tls13}}),
              stock_hello_bytes("-tls1_3 -groups " + group))
        << group;
  }
  EXPECT_EQ(hello_bytes({.shares = {"X25519MLKEM768"}, .hello = {.offer = HelloStyle::Offer::openssl}}),
            stock_hello_bytes(""));
}

TEST_F(StockClient, AConfigurationFileChangesNothing) {
  write("openssl.cnf",
        "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = all\n"
        "[all]\nCiphersuites = TLS_AES_128_GCM_SHA256\nSignatureAlgorithms = ECDSA+SHA256\n");
  const std::size_t stock = stock_hello_bytes("-tls1_3 -groups x25519");

  // In a new process, since OpenSSL reads its configuration once.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto compare = [&] {
    ::setenv("OPENSSL_CONF", "openssl.cnf", 1);
    const bool same = hello_bytes({.shares = {"x25519"}, .hello = {HelloStyle::Offer::tls13}}) == stock;
    TearDown();
    std::_Exit(same ? 0 : 1);
  };
  EXPECT_EXIT(compare(), testing::ExitedWithCode(0), "");
}

TEST(Session, WritesAsOpenSslDoesToASocket) {
  const HandshakeSpec spec{.shares = {"X25519MLKEM768"}, .cert = "mldsa65", .chain = 2};
  const Conversation talk{spec};

  // This kind of socket keeps the boundaries of writes.
  std::array<int, 2> ends{};
  check_syscall(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()), "make sockets");
  const FileDescriptor near{ends[0]};
  const FileDescriptor far{ends[1]};
  const Owned<SSL_CTX> context{
      SSL_CTX_new_ex(Library::load_with_provider("").get_context(), nullptr, TLS_server_method())};
  get_credentials(spec, Side::server).install_into(context.get());
  const Owned<SSL> server{SSL_new(context.get())};
  SSL_set0_rbio(server.get(), BIO_new_mem_buf(talk.client.stream.data(), static_cast<int>(talk.client.writes.at(0))));
  SSL_set_wfd(server.get(), far.get_value());
  BIO_set_mem_eof_return(SSL_get_rbio(server.get()), -1);
  ASSERT_EQ(SSL_get_error(server.get(), SSL_accept(server.get())), SSL_ERROR_WANT_READ);

  std::vector<std::size_t> writes;
  ByteBuffer buffer(1 << 16);
  for (ssize_t size = 0; (size = ::read(near.get_value(), buffer.data(), buffer.size())) > 0;) writes.push_back(size);
  EXPECT_GT(writes.size(), 2);
  EXPECT_EQ(talk.server.writes, writes);
}

TEST(Library, AGroupIsPostQuantumOnlyIfTheTableOrItsProviderSaysSo) {
  const std::string provider = OTHER_PROVIDER;
  const Library& library = Library::load_with_provider(provider);
  EXPECT_TRUE(library.get_group("novelkem").is_post_quantum);
  EXPECT_FALSE(library.get_group("novelcurve").is_post_quantum);
  for (const AvailableGroup& group : Library::load_with_provider("").get_groups()) {
    EXPECT_EQ(group.is_post_quantum, normalize_name(group.name).contains("mlkem") || group.name.contains("hqc"))
        << group.name;
  }
}

TEST(Library, AnotherProvidersGroupsTakeThePlaceOfOurs) {
  for (const char* group : {"hqc1", "NovelKEM", "0xfe71"}) {
    EXPECT_EQ(hello_bytes({.shares = {group}, .provider = OTHER_PROVIDER}), hello_bytes({.shares = {"MLKEM512"}}));
  }
  const Conversation talk{HandshakeSpec{.shares = {"NovelKEM"}, .provider = OTHER_PROVIDER}};
  EXPECT_EQ(talk.client.session.get_negotiated().group, "novelkem");
  EXPECT_THAT(refusal({.shares = {"hqc3"}, .provider = OTHER_PROVIDER}), HasSubstr("takes the place of pqshake's"));
  EXPECT_THAT(refusal({.shares = {"novelkem"}}), HasSubstr("unknown group"));
  EXPECT_THAT(describe_library(OTHER_PROVIDER), Contains(Pair("providers", HasSubstr("other_provider"))));
}

}  // namespace
}  // namespace pqshake::tls
