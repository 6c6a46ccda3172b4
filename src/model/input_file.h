#pragma once

#include <map>
#include <string>
#include <vector>

namespace pqshake {

/// The files that one setting names. The setting's own text is only their label, so no output holds a path.
struct InputFile {
  std::vector<std::string> paths;  // Absolute, where they were last seen: a chain and its key, or one file.
  std::string sha256;              // Of the certificates that are sent, or of a provider. Empty if unknown.
  std::string description;         // Of a chain: its algorithms and sizes.

  /// By the best evidence that both have: format 1 kept only the description.
  [[nodiscard]] bool has_same_content(const InputFile& other) const {
    if (!sha256.empty() && !other.sha256.empty()) return sha256 == other.sha256;
    return description.empty() || other.description.empty() || description == other.description;
  }
  auto operator<=>(const InputFile&) const = default;
};

/// By the setting's key.
using InputFiles = std::map<std::string, InputFile, std::less<>>;

}  // namespace pqshake
