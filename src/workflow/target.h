#pragma once

#include <optional>
#include <string>

#include "backend/remote/target_source.h"
#include "model/records.h"
#include "plan/plan.h"

// What `--target` changes in `run`.

namespace pqshake::workflow {

/// Throws `InputError` for a setting that only the emulated link or our own server could honour.
void check_target_setting(const Setting& setting);

/// Few samples, since the server may be someone else's, and only groups that servers commonly have.
[[nodiscard]] plan::SettingTexts make_target_defaults(const remote::Target& target);

/// Sets the header's source and peer. Throws `InputError` if its plan cannot be measured against a target.
void set_header_target(RunHeader& header, const remote::Target& target);

/// Throws `InputError` if the file of `header` holds the samples of another peer.
void check_same_peer(const RunHeader& header, const std::optional<remote::Target>& target);

/// ` --target HOST --ca FILE --starttls NAME`, as far as the target has those.
[[nodiscard]] std::string format_target_flags(const remote::Target& target);

}  // namespace pqshake::workflow
