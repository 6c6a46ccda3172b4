#include "plan/plan_file.h"

#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "model/values.h"
#include "plan/extras.h"
#include "plan/toml_file.h"

namespace pqshake::plan {
namespace {

class PlanReader {
 public:
  explicit PlanReader(const std::filesystem::path& path) : file_{path}, base_directory_{path.parent_path()} {}

  PlanFile read_plan() && {
    plan_.text = file_.text;
    plan_.top_level = read_section(file_.root);
    if (plan_.top_level.axes.empty() && plan_.experiments.empty()) {
      throw InputError{std::format("{} has no settings: 'pqshake list settings' shows them", file_.name)};
    }
    return std::move(plan_);
  }

 private:
  PlanSection read_section(const toml::table& table) {
    const bool is_top_level = &table == &file_.root;
    PlanSection section;
    std::set<std::string> seen;
    for (const auto& [key, node] : table) {
      const std::string folded_key = normalize_name(key.str());
      const std::string origin = format_origin(key.str(), node);
      if (!seen.insert(folded_key).second) throw InputError{origin + ": given twice, in two spellings"};
      if (const Setting* setting = find_setting(folded_key)) {
        read_axis(section.axes, *setting, node);
      } else if (folded_key == "name" || (is_top_level && folded_key == "title")) {
        (folded_key == "name" ? section.name : plan_.title) =
            add_error_context(origin, [&] { return format_scalar(node); });
      } else if (is_top_level && folded_key == "experiment") {
        read_experiments(node);
      } else if (std::ranges::count(extra_keys, folded_key) == 0 || (!is_top_level && folded_key == recheck_key)) {
        throw make_unknown_key_error(key.str(), node, is_top_level);
      }
    }
    return section;
  }

  void read_axis(Axes& axes, const Setting& setting, const toml::node& node) const {
    const auto add_element = [&](const toml::node& element) {
      const std::string origin = format_origin(setting.key, element);
      const std::string text = add_error_context(origin, [&] { return format_scalar(element); });
      if (text.contains(',') && !(setting.names_file && setting.names_file(text))) {
        throw InputError{std::format(R"({}: {} has a comma: write a list as ["a", "b"], and decimals with a point)",
                                     origin, quote_text(text))};
      }
      add_value(axes, setting, {text, origin}, base_directory_);
    };
    const toml::array* list = node.as_array();
    if (!list) return add_element(node);
    if (list->empty()) throw InputError{format_origin(setting.key, node) + ": the list is empty"};
    for (const toml::node& element : *list) add_element(element);
  }

  void read_experiments(const toml::node& node) {
    if (!node.is_array_of_tables()) {
      throw InputError{
          std::format("{}: start each experiment with the line [[experiment]]", file_.format_location(node.source()))};
    }
    std::set<std::string> names;
    for (const toml::node& element : *node.as_array()) {
      PlanSection section = read_section(*element.as_table());
      if (section.name.empty()) section.name = std::format("experiment {}", plan_.experiments.size() + 1);
      if (!names.insert(section.name).second) {
        throw InputError{std::format("{}: two experiments are named {}", file_.format_location(element.source()),
                                     quote_text(section.name))};
      }
      plan_.experiments.push_back(std::move(section));
    }
  }

  [[nodiscard]] InputError make_unknown_key_error(std::string_view key, const toml::node& node,
                                                  bool is_top_level) const {
    std::vector<std::string_view> known{extra_keys.begin(), extra_keys.end() - (is_top_level ? 0 : 1)};
    known.emplace_back("name");
    if (is_top_level) known.emplace_back("title");
    if (is_top_level) known.emplace_back("experiment");
    for (const Setting& setting : get_all_settings()) known.push_back(setting.key);
    return InputError{
        std::format("{}: {}", file_.format_location(node.source()), make_unknown_name_error("key", key, known).what())};
  }

  [[nodiscard]] std::string format_origin(std::string_view key, const toml::node& node) const {
    return std::format("{}: {}", file_.format_location(node.source()), key.substr(0, 100));
  }

  TomlFile file_;
  std::filesystem::path base_directory_;
  PlanFile plan_;
};

}  // namespace

PlanFile read_plan_file(const std::filesystem::path& path) { return PlanReader{path}.read_plan(); }

}  // namespace pqshake::plan
