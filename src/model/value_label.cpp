#include "model/value_label.h"

#include <format>

#include "base/text.h"
#include "model/values.h"

namespace pqshake {

LabelledValue split_label(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || text.find_first_of("/:") < equals) return {.value = text};
  const LabelledValue parts{trim_whitespace(text.substr(0, equals)), trim_whitespace(text.substr(equals + 1))};
  return parts.label.empty() || parts.value.empty() ? LabelledValue{.value = text} : parts;
}

void check_label(std::string_view label) {
  constexpr std::size_t max_label_bytes = 60;
  if (label.size() > max_label_bytes)
    throw InputError{std::format("the label {} is over the limit of {} bytes", quote_text(label), max_label_bytes)};
  if (label.contains(',') || escape_control_characters(label) != label)
    throw InputError{std::format("the label {} has a comma or a control character: remove it", quote_text(label))};
}

}  // namespace pqshake
