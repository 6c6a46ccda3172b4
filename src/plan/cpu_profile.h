#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "model/cell.h"
#include "model/cpu_profile.h"

namespace pqshake::plan {

/// Equal for handshakes that share an entry: the settings that change their turns or the cost of those. The hello's
/// style, the names in it and the provider are left out. Certificate files are identified by digest.
[[nodiscard]] std::string make_profile_key(const HandshakeSpec& handshake);

/// The same settings as flags: `--group x25519 --mode resume`.
[[nodiscard]] std::string format_profile_flags(const HandshakeSpec& handshake);

/// The text of an existing profile, with the times of `entries` replaced or appended. All else stays as it is.
[[nodiscard]] std::string update_profile_text(const std::filesystem::path& path,
                                              std::span<const CpuProfile::Entry> entries);

[[nodiscard]] std::string to_toml(const CpuProfile& profile);

/// Throws `InputError`, with the file and line.
[[nodiscard]] CpuProfile read_cpu_profile(const std::filesystem::path& path);

/// Fills in the turns of each side that names a profile. Throws `InputError` if the profile lacks an entry.
void attach_cpu_profiles(std::span<Cell> cells);

}  // namespace pqshake::plan
