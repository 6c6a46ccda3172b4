#pragma once

#include <cstdint>
#include <filesystem>

#include "base/bytes.h"
#include "base/file_descriptor.h"

namespace pqshake {

enum class IfExists : std::uint8_t {
  refuse,
  replace,
  number,  // Take `NAME-2.EXT`, `NAME-3.EXT` and so on.
};

/// An empty file with a hidden, unique name. It is removed with this object, unless it has been renamed.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& directory);
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile();

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// The one way to write a file. A regular file gets its content atomically, so any failure keeps the old content. It
/// keeps its mode, and symbolic links to it stay. `-`, devices, pipes and /dev/fd/N are written as streams.
class OutputFile {
 public:
  /// Changes nothing. Throws `InputError` if writing would fail or is not allowed.
  OutputFile(std::filesystem::path path, IfExists if_exists);

  /// As the user gave it.
  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }
  /// With symbolic links followed.
  [[nodiscard]] const std::filesystem::path& get_target() const { return target_; }
  /// Where a file must be for `install`.
  [[nodiscard]] std::filesystem::path get_staging_directory() const;

  [[nodiscard]] IfExists get_policy() const { return if_exists_; }
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  [[nodiscard]] bool is_standard_output() const;
  /// Whether a regular file that is not empty would be replaced.
  [[nodiscard]] bool would_replace_content() const;
  [[nodiscard]] bool is_same_file(const std::filesystem::path& other) const;

  /// Returns the name that the file got.
  std::filesystem::path write_content(ByteView content) const;
  /// Likewise, with the content of the file `staged`, which is gone afterwards.
  std::filesystem::path install_file(const std::filesystem::path& staged) const;

 private:
  [[nodiscard]] FileDescriptor open_stream() const;
  [[nodiscard]] std::filesystem::path rename_without_replacing(const std::filesystem::path& staged) const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  IfExists if_exists_;
  FileDescriptor inherited_;  // A copy of the descriptor that `-` or /dev/fd/N names.
  bool is_stream_ = false;
};

}  // namespace pqshake
