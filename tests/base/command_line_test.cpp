#include "base/command_line.h"

#include <gtest/gtest.h>

#include <random>

#include "base/text.h"

namespace pqshake {
namespace {

TEST(CommandLine, QuotedWordsSplitBackIntoThemselves) {
  constexpr std::string_view alphabet = "ab '\"\\$\n=/";
  std::mt19937 random{1};
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> words(1 + random() % 4);
    for (std::string& word : words) {
      for (auto length = random() % 6; length > 0; --length) word += alphabet[random() % alphabet.size()];
    }
    ASSERT_EQ(split_shell_words(join_items(words | std::views::transform(quote_for_shell), " ")), words);
  }
}

TEST(CommandLine, CredentialsAreRemovedAtAnyDepth) {
  for (std::string command :
       {"curl 'https://host/x?token=S3CRET&a=b'", "curl https://me:S3CRET@host/", "curl host/x?S3CRET",
        "curl https://host/#S3CRET", "curl -u me:S3CRET host", "curl -ume:S3CRET host", "curl --user=me:S3CRET host",
        "curl -H \"Authorization: Bearer S3CRET\" host", "API_TOKEN=S3CRET ./client", "API_TOKEN='a S3CRET' ./client",
        "openssl s_server -pass pass:S3CRET", "psql 'host=db password=S3CRET'",
        "pqshake run --target=https://host?S3CRET"}) {
    for (int depth = 0; depth < 3; ++depth, command = "pqshake exec --client " + quote_for_shell(command)) {
      EXPECT_FALSE(remove_credentials(command).contains("S3CRET")) << remove_credentials(command);
    }
  }
}

TEST(CommandLine, OtherCommandsStayAsTheyAre) {
  for (const std::string_view command : {"pqshake run --mode resume-psk --server-groups A:B/C -o 'a b.sqlite'",
                                         "curl -sS  --cacert \"$PWD/c.pem\" https://{host}:{port}/x; echo $?"}) {
    EXPECT_EQ(remove_credentials(command), command);
  }
}

}  // namespace
}  // namespace pqshake
