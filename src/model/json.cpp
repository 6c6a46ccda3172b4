#include "model/json.h"

#include <nlohmann/json.hpp>

namespace pqshake {

Json to_json(const Field& field) {
  if (const auto* integer = std::get_if<std::int64_t>(&field)) return *integer;
  if (const auto* number = std::get_if<double>(&field)) return *number;
  if (const auto* text = std::get_if<std::string>(&field)) return *text;
  return nullptr;
}

Json to_json(std::span<const NamedField> fields) {
  Json object = Json::object();
  for (const auto& [name, value] : fields) object[name] = to_json(value);
  return object;
}

Json encode_settings(const Cell& cell) { return to_json(get_setting_fields(cell)); }

std::string format_json_line(const Json& document) {
  return document.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace pqshake
