// What one handshake costs in memory, both sides together, beside plain OpenSSL doing the same over a BIO pair.

#include <benchmark/benchmark.h>
#include <openssl/ssl.h>

#include "tls/credentials.h"
#include "tls/openssl.h"
#include "tls/pairing.h"

namespace pqshake::tls {
namespace {

const HandshakeSpec hybrid{.shares = {"X25519MLKEM768"}};

HandshakeSpec in_mode(Mode mode) { return {.shares = hybrid.shares, .mode = mode}; }

void plain_openssl(benchmark::State& state) {
  const Credentials credentials = get_credentials(hybrid, Side::server);
  const Owned<SSL_CTX> context{SSL_CTX_new_ex(Library::load_with_provider("").get_context(), nullptr, TLS_method())};
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set1_groups_list(context.get(), "X25519MLKEM768");
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_mode(context.get(), SSL_MODE_NO_AUTO_CHAIN);
  credentials.install_into(context.get());
  credentials.add_trust_anchor(context.get());
  while (state.KeepRunning()) {
    const Owned<SSL> client{SSL_new(context.get())};
    const Owned<SSL> server{SSL_new(context.get())};
    SSL_set_verify(client.get(), SSL_VERIFY_PEER, nullptr);
    X509_VERIFY_PARAM_set1_host(SSL_get0_param(client.get()), credentials.host.c_str(), 0);
    BIO* near = nullptr;
    BIO* far = nullptr;
    BIO_new_bio_pair(&near, 0, &far, 0);
    SSL_set_bio(client.get(), near, near);
    SSL_set_bio(server.get(), far, far);
    SSL_connect(client.get());
    SSL_accept(server.get());
    require_success(SSL_connect(client.get()) == 1 && SSL_accept(server.get()) == 1, "shake hands");
  }
}

void rehearsal(benchmark::State& state, const HandshakeSpec& spec) {
  const Pairing pairing{spec};
  while (state.KeepRunning()) benchmark::DoNotOptimize(pairing.measure_turns());
}

void new_client(benchmark::State& state, const HandshakeSpec& spec) {
  const Pairing pairing{spec};
  while (state.KeepRunning()) benchmark::DoNotOptimize(pairing.create_client_session());
}

void new_pairing(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(Pairing{hybrid});
}

BENCHMARK(plain_openssl);
BENCHMARK_CAPTURE(rehearsal, full, hybrid)->ThreadRange(1, 2);
BENCHMARK_CAPTURE(rehearsal, resume, in_mode(Mode::resume))->ThreadRange(1, 2);
BENCHMARK_CAPTURE(rehearsal, mldsa65, {.shares = hybrid.shares, .cert = "mldsa65", .chain = 2});
BENCHMARK_CAPTURE(rehearsal, ten_megabytes, {.shares = hybrid.shares, .response_bytes = 10'000'000});
BENCHMARK_CAPTURE(new_client, full, hybrid);
BENCHMARK_CAPTURE(new_client, with_ticket, in_mode(Mode::resume));
BENCHMARK(new_pairing);

}  // namespace
}  // namespace pqshake::tls
