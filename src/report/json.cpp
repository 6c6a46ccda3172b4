#include "report/json.h"

#include <nlohmann/json.hpp>
#include <print>

namespace pqshake::report {

std::string format_json_value(const Field& field) { return format_json_line(to_json(field)); }

void print_json(const Json& document) {
  std::print("{}\n", document.dump(2, ' ', true, Json::error_handler_t::replace));
}

}  // namespace pqshake::report
