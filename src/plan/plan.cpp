#include "plan/plan.h"

#include <algorithm>
#include <format>
#include <map>
#include <random>
#include <ranges>
#include <set>
#include <unordered_map>

#include "model/applicability.h"
#include "model/directional_settings.h"
#include "model/inputs.h"
#include "plan/axes.h"
#include "plan/combinations.h"
#include "plan/cpu_profile.h"
#include "plan/extras.h"
#include "plan/plan_file.h"
#include "plan/recorded_links.h"

namespace pqshake::plan {
namespace {

/// One setting's values, and which of them the cell being built takes.
struct AxisCursor {
  const Setting* setting;
  const std::vector<Value>* values;
  bool is_user_specified;
  std::size_t value_index = 0;

  [[nodiscard]] const Value& get_value() const { return (*values)[value_index]; }
};

/// Iterates over the product of axes. The group varies fastest, then the other handshake settings.
class CartesianProductIterator {
 public:
  CartesianProductIterator(const Axes& defaults, const Axes& given) {
    for (const auto& [setting, values] : defaults) {
      if (!given.contains(setting)) cursors_.push_back({setting, &values, false});
    }
    for (const auto& [setting, values] : given) cursors_.push_back({setting, &values, true});
    for (AxisCursor& cursor : cursors_) fastest_first_.push_back(&cursor);
    std::ranges::sort(fastest_first_, std::greater{}, [](const AxisCursor* cursor) {
      const Setting& setting = *cursor->setting;
      return std::tuple{setting.key == "group", setting.area == Setting::Area::handshake, &setting};
    });
  }

  [[nodiscard]] double count_combinations() const {
    double product = 1;
    for (const AxisCursor& cursor : cursors_) product *= static_cast<double>(cursor.values->size());
    return product;
  }

  /// The defaults come first, so that a named path overrides them.
  void apply_values(Cell& cell) const {
    for (const AxisCursor& cursor : cursors_) {
      add_error_context(cursor.get_value().origin, [&] { cursor.setting->parse(cell, cursor.get_value().text); });
      if (cursor.setting->names_file) set_input(cell, *cursor.setting, {cursor.get_value().paths});
      if (!cursor.get_value().label.empty()) cell.labels[std::string{cursor.setting->key}] = cursor.get_value().label;
    }
  }

  /// Returns the user's axis that gave `key` its current value, directly or as a shorthand. Null for a default.
  [[nodiscard]] const AxisCursor* find_given_axis(std::string_view key) const {
    for (const AxisCursor& cursor : cursors_ | std::views::reverse) {
      if (cursor.is_user_specified && std::ranges::contains(expand_shorthand(*cursor.setting), key, &Setting::key))
        return &cursor;
    }
    return nullptr;
  }

  /// False after the last combination.
  bool advance_cursors() {
    for (AxisCursor* cursor : fastest_first_) {
      if (++cursor->value_index < cursor->values->size()) return true;
      cursor->value_index = 0;
    }
    return false;
  }

 private:
  std::vector<AxisCursor> cursors_;
  std::vector<AxisCursor*> fastest_first_;
};

/// A dependency with what would otherwise be looked up again for each cell.
struct ResolvedDependency {
  SettingDependency dependency;
  const Setting* setting;
  std::string default_text;
};

class PlanBuilder {
 public:
  explicit PlanBuilder(const Request& request)
      : defaults_{
            merge_axes(parse_flag_axes({{"group", std::string{default_groups}}}), parse_flag_axes(request.defaults))},
        seed_{request.unseeded ? *request.unseeded : std::random_device{}()},
        identify_inputs_{request.identify_inputs} {
    dependencies_.reserve(list_dependencies().size());
    for (const SettingDependency& dependency : list_dependencies()) {
      const Setting* setting = find_setting(dependency.key);
      dependencies_.push_back({dependency, setting, setting->get_default_text()});
    }
  }

  void add_experiment(const std::string& name, const Axes& given) {
    CartesianProductIterator iterator{defaults_, given};
    combination_count_ += iterator.count_combinations();
    if (combination_count_ > max_cell_count) {
      throw InputError{std::format("the axes multiply to {:.0f} cells or more, and the limit is {}: shorten a list",
                                   combination_count_, max_cell_count)};
    }
    if (!given.contains(find_setting("seed"))) plan_.drawn_seed = seed_;
    Experiment experiment{name};
    std::set<std::uint32_t> listed;
    do {
      const std::uint32_t index = insert_cell(make_cell(name, iterator));
      if (listed.insert(index).second) experiment.cells.push_back(index);
    } while (iterator.advance_cursors());
    plan_.experiments.push_back(std::move(experiment));
  }

  Plan build_plan() && {
    for (const auto& [setting, message] : ineffective_) {
      if (!effective_.contains(setting)) throw InputError{message};
    }
    check_size();
    assign_input_labels(plan_.cells);
    attach_recorded_links(plan_.cells);
    if (identify_inputs_) identify_inputs_(plan_.cells);
    attach_cpu_profiles(plan_.cells);
    return std::move(plan_);
  }

 private:
  Cell make_cell(const std::string& experiment, const CartesianProductIterator& iterator) {
    Cell cell{.experiment = experiment, .seed = seed_};
    iterator.apply_values(cell);
    clear_ineffective_settings(cell, iterator);
    normalize_cell(cell);
    if (const auto conflict = find_conflict(cell)) {
      const AxisCursor* axis = iterator.find_given_axis(conflict->key);
      throw InputError{axis ? std::format("{}: {}", axis->get_value().origin, conflict->message) : conflict->message};
    }
    return cell;
  }

  void clear_ineffective_settings(Cell& cell, const CartesianProductIterator& iterator) {
    std::map<const Setting*, const Setting*> given_by_setting;  // Of the given settings that no dependency cleared.
    for (const auto& [dependency, setting, default_text] : dependencies_) {
      if (setting->print(cell) == default_text) continue;
      const AxisCursor* axis = iterator.find_given_axis(dependency.key);
      if (dependency.is_satisfied(cell)) {
        if (axis) given_by_setting[setting] = axis->setting;
        continue;
      }
      setting->parse(cell, default_text);
      given_by_setting.erase(setting);
      if (!axis || ineffective_.contains(axis->setting)) continue;
      ineffective_[axis->setting] = std::format("{}: {} has no effect without {}", axis->get_value().origin,
                                                axis->setting->key, dependency.requirement);
    }
    effective_.insert_range(given_by_setting | std::views::values);
  }

  std::uint32_t insert_cell(Cell cell) {
    const auto [entry, is_new] = indices_.try_emplace(compute_identity(cell), plan_.cells.size());
    if (is_new) plan_.cells.push_back(std::move(cell));
    return entry->second;
  }

  void check_size() const {
    std::uint64_t samples = 0;
    std::uint64_t batches = 0;
    for (const Cell& cell : plan_.cells) {
      samples += cell.samples;
      batches += cell.batches;
    }
    if (samples > max_sample_count) {
      throw InputError{
          std::format("the plan has {} samples, and the limit is {}: lower samples", samples, max_sample_count)};
    }
    if (batches > max_batch_count) {
      throw InputError{
          std::format("the plan has {} batches, and the limit is {}: lower batches", batches, max_batch_count)};
    }
  }

  Axes defaults_;
  std::uint64_t seed_;
  void (*identify_inputs_)(std::span<Cell>);
  double combination_count_ = 0;
  std::unordered_map<std::string, std::uint32_t> indices_;
  std::vector<ResolvedDependency> dependencies_;
  std::set<const Setting*> effective_;                 // The given settings that have an effect in some cell.
  std::map<const Setting*, std::string> ineffective_;  // Those that have none in some cell, with the error message.
  Plan plan_;
};

}  // namespace

Plan make_plan(const Request& request) {
  PlanFile file = request.file ? read_plan_file(*request.file) : PlanFile{};
  const Axes flags = parse_flag_axes(request.flags);
  if (file.experiments.empty())
    file.experiments.push_back({file.top_level.name.empty() ? "main" : file.top_level.name});
  PlanBuilder builder{request};
  for (const PlanSection& experiment : file.experiments) {
    builder.add_experiment(experiment.name, merge_axes(merge_axes(file.top_level.axes, experiment.axes), flags));
  }
  Plan plan = std::move(builder).build_plan();
  plan.title = std::move(file.title);
  plan.text = std::move(file.text);
  std::ignore = parse_extras(plan);  // Validates the extras before the run starts.
  return plan;
}

}  // namespace pqshake::plan
