#include "capture/key_log.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <format>
#include <fstream>
#include <string>

#include "base/error.h"
#include "base/groups.h"
#include "store/temporary_directory.h"

namespace pqshake::capture {
namespace {

HelloRandom make_client_random(std::size_t index) {
  HelloRandom random{};
  random.at(30) = static_cast<std::uint8_t>(index >> 8U);
  random.at(31) = static_cast<std::uint8_t>(index);
  return random;
}

std::string format_key_log_entry(std::string_view label, std::size_t index, char digit, std::size_t secret_bytes = 32) {
  return std::format("{} {:064x} {}", label, index, std::string(2 * secret_bytes, digit));
}

TEST(KeyLog, StoresEachLabelWhateverSeparatesTheEntries) {
  for (const std::string separator : {"\n", "\r\n", "\r", "", " ", "\\n", "\",\n\"", "\n12:00:01 [debug] keylog: "}) {
    SCOPED_TRACE(separator);
    std::string text = "\xef\xbb\xbf";
    char digit = '1';
    for (const auto* label :
         {"CLIENT_EARLY_TRAFFIC_SECRET", "EARLY_EXPORTER_SECRET", "client_handshake_traffic_secret", "ECH_SECRET",
          "SERVER_HANDSHAKE_TRAFFIC_SECRET", "EXPORTER_SECRET", "CLIENT_TRAFFIC_SECRET_0", "SERVER_TRAFFIC_SECRET_0"}) {
      text += separator + format_key_log_entry(label, 7, digit++);
    }
    KeyLog keys;
    ASSERT_EQ(keys.add_text(text), 8);
    const Secrets& secrets = keys.get_entries().at(make_client_random(7));
    EXPECT_EQ(secrets.client_early, ByteBuffer(32, 0x11));
    EXPECT_EQ(secrets.client_handshake, ByteBuffer(32, 0x33));
    EXPECT_EQ(secrets.ech_secret, ByteBuffer(32, 0x44));
    EXPECT_EQ(secrets.server_handshake, ByteBuffer(32, 0x55));
    EXPECT_EQ(secrets.client_application, ByteBuffer(32, 0x77));
    EXPECT_EQ(secrets.server_application, ByteBuffer(32, 0x88));
  }
}

TEST(KeyLog, KeepsPaddingAndIgnoresCommentedOrTruncatedEntries) {
  const std::string_view label = "SERVER_HANDSHAKE_TRAFFIC_SECRET";
  KeyLog keys;
  keys.add_text(format_key_log_entry(label, 1, 'e', 64) + "\n# " + format_key_log_entry(label, 2, '2') + "\n" +
                format_key_log_entry(label, 1, '3', 5) + "\n" + format_key_log_entry(label, 3, '3').substr(0, 60));
  ASSERT_EQ(keys.get_entries().size(), 1);
  EXPECT_EQ(keys.find_secrets(make_client_random(1))->server_handshake, ByteBuffer(64, 0xee));
}

TEST(KeyLog, ReadsALargeUtf16FileWithoutNewlines) {
  constexpr std::size_t entry_count = 9000;  // 2.9 MB, so that entries cross the boundaries of the read buffer.
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory / "keys";
  std::string utf16 = "\xff\xfe";
  for (std::size_t index = 0; index < entry_count; ++index) {
    for (const char letter : format_key_log_entry("CLIENT_HANDSHAKE_TRAFFIC_SECRET", index, 'c')) {
      utf16 += {letter, '\0'};
    }
  }
  std::ofstream{path, std::ios::binary} << utf16;
  KeyLog keys;
  keys.add_file(path);
  ASSERT_EQ(keys.get_entries().size(), entry_count);
  for (const auto& [random, secrets] : keys.get_entries()) ASSERT_EQ(secrets.client_handshake, ByteBuffer(32, 0xcc));
}

TEST(KeyLog, RejectsAnEndlessFileWithoutEntries) { EXPECT_THROW(KeyLog{}.add_file("/dev/zero"), InputError); }

TEST(GroupNames, CoverTheRegistryAndExperimentalCodePoints) {
  for (std::uint16_t code = 1; code <= 41; ++code) {
    EXPECT_FALSE(get_group_name(GroupId{code}).starts_with("0x")) << code;
    EXPECT_FALSE(is_post_quantum_group(GroupId{code})) << code;
  }
  EXPECT_EQ(get_group_name(GroupId{0xff01}), "arbitrary_explicit_prime_curves");
  EXPECT_EQ(get_group_name(GroupId{0x023c}), "kyber768");
  for (const std::uint16_t code : {0x023c, 0x11e9, 0x11ec, 0x11ee, 0x4138, 0xfe00}) {
    EXPECT_TRUE(is_post_quantum_group(GroupId{code})) << code;
  }
  EXPECT_FALSE(is_post_quantum_group(GroupId{0x1234}));
}

}  // namespace
}  // namespace pqshake::capture
