#include "report/names.h"

#include <algorithm>
#include <format>

#include "base/groups.h"
#include "model/certificates.h"

namespace pqshake::report {
namespace {

std::string format_proper_group_name(const Group& group) {
  if (!group.second) return std::string{group.first->name};
  // A standardized hybrid has no underscore, and is known by its name in the registry.
  if (!group.name.contains('_')) return std::string{group.name};
  const auto [classical, post_quantum] =
      group.first->is_post_quantum() ? std::pair{group.second, group.first} : std::pair{group.first, group.second};
  return std::format("{}+{}", classical->name, post_quantum->name);
}

std::string format_proper_certificate_name(const CertificateKind& kind) {
  if (!kind.curve.empty()) return std::format("ECDSA {}", kind.curve);
  if (kind.bits > 0) return std::format("{}-{}", kind.algorithm, kind.bits);
  return kind.algorithm.starts_with("ED") ? std::format("Ed{}", kind.algorithm.substr(2)) : std::string{kind.algorithm};
}

}  // namespace

std::string format_proper_name(std::string_view value) {
  const auto groups = get_all_groups();
  if (const auto group = std::ranges::find(groups, value, &Group::name); group != groups.end())
    return format_proper_group_name(*group);
  const auto kinds = get_all_certificate_kinds();
  if (const auto kind = std::ranges::find(kinds, value, &CertificateKind::name); kind != kinds.end())
    return format_proper_certificate_name(*kind);
  constexpr std::string_view falcon_prefix = "fndsa";
  if (value == "fndsa512" || value == "fndsa1024") return std::format("FN-DSA-{}", value.substr(falcon_prefix.size()));
  return std::string{value};
}

std::string format_proper_names(std::string_view label) {
  constexpr std::string_view separators = " ,:;+/()";
  std::string text;
  while (!label.empty()) {
    const std::size_t length = std::min(label.find_first_of(separators), label.size());
    text += format_proper_name(label.substr(0, length));
    text += label.substr(length, 1);
    label.remove_prefix(std::min(length + 1, label.size()));
  }
  return text;
}

}  // namespace pqshake::report
