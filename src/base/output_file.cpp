#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <format>
#include <optional>
#include <random>

#include "base/error.h"

namespace pqshake {
namespace {

namespace fs = std::filesystem;

constexpr int max_link_count = 40;  // As in path_resolution(7).

InputError make_unwritable_error(const fs::path& path, std::string_view cause) {
  return InputError{std::format("cannot write {}: {}; specify another output path", path.string(), cause)};
}

InputError make_exists_error(const fs::path& path) {
  return InputError{std::format("{} exists: name another file, or replace it with --force", path.string())};
}

/// The number of the descriptor, if `path` is an entry of this process's /proc/self/fd.
std::optional<int> find_own_descriptor(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  const std::string name = path.filename();
  int number = 0;
  return std::from_chars(name.data(), name.data() + name.size(), number) ? std::optional{number} : std::nullopt;
}

/// Unlike `fs::canonical`, this follows a dangling link, and stops at a descriptor.
fs::path follow_links(const fs::path& path) {
  fs::path target = path == "-" ? "/proc/self/fd/1" : fs::absolute(path);
  std::error_code ignored;
  for (int count = 0; fs::is_symlink(target, ignored) && !find_own_descriptor(target); ++count) {
    if (count == max_link_count) throw make_unwritable_error(path, std::strerror(ELOOP));
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

void write_all(const FileDescriptor& file, ByteView content, const fs::path& name) {
  while (!content.empty()) {
    const auto count =
        check_syscall(::write(file.get_value(), content.data(), content.size()), "write " + name.string());
    content = content.subspan(static_cast<std::size_t>(count));
  }
}

FileDescriptor open_file(const fs::path& path, int flags, const fs::path& name) {
  return FileDescriptor{check_syscall(::open(path.c_str(), flags | O_CLOEXEC), "write " + name.string())};
}

/// Does nothing if `original` does not exist. Only root can keep another user's ownership.
void copy_permissions(const fs::path& original, const FileDescriptor& file) {
  struct stat status{};
  if (::stat(original.c_str(), &status) != 0) return;
  if (::fchown(file.get_value(), status.st_uid, status.st_gid) != 0)
    std::ignore = ::fchown(file.get_value(), -1, status.st_gid);
  check_syscall(::fchmod(file.get_value(), status.st_mode & ALLPERMS), "keep the mode of " + original.string());
}

}  // namespace

// mkstemp(3) would ignore the umask and the directory's default ACL.
TemporaryFile::TemporaryFile(const fs::path& directory)
    : path_{directory / std::format(".pqshake-{:08x}{:08x}.tmp", std::random_device{}(), std::random_device{}())} {
  const FileDescriptor file{::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!file) throw make_unwritable_error("in " + directory.string(), std::strerror(errno));
}

TemporaryFile::~TemporaryFile() { ::unlink(path_.c_str()); }

OutputFile::OutputFile(fs::path path, IfExists if_exists) : path_{std::move(path)}, if_exists_{if_exists} {
  if (path_.empty()) throw InputError{"the output path is empty; specify a file name, or - for standard output"};
  target_ = follow_links(path_);
  if (const auto number = find_own_descriptor(target_)) {
    inherited_ = FileDescriptor{::fcntl(*number, F_DUPFD_CLOEXEC, 0)};
    if (!inherited_) throw make_unwritable_error(path_, std::strerror(errno));
    is_stream_ = true;
    return;
  }
  std::error_code ignored;
  const fs::file_status status = fs::status(target_, ignored);
  is_stream_ = fs::is_character_file(status) || fs::is_fifo(status);
  if (!is_stream_ && ((fs::exists(status) && !fs::is_regular_file(status)) || !target_.has_filename())) {
    throw make_unwritable_error(path_, "it is not a file");
  }
  if (!is_stream_ && fs::exists(status) && if_exists == IfExists::refuse) throw make_exists_error(path_);
  const auto require_access = [&](const fs::path& object) {
    if (::access(object.c_str(), W_OK) != 0) throw make_unwritable_error(path_, std::strerror(errno));
  };
  if (fs::exists(status) && if_exists != IfExists::number) require_access(target_);
  if (!is_stream_) require_access(target_.parent_path());
}

fs::path OutputFile::get_staging_directory() const {
  return is_stream_ ? fs::temp_directory_path() : target_.parent_path();
}

bool OutputFile::is_standard_output() const { return find_own_descriptor(target_) == STDOUT_FILENO; }

bool OutputFile::would_replace_content() const {
  std::error_code ignored;
  return !is_stream_ && if_exists_ == IfExists::replace && fs::exists(target_, ignored) && !fs::is_empty(target_);
}

bool OutputFile::is_same_file(const fs::path& other) const {
  if (if_exists_ == IfExists::number) return false;
  struct stat own_status{};
  struct stat other_status{};
  const int result = inherited_ ? ::fstat(inherited_.get_value(), &own_status) : ::stat(target_.c_str(), &own_status);
  if (result == 0 && ::stat(other.c_str(), &other_status) == 0) {
    return S_ISREG(own_status.st_mode) && own_status.st_dev == other_status.st_dev &&
           own_status.st_ino == other_status.st_ino;
  }
  std::error_code ignored;
  return result != 0 &&
         fs::weakly_canonical(target_, ignored) == fs::weakly_canonical(fs::absolute(other, ignored), ignored);
}

FileDescriptor OutputFile::open_stream() const {
  if (!inherited_) return open_file(target_, O_WRONLY, path_);
  return FileDescriptor{check_syscall(::fcntl(inherited_.get_value(), F_DUPFD_CLOEXEC, 0), "write " + path_.string())};
}

fs::path OutputFile::write_content(ByteView content) const {
  if (is_stream_) {
    write_all(open_stream(), content, path_);
    return path_;
  }
  const TemporaryFile staged{get_staging_directory()};
  const FileDescriptor file = open_file(staged.get_path(), O_WRONLY, path_);
  // Before the content, so that it is never more widely readable than the old file's.
  if (if_exists_ == IfExists::replace) copy_permissions(target_, file);
  write_all(file, content, path_);
  return install_file(staged.get_path());
}

fs::path OutputFile::install_file(const fs::path& staged) const {
  const FileDescriptor file = open_file(staged, O_RDONLY, path_);
  if (is_stream_) {
    const FileDescriptor stream = open_stream();
    std::array<std::uint8_t, 1 << 16> chunk;
    while (const auto count =
               check_syscall(::read(file.get_value(), chunk.data(), chunk.size()), "read " + staged.string())) {
      write_all(stream, ByteView{chunk}.first(count), path_);
    }
    fs::remove(staged);
    return path_;
  }
  check_syscall(::fsync(file.get_value()), "write " + path_.string());
  if (if_exists_ != IfExists::replace) return rename_without_replacing(staged);
  copy_permissions(target_, file);
  check_syscall(::rename(staged.c_str(), target_.c_str()), "replace " + path_.string());
  return path_;
}

fs::path OutputFile::rename_without_replacing(const fs::path& staged) const {
  fs::path name = path_;
  fs::path target = target_;
  for (int number = 2;; ++number) {
    if (::renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) == 0) return name;
    // NFS lacks RENAME_NOREPLACE, and FAT lacks hard links.
    if (errno == EINVAL && ::link(staged.c_str(), target.c_str()) == 0) {
      fs::remove(staged);
      return name;
    }
    if (errno != EEXIST) throw make_unwritable_error(name, std::strerror(errno));
    if (if_exists_ != IfExists::number) throw make_exists_error(name);
    target = name.replace_filename(std::format("{}-{}{}", path_.stem().string(), number, path_.extension().string()));
  }
}

}  // namespace pqshake
