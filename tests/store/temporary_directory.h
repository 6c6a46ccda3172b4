#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "base/error.h"

namespace pqshake {

/// An empty directory that is removed with all that it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string pattern = std::filesystem::temp_directory_path() / "pqshake-test-XXXXXX";
    if (!::mkdtemp(pattern.data())) throw Error{"cannot make a scratch directory"};
    path_ = pattern;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  std::filesystem::path write(std::string_view name, std::string_view content) const {
    std::ofstream{path_ / name, std::ios::binary} << content;
    return path_ / name;
  }

  [[nodiscard]] std::string read(std::string_view name) const {
    std::ostringstream content;
    content << std::ifstream{path_ / name, std::ios::binary}.rdbuf();
    return content.str();
  }

 private:
  std::filesystem::path path_;
};

/// The message of the `InputError` that `work` throws.
template <class Work>
std::string refusal(const Work& work) {
  try {
    (void)work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace pqshake

#define EXPECT_REFUSED(expression, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, pqshake::refusal([&] { return expression; }))
