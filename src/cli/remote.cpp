#include "cli/remote.h"

#include "base/error.h"
#include "base/text.h"
#include "model/settings.h"
#include "plan/axes.h"

namespace pqshake::cli {

std::string parse_ca_option(const Arguments& arguments) {
  std::string path = arguments.get_value("ca").value_or("");
  if (arguments.has_option("ca") && path.empty()) throw InputError{"--ca needs a file"};
  return path;
}

workflow::RemoteServer parse_remote_options(const Arguments& arguments, std::string_view option) {
  const auto starttls = workflow::find_starttls(arguments.get_value("starttls"));
  return {.host = parse_host(arguments.get_value(option).value(), workflow::get_default_port(starttls)),
          .starttls = starttls,
          .ca_file = parse_ca_option(arguments)};
}

Cell parse_cell_options(const Arguments& arguments, std::initializer_list<std::string_view> keys) {
  Cell cell;
  for (const std::string_view key : keys) {
    const Setting& setting = *find_setting(key);
    const auto text = arguments.get_value(setting.get_flag().substr(2));
    if (text) plan::add_error_context(setting.get_flag(), [&] { setting.parse(cell, trim_whitespace(*text)); });
  }
  return cell;
}

}  // namespace pqshake::cli
