#include "plan/extras.h"

#include <algorithm>
#include <format>
#include <numeric>

#include "base/text.h"
#include "model/values.h"
#include "plan/axes.h"
#include "plan/toml_file.h"

namespace pqshake::plan {
namespace {

const toml::node* find_key(const toml::table& table, std::string_view folded_key) {
  for (const auto& [key, node] : table) {
    if (normalize_name(key.str()) == folded_key) return &node;
  }
  return nullptr;
}

std::string format_origin(std::string_view key, const toml::node& node) {
  return std::format("line {} of the plan: {}", node.source().begin.line,
                     escape_control_characters(key.substr(0, 100)));
}

std::optional<bool> read_switch(const toml::table& table, std::string_view key) {
  const toml::node* node = find_key(table, key);
  if (!node) return std::nullopt;
  return add_error_context(format_origin(key, *node), [&] { return parse_switch(format_scalar(*node)); });
}

/// As a flag would give them.
std::string read_values(const Setting& setting, const toml::node& node, Cell example) {
  std::string texts;
  const auto add = [&](const toml::node& element) {
    setting.parse(example, format_scalar(element));
    texts += (texts.empty() ? "" : ",") + format_scalar(element);
  };
  if (const toml::array* list = node.as_array()) {
    if (list->empty()) throw InputError{"the list is empty"};
    std::for_each(list->begin(), list->end(), add);
  } else {
    add(node);
  }
  return texts;
}

const Experiment& get_experiment(const Plan& plan, std::string_view name) {
  const auto found = std::ranges::find(plan.experiments, name, &Experiment::name);
  if (found == plan.experiments.end()) throw InputError{std::format("no experiment is named {}", quote_text(name))};
  return *found;
}

RecheckWish read_recheck(const toml::table& table, const Plan& plan) {
  RecheckWish spec;
  for (const auto& [key, node] : table) {
    add_error_context(format_origin(key.str(), node), [&] {
      const Setting* setting = find_setting(key.str());
      if (normalize_name(key.str()) == "experiment") {
        spec.among = get_experiment(plan, format_scalar(node)).cells;
      } else if (!setting) {
        throw InputError{"[recheck] takes samples, experiment, and settings that pick cells"};
      } else if (setting->key == "samples") {
        Cell cell;
        setting->parse(cell, format_scalar(node));
        spec.samples = cell.samples;
      } else {
        spec.settings[std::string{setting->key}] = read_values(*setting, node, plan.cells.front());
      }
    });
  }
  if (spec.among.empty() && !spec.settings.empty()) {
    spec.among.resize(plan.cells.size());
    std::iota(spec.among.begin(), spec.among.end(), 0);
  }
  return spec;
}

}  // namespace

Extras parse_extras(const Plan& plan) {
  const toml::table root = toml::parse(plan.text);
  const toml::node* listed = find_key(root, "experiment");
  Extras extras;
  for (std::size_t i = 0; i < plan.experiments.size(); ++i) {
    const toml::table* own = toml::node_view{listed}[i].as_table();
    for (const Survey survey : all_surveys) {
      const bool inherited = read_switch(root, get_key(survey)).value_or(false);
      if (!(own ? read_switch(*own, get_key(survey)).value_or(inherited) : inherited)) continue;
      std::ranges::copy(plan.experiments[i].cells,
                        std::back_inserter(extras.surveyed.at(static_cast<std::size_t>(survey))));
    }
  }
  if (const toml::node* recheck = find_key(root, recheck_key); recheck && recheck->is_table()) {
    extras.recheck = read_recheck(*recheck->as_table(), plan);
  } else if (read_switch(root, recheck_key).value_or(false)) {
    extras.recheck.emplace();
  }
  return extras;
}

}  // namespace pqshake::plan
