#include <gmock/gmock.h>
#include <openssl/core_names.h>

#include <cstdlib>
#include <thread>

#include "base/groups.h"
#include "hqc/kem.h"
#include "provider/library.h"

namespace pqshake::provider {
namespace {

using testing::HasSubstr;

auto fails_with(const std::string& text) { return testing::ThrowsMessage<Error>(HasSubstr(text)); }

std::vector<std::string> our_groups() {
  std::vector<std::string> names;
  for (const Group& group : get_all_groups()) {
    if (group.source == Group::Implementation::pqshake) names.emplace_back(group.name);
  }
  return names;
}

void append(ByteBuffer& to, ByteView bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

void expect_agreement(const Library& library, std::string_view group) {
  const Pkey client = library.generate(group);
  const auto [share, secret] = library.encapsulate(library.peer_key(group, Library::share_of(client)));
  EXPECT_EQ(library.decapsulate(client, share), secret) << group;
}

class ProviderGroup : public testing::TestWithParam<std::string> {
 protected:
  /// A server's answer to one part of a share, without the provider.
  [[nodiscard]] Encapsulation answer(const Scheme& scheme, ByteView client_share) const {
    if (scheme.family == Scheme::Algorithm::ml_kem)
      return library.encapsulate(library.peer_key(scheme.name, client_share));
    Encapsulation result{ByteBuffer(scheme.server_share_bytes), ByteBuffer(scheme.secret_bytes)};
    if (scheme.family == Scheme::Algorithm::hqc) {
      const hqc::Sha3 sha3;
      const hqc::Kem kem{scheme.name, hqc::chosen_kernel(), sha3};
      kem.encapsulate(*kem.parse(client_share), ByteBuffer(kem.parameters().message_bytes), ByteBuffer(hqc::salt_bytes),
                      result.share, result.secret);
      return result;
    }
    const Pkey own = library.generate(scheme.name);
    std::size_t size = result.secret.size();
    require(EVP_PKEY_derive(library.derivation(own, library.peer_key(scheme.name, client_share)).get(),
                            result.secret.data(), &size));
    result.share = Library::share_of(own);
    return result;
  }

  const Library library{};
  const Group& group = *find_group(GetParam());
};

TEST_P(ProviderGroup, BothSidesAgree) { expect_agreement(library, group.name); }

TEST_P(ProviderGroup, EveryKeyAndCiphertextIsFresh) {
  const Pkey key = library.generate(group.name);
  EXPECT_TRUE(Library::share_of(key) != Library::share_of(library.generate(group.name)));
  EXPECT_NE(library.encapsulate(key).secret, library.encapsulate(key).secret);
}

TEST_P(ProviderGroup, SharesAndSecretsAreThoseOfThePartsInOrder) {
  const Pkey client = library.generate(group.name);
  const ByteBuffer client_share = Library::share_of(client);
  ByteReader rest{client_share};
  Encapsulation joined;
  for (const Scheme* scheme : {group.first, group.second}) {
    if (!scheme) continue;
    const auto [share, secret] = answer(*scheme, rest.read_bytes(scheme->client_share_bytes, "part").value());
    append(joined.share, share);
    append(joined.secret, secret);
  }
  EXPECT_TRUE(rest.is_empty());
  EXPECT_EQ(library.decapsulate(client, joined.share), joined.secret);
}

TEST_P(ProviderGroup, SharesOfTheWrongLengthAreRefused) {
  const Pkey client = library.generate(group.name);
  for (const int excess : {-32, -1, 1}) {
    EXPECT_THAT([&] { (void)library.peer_key(group.name, ByteBuffer(group.get_client_share_bytes() + excess)); },
                fails_with("must have " + std::to_string(group.get_client_share_bytes()) + " bytes"));
    EXPECT_THAT([&] { (void)library.decapsulate(client, ByteBuffer(group.get_server_share_bytes() + excess)); },
                fails_with("must have " + std::to_string(group.get_server_share_bytes()) + " bytes"));
  }
}

TEST_P(ProviderGroup, AnAlteredCiphertextGivesAnotherSecretAndNoError) {
  const Pkey client = library.generate(group.name);
  auto [share, secret] = library.encapsulate(client);
  share[share.size() / 2] ^= 1U;  // Always in the post-quantum part.
  EXPECT_NE(library.decapsulate(client, share), secret);
}

INSTANTIATE_TEST_SUITE_P(Each, ProviderGroup, testing::ValuesIn(our_groups()),
                         [](const auto& test) { return test.param; });

TEST(Provider, RefusesPointsThatAreNotKeys) {
  const Library library;
  ByteBuffer share = Library::share_of(library.generate("p256_hqc1"));
  share[0] = 6 + share[64] % 2;
  EXPECT_THAT([&] { (void)library.peer_key("p256_hqc1", share); }, fails_with("not in uncompressed form"));
  share[0] = 4;
  share[64] ^= 1U;
  EXPECT_THAT([&] { (void)library.peer_key("p256_hqc1", share); }, fails_with("not a valid key"));

  const Pkey zero = library.peer_key("x25519_hqc1", ByteBuffer(find_group("x25519_hqc1")->get_client_share_bytes()));
  EXPECT_THAT([&] { (void)library.encapsulate(zero); }, fails_with("X25519: cannot derive"));
}

TEST(Provider, NeverWritesPastASmallBuffer) {
  const Library library;
  const Operation operation = library.operation_on(library.generate("hqc1"));
  require(EVP_PKEY_encapsulate_init(operation.get(), nullptr));
  ByteBuffer share(4432);
  ByteBuffer secret(32);
  std::size_t share_size = share.size();
  std::size_t secret_size = secret.size();
  EXPECT_THAT(
      [&] { require(EVP_PKEY_encapsulate(operation.get(), share.data(), &share_size, secret.data(), &secret_size)); },
      fails_with("room for 4433 bytes"));
}

TEST(Provider, APublicKeyEqualsItsPairButCannotDecapsulate) {
  const Library library;
  const Pkey pair = library.generate("x25519_hqc1");
  const Pkey peer = library.peer_key("x25519_hqc1", Library::share_of(pair));
  EXPECT_EQ(EVP_PKEY_eq(pair.get(), peer.get()), 1);
  EXPECT_EQ(EVP_PKEY_eq(pair.get(), library.generate("x25519_hqc1").get()), 0);

  const auto sent = library.encapsulate(peer);
  EXPECT_THAT([&] { (void)library.decapsulate(peer, sent.share); }, fails_with("needs a private key"));
  EXPECT_EQ(library.decapsulate(Pkey{EVP_PKEY_dup(pair.get()), EVP_PKEY_free}, sent.share), sent.secret);
}

TEST(Provider, ExportsThePublicKeyAlone) {
  const Library library;
  const Pkey pair = library.generate("hqc1");
  OSSL_PARAM* exported = nullptr;
  require(EVP_PKEY_todata(pair.get(), EVP_PKEY_KEYPAIR, &exported));
  const std::unique_ptr<OSSL_PARAM, void (*)(OSSL_PARAM*)> owner{exported, OSSL_PARAM_free};
  EXPECT_STREQ(exported[0].key, OSSL_PKEY_PARAM_PUB_KEY);
  EXPECT_EQ(exported[1].key, nullptr);

  const Operation operation = library.operation_on(pair);
  EVP_PKEY* imported = nullptr;
  require(EVP_PKEY_fromdata_init(operation.get()));
  require(EVP_PKEY_fromdata(operation.get(), &imported, EVP_PKEY_PUBLIC_KEY, exported));
  EXPECT_TRUE(Library::share_of(Pkey{imported, EVP_PKEY_free}) == Library::share_of(pair));
}

TEST(Provider, MayBeLoadedBeforeTheDefaultProviderButNotWithoutIt) {
  expect_agreement(Library{"pqshake", "default"}, "x25519_hqc1");
  EXPECT_THAT([] { (void)Library{"pqshake"}.generate("hqc1"); }, fails_with("load OpenSSL's default provider"));
}

TEST(Provider, OutlivesAnotherCopyOfItself) {
  const Library library;
  expect_agreement(Library{}, "p256_hqc1");
  expect_agreement(library, "p256_hqc1");
}

TEST(Provider, ThreadsShareItFromItsFirstUse) {
  const Library library;
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      for (const std::string& group : our_groups()) expect_agreement(library, group);
    }};
  }
}

TEST(Provider, ReportsItsRevisionAndKernel) {
  setenv("PQSHAKE_HQC_KERNEL", "portable", 1);
  const Library library;
  setenv("PQSHAKE_HQC_KERNEL", "abacus", 1);
  EXPECT_THAT([] { Library{}; }, fails_with("PQSHAKE_HQC_KERNEL is \"abacus\""));
  unsetenv("PQSHAKE_HQC_KERNEL");

  char* revision = nullptr;
  char* kernel = nullptr;
  OSSL_PARAM params[]{OSSL_PARAM_utf8_ptr("hqc-revision", static_cast<void*>(&revision), 0),
                      OSSL_PARAM_utf8_ptr("hqc-kernel", static_cast<void*>(&kernel), 0), OSSL_PARAM_END};
  require(OSSL_PROVIDER_get_params(library.last_provider(), params));
  EXPECT_EQ(revision, hqc::revision);
  EXPECT_STREQ(kernel, "portable");
}

}  // namespace
}  // namespace pqshake::provider
