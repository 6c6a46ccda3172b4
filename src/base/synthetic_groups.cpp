#include "base/synthetic_groups.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <limits>
#include <map>
#include <mutex>
#include <string>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"

namespace pqshake {
namespace {

// The range for private use is too small for a sweep of sizes, so these are unassigned code points without GREASE.
constexpr std::size_t first_synthetic_code_point = 0xf000;
constexpr std::size_t max_synthetic_group_count = 0x0a00;

struct SyntheticGroup {
  std::string name;
  Scheme scheme;
  Group group;
};

struct SyntheticGroupRegistry {
  std::mutex mutex;
  std::map<GroupId, SyntheticGroup> groups_by_id;
};

SyntheticGroupRegistry& get_group_registry() {
  static SyntheticGroupRegistry registry;
  return registry;
}

const Group* insert_group(const std::string& name, SyntheticSizes sizes, const Scheme* classical) {
  auto& [mutex, groups_by_id] = get_group_registry();
  const std::scoped_lock lock{mutex};
  // Derived from the name, so that another process finds the same code point in a stored trace.
  const std::size_t hash = RandomKey{0}.derive_key(name).get_bits() % max_synthetic_group_count;
  for (std::size_t offset = 0; offset < max_synthetic_group_count; ++offset) {
    const auto id = static_cast<GroupId>(first_synthetic_code_point + (hash + offset) % max_synthetic_group_count);
    const auto [position, is_new] = groups_by_id.try_emplace(id);
    SyntheticGroup& entry = position->second;
    if (is_new) {
      entry.name = name;
      // The family of any KEM makes the scheme count as post-quantum.
      entry.scheme = {"synthetic KEM", Scheme::Algorithm::ml_kem, static_cast<std::uint16_t>(sizes.key_bytes),
                      static_cast<std::uint16_t>(sizes.output_bytes), 32};
      entry.group = {.name = entry.name,
                     .id = id,
                     .source = Group::Implementation::pqshake,
                     .security_bits = 0,
                     .first = classical ? classical : &entry.scheme,
                     .second = classical ? &entry.scheme : nullptr};
    }
    if (entry.name == name) return &entry.group;
  }
  throw InputError{std::format("one command can use at most {} synthetic groups", max_synthetic_group_count)};
}

}  // namespace

std::optional<SyntheticSizes> parse_synthetic_sizes(std::string_view name, std::string_view prefix) {
  std::string text = to_lower_case(name);
  std::ranges::replace(text, '_', '-');
  const std::vector<std::string_view> parts = split_text(text, '-');
  if (parts.size() < 3) return std::nullopt;
  const auto numbers = std::span{parts}.last(2);
  if (normalize_name(join_items(std::span{parts}.first(parts.size() - 2), "")) != normalize_name(prefix))
    return std::nullopt;
  std::array<std::size_t, 2> sizes{};
  for (auto&& [number, size] : std::views::zip(numbers, sizes)) {
    const auto [end, error] = std::from_chars(number.begin(), number.end(), size);
    if (number.empty() || end != number.end()) return std::nullopt;
    if (error != std::errc{}) size = std::numeric_limits<std::size_t>::max();
  }
  return SyntheticSizes{sizes[0], sizes[1]};
}

const Group* register_synthetic_group(std::string_view name) {
  for (const std::string_view curve : {"", "x25519", "x448", "p256", "p384", "p521"}) {
    const std::string prefix = curve.empty() ? "kem" : std::string{curve} + "_kem";
    const auto sizes = parse_synthetic_sizes(name, prefix);
    if (!sizes) continue;
    const auto [smaller, larger] = std::minmax(sizes->key_bytes, sizes->output_bytes);
    if (smaller == 0 || larger > max_key_share_bytes) {
      throw InputError{
          std::format("{}: a key share and a ciphertext must each have 1 to {} bytes, because TLS limits all the "
                      "extensions of a hello to 65535 bytes",
                      escape_control_characters(name), max_key_share_bytes)};
    }
    return insert_group(std::format("{}-{}-{}", prefix, sizes->key_bytes, sizes->output_bytes), *sizes,
                        curve.empty() ? nullptr : find_group(curve)->first);
  }
  return nullptr;
}

const Group* find_synthetic_group(GroupId id) {
  auto& [mutex, groups_by_id] = get_group_registry();
  const std::scoped_lock lock{mutex};
  const auto found = groups_by_id.find(id);
  return found == groups_by_id.end() ? nullptr : &found->second.group;
}

std::vector<const Group*> list_synthetic_groups() {
  auto& [mutex, groups_by_id] = get_group_registry();
  const std::scoped_lock lock{mutex};
  std::vector<const Group*> all;
  all.reserve(groups_by_id.size());
  for (const auto& [id, entry] : groups_by_id) all.push_back(&entry.group);
  return all;
}

}  // namespace pqshake
