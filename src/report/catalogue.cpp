#include "report/catalogue.h"

#include <array>
#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/groups.h"
#include "model/certificates.h"
#include "model/named_paths.h"
#include "model/settings.h"

namespace pqshake::report {
namespace {

/// The same rows as a table and as JSON records.
struct CatalogueListing {
  Table table;
  std::vector<std::vector<NamedField>> records;
  std::vector<std::pair<std::string, std::string>> other_forms;  // Patterns of further names, with their meanings.
};

Field make_integer_field(std::size_t value) { return static_cast<std::int64_t>(value); }

std::string get_group_kind(const Group& group) {
  if (!group.is_post_quantum()) return "classical";
  return group.second ? "hybrid" : "post-quantum";
}

CatalogueListing list_groups(const Catalogue& catalogue) {
  CatalogueListing list{Table{{{"group"},
                               {"code"},
                               {"kind"},
                               {"security", Table::Align::right},
                               {"client share", Table::Align::right},
                               {"server share", Table::Align::right},
                               {"also called"}}}};
  for (const std::string& name : catalogue.group_names) {
    const Group* group = find_group(name);
    if (!group) {
      list.table.add_row({name});
      list.records.push_back({{"name", name}});
      continue;
    }
    const auto id = static_cast<std::size_t>(group->id);
    list.table.add_row({group->name, std::format("0x{:04x}", id), get_group_kind(*group),
                        std::format("{} bit", group->security_bits),
                        std::format("{} B", group->get_client_share_bytes()),
                        std::format("{} B", group->get_server_share_bytes()), group->alias});
    list.records.push_back({{"name", std::string{group->name}},
                            {"group_id", make_integer_field(id)},
                            {"kind", get_group_kind(*group)},
                            {"security_bits", make_integer_field(group->security_bits)},
                            {"client_share_bytes", make_integer_field(group->get_client_share_bytes())},
                            {"server_share_bytes", make_integer_field(group->get_server_share_bytes())},
                            {"alias", std::string{group->alias}}});
  }
  list.other_forms = {{"kem-KEY-CIPHERTEXT", "a modelled KEM with these sizes in bytes, as in kem-9616-9720"},
                      {"x25519_kem-KEY-CIPHERTEXT", "its hybrid; also with x448_, p256_, p384_ or p521_"}};
  return list;
}

CatalogueListing list_certificates(const Catalogue& /*catalogue*/) {
  CatalogueListing list{Table{
      {{"certificate"}, {"key"}, {"kind"}, {"public key", Table::Align::right}, {"signature", Table::Align::right}}}};
  for (const CertificateKind& kind : std::views::concat(get_all_certificate_kinds(), get_named_synthetic_kinds())) {
    std::string key{kind.is_synthetic() ? "modelled" : kind.algorithm};
    if (!kind.curve.empty()) key += std::format(" {}", kind.curve);
    if (kind.bits > 0) key += std::format(" {}", kind.bits);
    const std::string family = kind.post_quantum ? "post-quantum" : "classical";
    list.table.add_row(
        {kind.name, key, family, std::format("{} B", kind.key_bytes), std::format("{} B", kind.signature_bytes)});
    list.records.push_back({{"name", std::string{kind.name}},
                            {"key", key},
                            {"kind", family},
                            {"key_bytes", make_integer_field(kind.key_bytes)},
                            {"signature_bytes", make_integer_field(kind.signature_bytes)}});
  }
  list.other_forms = {{"sig-KEY-SIGNATURE", "a modelled signature scheme with these sizes in bytes, as in sig-897-666"},
                      {"CHAIN.pem, https://HOST", "a clone of your own chain, with fresh keys"},
                      {"CHAIN.pem+KEY.pem", "your own chain and key"}};
  return list;
}

CatalogueListing list_settings(const Catalogue& catalogue) {
  CatalogueListing list{Table{{{"setting"}, {"default"}, {"examples"}, {"meaning"}}}};
  for (const Setting& setting : get_all_settings()) {
    const std::string default_text = setting.key == "group" ? catalogue.default_groups : setting.get_default_text();
    list.table.add_row({setting.key, default_text, setting.examples, setting.help});
    list.records.push_back({{"name", std::string{setting.key}},
                            {"flag", setting.get_flag()},
                            {"default", default_text},
                            {"examples", std::string{setting.examples}},
                            {"help", std::string{setting.help}}});
  }
  return list;
}

CatalogueListing list_studies(const Catalogue& catalogue) {
  CatalogueListing list{
      Table{{{"study"}, {"cells", Table::Align::right}, {"handshakes", Table::Align::right}, {"title"}}}};
  for (const auto& [name, title, cell_count, sample_count] : catalogue.studies) {
    list.table.add_row({name, quantity::Count{cell_count}, quantity::Count{sample_count}, title});
    list.records.push_back({{"name", name}, {"title", title}, {"cells", cell_count}, {"samples", sample_count}});
  }
  return list;
}

CatalogueListing list_paths(const Catalogue& /*catalogue*/) {
  constexpr std::array keys{"rtt", "jitter", "rate_up", "rate_down", "loss_up", "loss_down"};
  std::vector<Table::Column> columns{{"path"}};
  for (const char* key : keys) columns.push_back({key, Table::Align::right});
  columns.push_back({"stands for"});
  CatalogueListing list{Table{columns}};
  for (const NamedPath& named : get_all_named_paths()) {
    std::vector<TableCell> row{named.name};
    std::vector<NamedField> record{{"name", std::string{named.name}}, {"description", std::string{named.description}}};
    for (const char* key : keys) {
      row.emplace_back(find_setting(key)->print(Cell{.path = named.path}));
      record.push_back({key, format_cell(row.back())});
    }
    row.emplace_back(named.description);
    list.table.add_row(std::move(row));
    list.records.push_back(std::move(record));
  }
  return list;
}

/// In the order of `catalogue_topics`.
constexpr std::array listing_builders{list_groups, list_certificates, list_paths, list_settings, list_studies};

}  // namespace

Document build_catalogue_document(const Catalogue& catalogue, std::optional<std::size_t> topic_index) {
  Document document;
  for (std::size_t index = 0; index < catalogue_topics.size(); ++index) {
    if (topic_index.value_or(index) != index) continue;
    if (!document.is_empty()) document.add_blank_line();
    const CatalogueListing listing = listing_builders.at(index)(catalogue);
    document.add_table(listing.table);
    if (listing.other_forms.empty()) continue;
    Table forms{{{"other forms"}, {"meaning"}}};
    for (const auto& [form, meaning] : listing.other_forms) forms.add_row({form, meaning});
    document.add_blank_line();
    document.add_table(forms);
  }
  return document;
}

Json build_catalogue_json(const Catalogue& catalogue, std::optional<std::size_t> topic_index) {
  Json json = Json::object();
  for (std::size_t index = 0; index < catalogue_topics.size(); ++index) {
    if (topic_index.value_or(index) != index) continue;
    Json& records = json[std::string{catalogue_topics.at(index)}] = Json::array();
    for (const auto& record : listing_builders.at(index)(catalogue).records) records.push_back(to_json(record));
  }
  return json;
}

}  // namespace pqshake::report
