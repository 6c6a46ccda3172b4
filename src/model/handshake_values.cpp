#include "model/handshake_values.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>

#include "base/groups.h"
#include "base/text.h"
#include "model/certificates.h"
#include "model/values.h"

namespace pqshake {
namespace {

constexpr std::array<std::string_view, 3> offer_names{"tls13", "openssl", "browser"};
constexpr std::uint16_t format1_browser_bytes = 1800;
constexpr std::size_t max_list_length = 32;

InputError make_unknown_group_error(std::string_view name) {
  const std::string expected = normalize_name(name);
  for (const std::string_view old : {"hqc128", "hqc192", "hqc256"}) {
    if (!expected.ends_with(old)) continue;
    return InputError{
        std::format("{} names an older, different scheme, with other sizes: today's HQC sets are hqc1, hqc3 and hqc5",
                    quote_text(name))};
  }
  if (to_lower_case(name).contains("kem-") && !expected.contains("mlkem")) {
    return InputError{
        std::format("{} is not a synthetic group: write kem-KEY-CIPHERTEXT in bytes, as in kem-1184-1088. A hybrid "
                    "starts with x25519_, x448_, p256_, p384_ or p521_",
                    quote_text(name))};
  }
  std::vector<std::string_view> known;
  for (const Group& group : get_all_groups()) {
    if (group.source == Group::Implementation::foreign) continue;
    known.push_back(group.name);
    if (!group.alias.empty()) known.push_back(group.alias);
  }
  return InputError{
      std::format("{} 'pqshake list groups' shows them all.", make_unknown_name_error("group", name, known).what())};
}

std::string parse_group(std::string_view name, bool other_provider) {
  const Group* group = find_group(name);
  if (group && group->source == Group::Implementation::foreign && !other_provider) {
    throw InputError{
        std::format("neither OpenSSL nor pqshake has the group {}: name a provider that does", group->name)};
  }
  if (group) return std::string{group->name};
  const auto in_a_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '-'; };
  if (!other_provider || name.empty() || !std::ranges::all_of(name, in_a_name)) throw make_unknown_group_error(name);
  return std::string{name};
}

bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

}  // namespace

bool is_none_text(std::string_view text) {
  const std::string word = normalize_name(text);
  return word == "none" || word == "off" || trim_whitespace(text).empty();
}

std::vector<std::string> parse_groups(std::string_view text, bool other_provider) {
  std::vector<std::string> groups;
  for (const std::string_view part : split_text(text, ':')) {
    for (const std::string_view name : split_text(part, '+')) {
      std::string group = parse_group(name, other_provider);
      if (std::ranges::count(groups, group) > 0) throw InputError{std::format("{} is named twice", group)};
      if (groups.size() == max_list_length)
        throw InputError{std::format("at most {} groups fit a list", max_list_length)};
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

HelloStyle parse_hello(std::string_view text) {
  using enum HelloStyle::Offer;
  if (text == format1_browser_name) return {format1_browser, format1_browser_bytes};
  constexpr std::int64_t smallest = 100;
  constexpr std::int64_t largest = 60'000;
  HelloStyle hello{tls13};
  for (const std::string_view part : split_text(text, '+')) {
    if (part.empty() || !std::isdigit(static_cast<unsigned char>(part.front()))) {
      hello.offer = static_cast<HelloStyle::Offer>(parse_choice("hello", part, offer_names));
      continue;
    }
    const std::int64_t bytes = parse_size(part);
    if (bytes < smallest || bytes > largest) {
      throw InputError{std::format("a hello can be padded to between {}B and {}B", smallest, largest)};
    }
    hello.padded_to = static_cast<std::uint16_t>(bytes);
  }
  if (hello.padded_to && hello.offer == browser) hello.offer = openssl;
  return hello;
}

std::string to_text(const HelloStyle& hello) {
  if (hello.offer == HelloStyle::Offer::format1_browser) return std::string{format1_browser_name};
  if (!hello.padded_to) return std::string{offer_names.at(std::to_underlying(hello.offer))};
  return std::format("{}{}B", hello.offer == HelloStyle::Offer::tls13 ? "" : "openssl+", *hello.padded_to);
}

std::string parse_server_name(std::string_view text) {
  constexpr std::size_t max_length = 253;                                // RFC 1035, section 2.3.4.
  while (text.size() > 1 && text.ends_with('.')) text.remove_suffix(1);  // RFC 6066, section 3.
  if (is_none_text(text)) return {};
  if (text.starts_with('.') || text.size() > max_length || !is_visible_ascii(text)) {
    throw InputError{std::format("{} is not a host name: write up to {} ASCII characters, with no spaces",
                                 quote_text(text), max_length)};
  }
  return to_lower_case(text);
}

std::vector<std::string> parse_protocols(std::string_view text) {
  constexpr std::size_t max_length = 255;  // RFC 7301, section 3.1.
  std::vector<std::string> protocols;
  if (is_none_text(text)) return protocols;
  for (const std::string_view name : split_text(text, ':')) {
    if (name.empty() || name.size() > max_length || !is_visible_ascii(name) || protocols.size() == max_list_length) {
      throw InputError{std::format("{} is not a list of protocols such as h2:http/1.1", quote_text(text))};
    }
    protocols.emplace_back(name);
  }
  return protocols;
}

bool is_certificate_file(std::string_view text) { return text.find_first_of("./") != std::string_view::npos; }

std::string parse_certificate(std::string_view text) {
  if (!is_certificate_file(text) && (text.contains(':') || text == "localhost")) {
    throw InputError{std::format("{} is not a kind of certificate. For a server's chain, write https://HOST:PORT",
                                 quote_text(text))};
  }
  return is_certificate_file(text) ? std::string{text} : parse_certificate_kind(text);
}

std::vector<std::string> parse_issuers(std::string_view text) {
  std::vector<std::string> issuers;
  if (is_none_text(text) || normalize_name(text) == "ascert") return issuers;
  for (const std::string_view kind : split_text(text, ':')) issuers.push_back(parse_certificate_kind(kind));
  constexpr std::size_t max_issuer_count = 8;
  if (issuers.size() > max_issuer_count)
    throw InputError{std::format("a chain has at most {} issuers, not {}", max_issuer_count, issuers.size())};
  return issuers;
}

std::string parse_certificate_kind(std::string_view text) {
  if (const CertificateKind* kind = find_certificate_kind(text)) return std::string{kind->name};
  if (normalize_name(text).starts_with("sig")) {
    throw InputError{
        std::format("{} is not a synthetic signature scheme: write sig-KEY-SIGNATURE in bytes, as in sig-897-666",
                    quote_text(text))};
  }
  std::vector<std::string_view> known;
  for (const CertificateKind& kind : get_all_certificate_kinds()) known.push_back(kind.name);
  for (const CertificateKind& kind : get_named_synthetic_kinds()) known.push_back(kind.name);
  throw InputError{std::format("{} 'pqshake list certificates' shows them all; your own are CHAIN.pem or https://HOST.",
                               make_unknown_name_error("certificate", text, known).what())};
}

}  // namespace pqshake
