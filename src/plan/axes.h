#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/settings.h"
#include "plan/plan.h"

namespace pqshake::plan {

struct Value {
  std::string text;
  std::string origin;              // `--rtt`, or `plan.toml:12: rtt`.
  std::vector<std::string> paths;  // If it names files.
  std::string label;               // The user's name for it. Empty: none.
};

/// The values that one source gives to each setting, in the order of the table of settings.
using Axes = std::map<const Setting*, std::vector<Value>>;

/// Adds `value` to the setting's axis: each value of a range, and files by their path from `base_directory`.
void add_value(Axes& axes, const Setting& setting, const Value& value, const std::filesystem::path& base_directory);

[[nodiscard]] Axes parse_flag_axes(const SettingTexts& flags);

/// Returns `base` with each axis of `overrides` replacing its own. `loss` also replaces `loss_up` and `loss_down`.
[[nodiscard]] Axes merge_axes(Axes base, const Axes& overrides);

/// Calls `work`, and prefixes the message of any `InputError` with `origin`.
template <class Work>
auto add_error_context(std::string_view origin, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError{std::string{origin} + ": " + error.what()};
  }
}

}  // namespace pqshake::plan
