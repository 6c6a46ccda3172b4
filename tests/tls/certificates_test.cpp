#include <openssl/x509.h>

#include <format>
#include <random>

#include "base/text.h"
#include "tls/client.h"
#include "tls/conversation.h"
#include "tls/der.h"
#include "tls/openssl_tool.h"
#include "tls/server.h"

namespace pqshake::tls {
namespace {

using enum MessageKind;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::size_t chain_bytes(const HandshakeSpec& spec) { return Conversation{spec}.server.sizes(certificate).at(0); }

TEST(Certificates, EveryFamilyAuthenticatesBothSides) {
  for (const char* kind :
       {"ecdsa-p256", "ecdsa-p384", "rsa2048", "ed25519", "mldsa44", "mldsa87", "slhdsa-sha2-128f"}) {
    const Conversation talk{HandshakeSpec{.shares = {"x25519"}, .cert = kind, .client_cert = kind, .chain = 2}};
    EXPECT_TRUE(talk.completed()) << kind;
    EXPECT_THAT(talk.client.kinds(), Contains(certificate_verify));
  }
}

TEST(Certificates, GeneratedOnesHaveTheSameLengthInEveryProcess) {
  EXPECT_THAT(describe_certificates({.client_cert = "mldsa65"}),
              ElementsAre(Pair("server_chain", "ecdsa-p256 signed with ecdsa-with-SHA256, 373 bytes"),
                          Pair("client_chain", "mldsa65 signed with ML-DSA-65, 5470 bytes")));
  // Each name gets a new signature.
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    EXPECT_EQ(describe_certificates({.sni = std::format("pqshak{}.test", letter)}), describe_certificates({}));
  }
}

TEST(Certificates, EachLevelAddsOneIntermediateAndNeverTheRoot) {
  const auto bytes = [](int chain) { return chain_bytes({.shares = {"x25519"}, .cert = "mldsa44", .chain = chain}); };
  constexpr std::size_t key_and_signature = 1312 + 2420;
  EXPECT_NEAR(bytes(1), key_and_signature, 400);
  EXPECT_NEAR(bytes(2) - bytes(1), key_and_signature, 400);
  EXPECT_EQ(bytes(3) - bytes(2), bytes(2) - bytes(1));
}

TEST(Certificates, SlhDsaSignsTheHandshakeItself) {
  const Conversation talk{HandshakeSpec{.shares = {"x25519"}, .cert = "slhdsa-shake-128f"}};
  EXPECT_THAT(talk.server.sizes(certificate_verify), ElementsAre(8 + 17088 + 2 * 22));
}

TEST(Certificates, TheSmallestAndLargestSyntheticSizesWork) {
  EXPECT_EQ(refusal({.shares = {"kem-1-1"}, .cert = "sig-1-1"}), "accepted");
  EXPECT_EQ(
      refusal({.shares = {"p521_kem-65000-65000"}, .hello = {HelloStyle::Offer::browser}, .cert = "sig-1200000-65535"}),
      "accepted");
}

TEST(Certificates, TheNameAndTheIssuerAreVerified) {
  const Pairing pairing{{.shares = {"x25519"}}};
  const Pairing other_name{{.shares = {"x25519"}, .sni = "other.test"}};
  const Pairing other_root{{.shares = {"x25519"}, .cert = "ed25519"}};

  const Conversation misnamed{pairing.create_client_session(), other_name.create_server_session()};
  EXPECT_EQ(misnamed.client.session.get_failure(), "certificate rejected: hostname mismatch");
  EXPECT_EQ(misnamed.server.progress, Progress::failed);
  EXPECT_THAT(
      Conversation(pairing.create_client_session(), other_root.create_server_session()).client.session.get_failure(),
      HasSubstr("issuer"));
}

TEST(Certificates, TheServerRejectsAStrangerAfterTheClientIsDone) {
  const Pairing stranger{{.shares = {"x25519"}, .client_cert = "ed25519"}};
  const Pairing strict{{.shares = {"x25519"}, .client_cert = "ecdsa-p256"}};
  const Conversation talk{stranger.create_client_session(), strict.create_server_session()};

  EXPECT_TRUE(talk.client.milestones.contains(Milestone::client_done));
  EXPECT_THAT(talk.server.session.get_failure(), HasSubstr("certificate rejected"));
  EXPECT_EQ(talk.client.session.get_failure(), "alert from the peer: unknown CA");
}

class PemFiles : public WithOpenSslTool {
 protected:
  void SetUp() override {
    WithOpenSslTool::SetUp();
    if (IsSkipped()) return;
    issue("root", authority);
    issue("middle", std::format("{} -CA root.pem -CAkey root.key", authority));
    issue("leaf", "-addext 'subjectAltName=DNS:*.example.org' -CA middle.pem -CAkey middle.key");
    write("chain.pem", read("leaf.pem") + read("middle.pem"));
  }

  static void issue(const std::string& name, std::string_view options) {
    ASSERT_EQ(openssl(std::format("req -x509 -newkey ed25519 -noenc -subj /CN={0} -keyout {0}.key -out {0}.pem {1}",
                                  name, options)),
              0)
        << read("log");
  }

  static HandshakeSpec with(const std::string& files) { return {.shares = {"x25519"}, .cert = files}; }

  static constexpr std::string_view authority = "-addext basicConstraints=CA:TRUE";
};

TEST_F(PemFiles, AChainIsTheSameHoweverItWasSaved) {
  const std::size_t clean = chain_bytes(with("chain.pem+leaf.key"));
  EXPECT_GT(clean, chain_bytes(with("leaf.pem+leaf.key")) + 200);

  const std::string chain = read("chain.pem");
  std::string pasted = "\xef\xbb\xbf";
  for (const std::string_view line : split_text(chain, '\n')) pasted += std::format("  {} \r\n", line);
  write("c++ pasted.pem", pasted);
  write("with-root.pem", chain + read("root.pem"));
  write("reversed.pem", read("root.pem") + read("middle.pem") + read("leaf.pem"));
  write("both.pem", read("leaf.key") + "Bag Attributes\n" + chain);
  for (const char* files :
       {"c++ pasted.pem + leaf.key", "with-root.pem+leaf.key", "reversed.pem+leaf.key", "both.pem"}) {
    EXPECT_EQ(chain_bytes(with(files)), clean) << files;
  }
}

TEST_F(PemFiles, ServeAsAClientCertificateAndSelfSigned) {
  EXPECT_TRUE(Conversation(
                  HandshakeSpec{.shares = {"x25519"}, .cert = "root.pem+root.key", .client_cert = "chain.pem+leaf.key"})
                  .completed());
}

TEST_F(PemFiles, AChosenNameMustMatch) {
  HandshakeSpec spec = with("chain.pem+leaf.key");
  spec.sni = "shop.example.org";
  EXPECT_EQ(refusal(spec), "accepted");
  spec.sni = "example.com";
  EXPECT_THAT(refusal(spec), HasSubstr("not for the sni 'example.com'"));
}

TEST_F(PemFiles, TheClientOfACloneVerifiesEverySignatureUpToANewRoot) {
  HandshakeSpec spec = with("chain.pem");
  spec.scts = 2;
  spec.ocsp_stapling = true;
  const Credentials clone = get_credentials(spec, Side::server);
  ASSERT_EQ(clone.chain.size(), 2U);
  EXPECT_EQ(X509_verify(clone.chain.back().get(), X509_get0_pubkey(clone.anchor.get())), 1);
  EXPECT_NE(EVP_PKEY_eq(clone.key.get(), get_credentials(with("chain.pem+leaf.key"), Side::server).key.get()), 1);

  const auto is_accepted = [&](const Credentials& sent, const Credentials& expected) {
    const Client client{spec, {.host = clone.host, .server = expected}};
    return Conversation{client.create_session(), Server{spec, {.credentials = {sent}}}.create_session()}.completed();
  };
  EXPECT_TRUE(is_accepted(clone, clone));
  for (std::size_t index = 0; index < clone.chain.size(); ++index) {
    Credentials damaged = clone;
    ByteBuffer encoding = encode_der(clone.chain[index].get());
    encoding[encoding.size() - 40] ^= 1U;
    damaged.chain[index] = decode_certificate(Library::load_with_provider("").get_context(), encoding);
    EXPECT_FALSE(is_accepted(damaged, clone)) << index;
  }
  ASSERT_EQ(clone.extra_signatures.size(), 3U);
  for (std::size_t index = 0; index < clone.extra_signatures.size(); ++index) {
    Credentials damaged = clone;
    damaged.extra_signatures[index].signature.front() ^= 1U;
    EXPECT_FALSE(is_accepted(clone, damaged)) << index;
  }
}

TEST_F(PemFiles, OpenSslAcceptsTheStapledResponse) {
  const Credentials credentials =
      get_credentials({.cert_profile = CertificateProfile::web, .scts = 2, .ocsp_stapling = true}, Side::server);
  write("issuer.pem", credentials.get_anchor_pem());
  write("server.pem", encode_pem(credentials.chain.front().get()));
  write("response.der", {credentials.ocsp_response.begin(), credentials.ocsp_response.end()});
  EXPECT_EQ(openssl("ocsp -respin response.der -issuer issuer.pem -CAfile issuer.pem -cert server.pem -no_nonce"), 0);
  EXPECT_THAT(read("log"), AllOf(HasSubstr("Response verify OK"), HasSubstr("server.pem: good")));
  EXPECT_EQ(openssl("verify -x509_strict -purpose sslserver -CAfile issuer.pem server.pem"), 0) << read("log");
  EXPECT_EQ(openssl("x509 -in server.pem -noout -text"), 0);
  EXPECT_THAT(read("log"),
              AllOf(HasSubstr("Signed Certificate Timestamp"), HasSubstr("Signature : ecdsa-with-SHA256")));
}

TEST(Der, AnElementParsesBackAndATruncatedOneDoesNot) {
  std::mt19937 generator{17};
  for (int iteration = 0; iteration < 200; ++iteration) {
    const ByteBuffer content(generator() % (1U << generator() % 18), static_cast<std::uint8_t>(generator()));
    const ByteBuffer encoding = der::encode_element(der::octet_string_tag, {content});
    const std::vector<der::Element> elements = der::parse_elements(encoding);
    ASSERT_EQ(elements.size(), 1U);
    EXPECT_TRUE(std::ranges::equal(elements.front().content, content));
    EXPECT_EQ(std::ssize(encoding), ASN1_object_size(0, static_cast<int>(content.size()), V_ASN1_OCTET_STRING));
    EXPECT_TRUE(der::parse_elements(ByteView{encoding}.first(generator() % encoding.size())).empty());
  }
}

TEST_F(PemFiles, EachFaultIsNamed) {
  issue("old", "-not_before 20200101000000Z -not_after 20210203000000Z");
  issue("client-only", "-addext extendedKeyUsage=clientAuth -CA middle.pem -CAkey middle.key");
  ASSERT_EQ(openssl("pkey -in leaf.key -aes128 -passout pass:secret -out locked.key"), 0);
  write("cut.pem", read("chain.pem").substr(0, read("chain.pem").size() - 100));

  EXPECT_THAT(refusal(with("leaf.pem+root.key")), HasSubstr("does not match"));
  EXPECT_THAT(refusal(with("old.pem+old.key")), HasSubstr("expired on 2021-02-03"));
  EXPECT_THAT(refusal(with("chain.pem+locked.key")), HasSubstr("is encrypted"));
  EXPECT_THAT(refusal({.shares = {"x25519"}, .client_cert = "chain.pem"}), HasSubstr("no private key"));
  EXPECT_THAT(refusal(with("leaf.key+chain.pem")), HasSubstr("no certificate"));
  EXPECT_THAT(refusal(with("cut.pem+leaf.key")),
              AllOf(HasSubstr("cut.pem': the CERTIFICATE that begins on line"), HasSubstr("is damaged")));
  EXPECT_THAT(refusal(with("chain.pem+absent.key")), AllOf(HasSubstr("absent.key"), HasSubstr("no file")));
  EXPECT_THAT(refusal(with("client-only.pem+client-only.key")), HasSubstr("certificate purpose"));
}

}  // namespace
}  // namespace pqshake::tls
