#pragma once

#include <string_view>

namespace pqshake {

/// `prod=fullchain.pem`
struct LabelledValue {
  std::string_view label;  // Empty: none.
  std::string_view value;
};

/// Splits `text` at its first `=`, unless that is part of a file path or a URL.
[[nodiscard]] LabelledValue split_label(std::string_view text);

/// Throws `InputError` if `label` is too long or has a control character.
void check_label(std::string_view label);

}  // namespace pqshake
