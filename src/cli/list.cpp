#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "model/values.h"
#include "report/catalogue.h"
#include "report/render.h"
#include "workflow/catalogue.h"

namespace pqshake::cli {
namespace {

ExitStatus run_list(const Arguments& arguments) {
  const auto topic_index = arguments.get_value("topic").transform(
      [](const std::string& topic) { return parse_choice("topic", topic, report::catalogue_topics); });
  const Catalogue catalogue = workflow::load_catalogue(arguments.settings);
  if (arguments.json) {
    report::print_json(report::build_catalogue_json(catalogue, topic_index));
  } else {
    report::print_document(report::build_catalogue_document(catalogue, topic_index));
  }
  return ExitStatus::done;
}

const CommandRegistration list_command{{
    .name = "list",
    .section = Command::Section::set_up,
    .summary = "Show the groups, certificates, named paths, settings and studies",
    .examples = "pqshake list groups\n"
                "pqshake list groups --provider oqsprovider",
    .options = {{"topic", "NAME", "groups, certificates, paths, settings or studies (default: all)"}},
    .takes_setting = [](std::string_view key) { return key == "provider"; },
    .run = run_list,
}};

}  // namespace
}  // namespace pqshake::cli
