#include "store/journal.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <format>
#include <fstream>

namespace pqshake::store {
namespace {

namespace fs = std::filesystem;
using namespace std::literals;

constexpr std::array journal_suffixes{"-journal", "-wal", "-shm"};

/// SQLite follows symbolic links before it names a journal.
fs::path get_journal_path(const fs::path& path, std::string_view suffix) {
  return fs::weakly_canonical(fs::absolute(path)).concat(suffix);
}

bool is_on_network_file_system(const fs::path& path) {
  constexpr std::uint32_t lustre_magic = 0x0bd00bd0;
  constexpr std::uint32_t gpfs_magic = 0x47504653;
  constexpr std::uint32_t beegfs_magic = 0x19830326;
  constexpr auto magics = std::to_array<std::uint32_t>({NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                                        CEPH_SUPER_MAGIC, FUSE_SUPER_MAGIC, V9FS_MAGIC, AFS_FS_MAGIC,
                                                        lustre_magic, gpfs_magic, beegfs_magic});
  struct statfs status{};
  check_syscall(::statfs(path.c_str(), &status), "examine the file system of " + path.string());
  return std::ranges::contains(magics, static_cast<std::uint32_t>(status.f_type));
}

}  // namespace

void enter_write_ahead_mode(const Database& database, const fs::path& path) {
  // With a checkpoint after each commit, a copy of the file alone lacks as little as possible.
  if (!is_on_network_file_system(path))
    database.execute_sql("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 1");
}

void leave_write_ahead_mode(const Database& database) {
  std::ignore = database.try_execute("PRAGMA journal_mode = DELETE", {});
}

void check_journal_names(const fs::path& path) {
  // From SQLite's file format: a journal before its first sync, a journal, a log and the log's index.
  constexpr std::array starts{"\0\0\0\0"sv, "\xd9\xd5\x05\xf9"sv, "\x37\x7f\x06"sv, "\x18\xe2\x2d\x00"sv};
  for (const std::string_view suffix : journal_suffixes) {
    const fs::path journal = get_journal_path(path, suffix);
    std::string start(4, '\0');
    std::ifstream{journal, std::ios::binary}.read(start.data(), std::ssize(start));
    if (std::ranges::any_of(starts, [&](std::string_view known) { return start.starts_with(known); })) continue;
    throw InputError{std::format("SQLite needs the name {} beside {}, but another file has it: rename one of the two",
                                 journal.filename().string(), path.string())};
  }
}

void remove_journals(const fs::path& path) {
  for (const std::string_view suffix : journal_suffixes) fs::remove(get_journal_path(path, suffix));
}

fs::path install_results(const fs::path& staged, const OutputFile& output) {
  fs::path name;
  if (fs::exists(get_journal_path(staged, "-wal"))) {
    const TemporaryFile copy{output.get_staging_directory()};
    Statement{Database{staged}, "VACUUM INTO ?"}.bind_all(copy.get_path().string()).step_row();
    name = output.install_file(copy.get_path());
    remove_journals(staged);
    fs::remove(staged);
  } else {
    name = output.install_file(staged);
  }
  if (!output.is_stream()) remove_journals(name);
  return name;
}

}  // namespace pqshake::store
