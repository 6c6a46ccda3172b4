#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace pqshake::tls {

/// Runs each test in an empty directory, with the linked library's `openssl` at hand.
class WithOpenSslTool : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(OPENSSL_TOOL)) GTEST_SKIP() << "this OpenSSL has no command-line tool";
    directory_ = testing::TempDir() + "pqshake-XXXXXX";
    ASSERT_TRUE(::mkdtemp(directory_.data()));
    std::filesystem::current_path(directory_);
  }

  void TearDown() override {
    std::filesystem::current_path(home_);
    if (!directory_.empty()) std::filesystem::remove_all(directory_);
  }

  static int openssl(const std::string& arguments) {
    // NOLINTNEXTLINE(bugprone-command-processor): the arguments are the tests' own.
    return std::system(("OPENSSL_CONF=/dev/null '" OPENSSL_TOOL "' " + arguments + " </dev/null >log 2>&1").c_str());
  }

  static std::string read(const std::string& path) {
    return (std::ostringstream{} << std::ifstream{path}.rdbuf()).str();
  }
  static void write(const std::string& path, const std::string& text) { std::ofstream{path} << text; }

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
  std::string directory_;
};

}  // namespace pqshake::tls
