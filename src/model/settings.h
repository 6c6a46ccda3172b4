#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/random.h"
#include "model/cell.h"

namespace pqshake {

/// A value in a column of SQL, CSV or JSON. The first alternative is NULL.
using Field = std::variant<std::monostate, std::int64_t, double, std::string>;

/// One row of the table that drives flags, plan keys, columns, help and docs.
struct Setting {
  enum class Area : std::uint8_t { handshake, path, tcp, quic, cpu, sampling };

  std::string_view key;
  Area area;
  std::string_view examples;
  std::string_view help;
  /// Throws `InputError`.
  void (*parse)(Cell&, std::string_view text);
  /// The canonical text, which `parse` reads back. Null for a shorthand that only sets others (`loss`, `rate`).
  std::string (*print)(const Cell&) = nullptr;
  /// Appended to the key, this names the column: `rtt_ms`.
  std::string_view unit_suffix;
  /// The column's value, where that is not the canonical text.
  Field (*field)(const Cell&) = nullptr;
  /// Whether `text` names files. Null if it never does.
  bool (*names_file)(std::string_view text) = nullptr;
  bool takes_range = false;  // `576..1500`, `0%..5%:1%`
  bool takes_label = false;  // `prod=fullchain.pem`: see `Cell::labels`.

  [[nodiscard]] bool is_shorthand() const { return print == nullptr; }
  [[nodiscard]] std::string get_flag() const;
  [[nodiscard]] std::string get_column() const { return std::string{key}.append(unit_suffix); }
  [[nodiscard]] std::string get_default_text() const;
};

/// In the order in which they are applied to a cell.
[[nodiscard]] std::span<const Setting> get_all_settings();

/// Ignores case, `-` and `_`. Null if unknown.
[[nodiscard]] const Setting* find_setting(std::string_view key);

/// The settings that say how a cell is sampled, and not what is measured.
inline constexpr std::array<std::string_view, 3> sampling_keys{"samples", "batches", "seed"};

/// For `Command::takes_setting`.
[[nodiscard]] inline bool accepts_any_setting(std::string_view /*key*/) { return true; }

struct SettingText {
  const Setting* setting;
  std::string text;
  bool operator==(const SettingText&) const = default;
};

/// The canonical text of every setting of the cell.
[[nodiscard]] std::vector<SettingText> get_setting_texts(const Cell& cell);

/// The settings that differ from their defaults.
[[nodiscard]] std::vector<SettingText> list_changed_settings(const Cell& cell);

/// `key=text` for each setting and `key_label=text` for each label, one a line.
[[nodiscard]] std::string format_canonical_text(const Cell& cell);

/// Equal for cells whose settings are the same apart from those `ignored`.
[[nodiscard]] std::string compute_identity(const Cell& cell, std::span<const std::string_view> ignored = {});

/// Reads `format_canonical_text`. A setting that the text lacks keeps its default. Throws `InputError`.
[[nodiscard]] Cell parse_cell(std::string_view canonical);

struct NamedField {
  std::string name;
  Field value;
};

/// The cell as columns: `experiment`, each setting, `burst_ms` and the labels.
[[nodiscard]] std::vector<NamedField> get_setting_fields(const Cell& cell);

/// The root of the cell's random streams: its `loss_key`, if it has one. Otherwise it depends only on the seed and on
/// the delay, rate and loss of the path, so cells that differ in anything else have paired samples.
[[nodiscard]] RandomKey get_stream_key(const Cell& cell);

}  // namespace pqshake
