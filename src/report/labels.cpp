#include "report/labels.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <set>
#include <tuple>
#include <vector>

#include "analysis/setting_axes.h"
#include "model/applicability.h"
#include "model/directional_settings.h"
#include "model/named_paths.h"
#include "model/settings.h"
#include "model/synthetic_algorithms.h"

namespace pqshake::report {
namespace {

using SettingTerms = std::map<const Setting*, std::string>;
using enum Setting::Area;

std::vector<std::uint32_t> make_all_indices(std::size_t count) {
  std::vector<std::uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

using analysis::get_bidirectional_setting;

bool is_modelled_value(const Setting& setting, const Cell& cell) {
  if (setting.area == cpu) return cell.cpu[setting.key == "client_cpu" ? Side::client : Side::server].is_modelled();
  if (setting.area != handshake || !has_modelled_algorithm(cell.handshake)) return false;
  // The handshake with this setting alone.
  const HandshakeSpec& spec = cell.handshake;
  HandshakeSpec part;
  if (setting.key == "group") part.shares = spec.shares;
  if (setting.key == "server_groups") part.server_groups = spec.server_groups;
  if (setting.key == "cert") std::tie(part.cert, part.files) = std::tie(spec.cert, spec.files);
  if (setting.key == "client_cert") part.client_cert = spec.client_cert;
  if (setting.key == "rekey") part.rekey = spec.rekey;
  if (setting.key == "issuers") part.issuers = spec.issuers;
  if (setting.key == "merkle_cert") part.merkle_cert = spec.merkle_cert;
  return has_modelled_algorithm(part);
}

/// The settings that apply and differ from their defaults or from the named path, with shorthands where they fit.
SettingTerms collect_setting_terms(const Cell& cell, RunKind source) {
  SettingTerms terms;
  const auto add_term = [&](const Setting* setting) { terms[setting] = format_setting_value(*setting, cell); };
  add_term(find_setting("cert"));
  add_term(find_setting(format_path_name(cell).empty() ? "rtt" : "path"));
  for (const auto& [setting, text] : list_changed_settings(cell)) {
    if (setting->area != path) add_term(setting);
  }
  for (const auto& [setting, text] : list_path_overrides(cell)) add_term(setting);
  if (cell.batches == cell.samples) terms.erase(find_setting("batches"));
  std::erase_if(
      terms, [&](const auto& term) { return !applies_to(*term.first, source) || !is_applicable(*term.first, cell); });
  for (const Setting& shorthand : get_all_settings()) {
    if (!shorthand.is_shorthand()) continue;
    const std::vector<const Setting*> directions = expand_shorthand(shorthand);
    const auto has_term = [&](const Setting* direction) { return terms.contains(direction); };
    if (std::ranges::none_of(directions, has_term) || directions[0]->print(cell) != directions[1]->print(cell))
      continue;
    for (const Setting* direction : directions) terms.erase(direction);
    add_term(&shorthand);
  }
  return terms;
}

/// The settings in which some cells differ.
struct SettingVariation {
  void add_terms(const SettingTerms& terms) {
    if (!first) first = terms;
    SettingTerms differing;
    std::ranges::set_symmetric_difference(terms, *first, std::inserter(differing, differing.end()));
    for (const auto& [setting, text] : differing) varying.insert(setting);
  }

  std::optional<SettingTerms> first;
  std::set<const Setting*> varying;
};

/// Adds `loss 0%` if other cells have loss.
void add_varying_defaults(SettingTerms& terms, const std::set<const Setting*>& varying, const Cell& cell) {
  std::set<const Setting*> base_settings;
  for (const auto& [setting, text] : terms) base_settings.insert(get_bidirectional_setting(setting));
  const Setting* const named_path = find_setting("path");
  for (const Setting* setting : varying) {
    const Setting* base_setting = get_bidirectional_setting(setting);
    const bool implied =
        base_setting == named_path || (base_setting->area == path && base_settings.contains(named_path));
    const bool is_whole_chain = base_setting->key == "chain" && analysis::sends_whole_chain(cell);
    if (implied || is_whole_chain || base_settings.contains(base_setting) || !is_applicable(*base_setting, cell) ||
        base_setting->key == "also_offer" || base_setting->key == "server_groups")
      continue;
    terms[base_setting] = base_setting->get_default_text();
  }
}

void append_label_item(std::string& list, std::string_view separator, std::string_view item) {
  if (!list.empty() && !item.empty()) list += separator;
  list += item;
}

std::string format_setting_term(const Setting& setting, const std::string& text) {
  return std::format("{} {}", setting.key, text);
}

std::string format_context_term(const Setting& setting, const std::string& text) {
  return setting.key == "group" || setting.key == "cert" ? text : format_setting_term(setting, text);
}

}  // namespace

CellLabels::CellLabels(std::span<const Cell> cells, RunKind source)
    : CellLabels{cells, make_all_indices(cells.size()), source, VariationScope::experiment} {}

CellLabels::CellLabels(std::span<const Cell> cells, std::span<const std::uint32_t> selected, RunKind source)
    : CellLabels{cells, selected, source, VariationScope::all} {}

CellLabels::CellLabels(std::span<const Cell> cells, std::span<const std::uint32_t> selected, RunKind source,
                       VariationScope scope) {
  if (selected.empty()) return;
  std::vector<SettingTerms> terms;
  for (const std::uint32_t index : selected) terms.push_back(collect_setting_terms(cells[index], source));
  const auto get_scope_key = [&](std::size_t i) {
    return scope == VariationScope::all ? std::string_view{} : std::string_view{cells[selected[i]].experiment};
  };
  SettingVariation global_variation;
  std::map<std::string_view, SettingVariation> scope_variations;
  for (std::size_t i = 0; i < selected.size(); ++i) {
    global_variation.add_terms(terms[i]);
    scope_variations[get_scope_key(i)].add_terms(terms[i]);
  }
  SettingTerms shared = terms.front();
  std::erase_if(shared, [&](const auto& term) { return global_variation.varying.contains(term.first); });
  for (const auto& [setting, text] : shared) {
    const bool is_omitted = setting->key == "group" || std::ranges::count(sampling_keys, setting->key) > 0;
    if (!is_omitted) append_label_item(common_, ", ", format_setting_term(*setting, text));
  }
  for (std::size_t i = 0; i < selected.size(); ++i) {
    add_varying_defaults(terms[i], scope_variations[get_scope_key(i)].varying, cells[selected[i]]);
    Label& label = labels_[selected[i]];
    for (const auto& [setting, text] : terms[i]) {
      const bool is_shared = shared.contains(setting);
      if (is_shared ? setting->area == path : !std::ranges::contains(sampling_keys, setting->key))
        label.context[setting] = text;
      if (is_shared && setting->key != "group") continue;
      const bool omits_key = setting->key == "group" || setting->key == "cert" || setting->key == "mode";
      if (setting->area == Setting::Area::handshake) {
        append_label_item(label.handshake, omits_key ? " " : ", ",
                          omits_key ? text : format_setting_term(*setting, text));
      } else {
        append_label_item(label.conditions, ", ", format_setting_term(*setting, text));
      }
    }
    if (label.handshake.empty()) label.handshake = "handshake";  // The user's own programs choose the group.
  }
}

std::string CellLabels::format_full_label(std::uint32_t cell) const {
  std::string label = get_handshake_label(cell);
  append_label_item(label, ", ", get_conditions_label(cell));
  return label;
}

std::string CellLabels::format_subject(std::uint32_t cell) const {
  const std::string context = format_context(cell);
  return context.empty() ? "handshake" : "handshake with " + context;
}

std::string CellLabels::format_context(std::uint32_t cell, std::span<const Setting* const> omitted) const {
  std::string context;
  for (const auto& [setting, text] : labels_.at(cell).context) {
    if (std::ranges::contains(omitted, setting) || std::ranges::contains(omitted, get_bidirectional_setting(setting)))
      continue;
    append_label_item(context, ", ", format_context_term(*setting, text));
  }
  if (const std::size_t last_comma = context.rfind(", "); last_comma != std::string::npos)
    context.replace(last_comma, 1, " and");
  return context;
}

std::string format_setting_value(const Setting& setting, const Cell& cell) {
  if (setting.is_shorthand()) {
    const std::vector<const Setting*> directions = expand_shorthand(setting);
    const std::string up = directions[0]->print(cell);
    const std::string down = directions[1]->print(cell);
    return up == down ? up : std::format("{} up and {} down", up, down);
  }
  const auto label = cell.labels.find(setting.key);
  std::string text = label != cell.labels.end() ? label->second
                     : setting.key == "path"    ? format_path_name(cell)
                                                : setting.print(cell);
  if (text.empty()) text = "none";
  if (setting.key == "chain" && analysis::sends_whole_chain(cell)) text = "whole";
  return is_modelled_value(setting, cell) ? text + " (modelled)" : text;
}

std::string format_named_value(const Setting& setting, const Cell& cell) {
  return format_context_term(setting, format_setting_value(setting, cell));
}

bool has_modelled_part(const Cell& cell) { return is_modelled(cell) || has_modelled_algorithm(cell.handshake); }

std::string format_group(const Cell& cell) { return format_setting_value(*find_setting("group"), cell); }

std::string format_settings(Cell cell, RunKind source, CertificateLabel certificate) {
  if (certificate == CertificateLabel::omit) {
    cell.handshake.cert = HandshakeSpec{}.cert;
    cell.handshake.files.erase("cert");
    cell.labels.erase("cert");
  }
  std::string label = CellLabels{{&cell, 1}, source}.get_common_label();
  if (certificate == CertificateLabel::omit) label = remove_label_item(label, "cert " + cell.handshake.cert);
  return label.empty() ? cell.experiment : label;
}

std::string remove_label_item(std::string_view label, std::string_view item) {
  std::string padded = std::format(", {}, ", label);
  if (const std::size_t offset = padded.find(std::format(", {}, ", item)); offset != std::string::npos) {
    padded.erase(offset, item.size() + 2);
  }
  return padded.size() > 4 ? padded.substr(2, padded.size() - 4) : "";
}

}  // namespace pqshake::report
