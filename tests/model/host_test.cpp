#include "model/host.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/random.h"

namespace pqshake {
namespace {

TEST(Host, ParsesNamesAddressesAndUrls) {
  const std::vector<std::pair<std::string_view, Host>> cases{
      {"example.test", {"example.test", 443}},
      {" Example.TEST.:8443\r\n", {"example.test", 8443}},
      {"https://example.test/a:b?c#d", {"example.test", 443}},
      {"HTTPS://example.test:4433?x", {"example.test", 4433}},
      {"127.0.0.1:1", {"127.0.0.1", 1}},
      {"::1", {"::1", 443}},
      {"[::1]", {"::1", 443}},
      {"https://[2001:DB8::1]:65535/", {"2001:db8::1", 65535}},
  };
  for (const auto& [text, host] : cases) EXPECT_EQ(parse_host(text, https_port), host) << text;
}

TEST(Host, RejectsMalformedText) {
  for (const char* text : {"", ":443", "443", "a:", "a:-1", "a:65536", "a:4x", "a b", "[::1", "[::1]x", "a:1:2",
                           "http://a", "user@a", "bücher.test", "a\r\nb"}) {
    EXPECT_THROW((void)parse_host(text, https_port), InputError) << text;
  }
}

TEST(Host, AcceptedTextRoundTrips) {
  constexpr std::array<std::string_view, 10> pieces{"a", "1", ":", "::", "[", "]", ".b", "/", "https://", "80"};
  int accepted = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    std::string text;
    for (std::uint64_t i = 0; i <= seed % 6; ++i)
      text += pieces.at(RandomKey{seed}.derive_key(i).get_bits() % pieces.size());
    std::optional<Host> host;
    try {
      host = parse_host(text, https_port);
    } catch (const InputError&) {
      continue;
    }
    EXPECT_EQ(parse_host(to_text(*host), 1), host) << text;
    ++accepted;
  }
  EXPECT_GT(accepted, 300);
}

TEST(Host, AddressHasNoServerName) {
  EXPECT_EQ(parse_host("example.test", 1).get_server_name(), "example.test");
  EXPECT_EQ(parse_host("127.0.0.1", 1).get_server_name(), "");
  EXPECT_EQ(parse_host("::1", 1).get_server_name(), "");
}

}  // namespace
}  // namespace pqshake
