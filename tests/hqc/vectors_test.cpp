#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "hqc/fixture.h"

namespace pqshake::hqc {
namespace {

ByteBuffer bytes_of(const nlohmann::json& value) {
  const std::string text = value;
  ByteBuffer bytes;
  for (std::size_t i = 0; i < text.size(); i += 2) bytes.push_back(std::stoi(text.substr(i, 2), nullptr, 16));
  return bytes;
}

/// Vectors computed by liboqs 0.16.0.
class Vectors : public KernelTest {
 protected:
  void SetUp() override {
    const char* shared = std::getenv("PQSHAKE_SHARED");
    const std::string path = std::string{shared ? shared : "../shared"} + "/hqc/hqc-" + set.name.back() + ".json";
    std::ifstream input{path};
    if (!input) GTEST_SKIP() << path << " is absent";
    file_ = nlohmann::json::parse(input);
  }

  [[nodiscard]] const nlohmann::json& cases(const char* kind) const {
    EXPECT_FALSE(file_.at(kind).empty());
    return file_.at(kind);
  }

  [[nodiscard]] Exchange exchange_of(const nlohmann::json& vector) const {
    return exchange(bytes_of(vector["seed"]), bytes_of(vector["m"]), bytes_of(vector["salt"]));
  }

  [[nodiscard]] std::string reed_solomon_decoded(const ByteBuffer& symbols) const {
    ByteBuffer message(set.message_bytes);
    routines.decode_reed_solomon(message.data(), symbols.data());
    return hex(message);
  }

 private:
  nlohmann::json file_;
};

TEST_P(Vectors, KeysCiphertextsAndSecretsMatch) {
  for (const auto& vector : cases("vectors")) {
    SCOPED_TRACE(vector["note"].get<std::string>());
    const Exchange result = exchange_of(vector);
    EXPECT_TRUE(result.public_key == bytes_of(vector["ek"]));
    EXPECT_TRUE(result.ciphertext == bytes_of(vector["ct"]));
    EXPECT_EQ(result.secret, bytes_of(vector["ss"]));
    EXPECT_EQ(decapsulate(result, bytes_of(vector["ct"])), bytes_of(vector["ss"]));

    const ByteBuffer private_key = bytes_of(vector["dk"]);
    EXPECT_EQ(hex(ByteView{result.keys->private_key.rejection_secret}.first(set.message_bytes)),
              hex(ByteView{private_key}.subspan(set.public_key_bytes() + seed_bytes, set.message_bytes)));
  }
}

TEST_P(Vectors, AlteredCiphertextsGiveTheRejectionSecret) {
  for (const auto& rejection : cases("rejections")) {
    const Exchange result = exchange_of(cases("vectors")[rejection["vector"].get<std::size_t>()]);
    EXPECT_EQ(decapsulate(result, bytes_of(rejection["ct"])), bytes_of(rejection["ss"])) << rejection["note"];
  }
}

TEST_P(Vectors, ReedSolomonDecoderRepairsSymbols) {
  for (const auto& word : cases("rs_decode")) {
    EXPECT_EQ(reed_solomon_decoded(bytes_of(word["received"])), word["m"].get<std::string>());
  }
}

TEST_P(Vectors, BothDecodersRepairANoisyWord) {
  for (const auto& word : cases("code_decode")) {
    Polynomial received{};
    std::ranges::copy(bytes_of(word["received"]), received.bytes());
    ByteBuffer symbols(set.symbols);
    routines.decode_reed_muller(symbols.data(), received);
    EXPECT_EQ(symbols, bytes_of(word["rm_decoded"]));
    EXPECT_EQ(reed_solomon_decoded(symbols), word["m"].get<std::string>());
  }
}

INSTANTIATE_TEST_SUITE_P(Hqc, Vectors, every_kernel_and_set(), kernel_and_set_name);

}  // namespace
}  // namespace pqshake::hqc
