#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <optional>
#include <utility>

#include "base/text.h"
#include "model/handshake_values.h"
#include "model/settings.h"
#include "model/values.h"

// The kinds of value that the table of settings is built from.
namespace pqshake::value_kinds {

using namespace std::chrono_literals;
using Text = std::string_view;

// A kind of value has `parse_text` and `format_value`, and may have `to_field`, `unit_suffix`, `is_file_name` and
// `takes_range`.

template <std::int64_t min, std::int64_t max>
struct Integer {
  static constexpr bool takes_range = true;
  static std::int64_t parse_text(Text text) { return parse_integer(text, min, max); }
  static std::string format_value(std::int64_t value) { return std::to_string(value); }
  static Field to_field(std::int64_t value) { return value; }
};

template <std::int64_t min_ms, std::int64_t max_ms>
struct Time {
  static constexpr bool takes_range = true;
  static constexpr Text unit_suffix = "_ms";
  static Duration parse_text(Text text) {
    const Duration time = parse_duration(text);
    if (time >= min_ms * 1ms && time <= max_ms * 1ms) return time;
    throw InputError{std::format("{} is not from {} to {}", quote_text(text), format_value(min_ms * 1ms),
                                 format_value(max_ms * 1ms))};
  }
  static std::string format_value(Duration time) { return to_text(time); }
  static Field to_field(Duration time) { return to_ms(time); }
};

struct BitRate {
  static constexpr bool takes_range = true;
  static constexpr Text unit_suffix = "_bps";
  static Rate parse_text(Text text) {
    const Rate rate = parse_rate(text);
    if (rate >= Rate{1000} && rate <= Rate{1'000'000'000'000}) return rate;
    throw InputError{std::format("{} is not from 1kbit to 1000Gbit", quote_text(text))};
  }
  static std::string format_value(Rate rate) { return to_text(rate); }
  static Field to_field(Rate rate) { return rate.bits_per_second; }
};

struct Share {
  static constexpr bool takes_range = true;
  static constexpr Text unit_suffix = "_pct";
  static Probability parse_text(Text text) { return parse_probability(text); }
  static std::string format_value(Probability share) { return to_text(share); }
  static Field to_field(Probability share) { return to_percent(share); }
};

/// The mean run of lost packets, or else the mean duration of a burst.
struct Burst {
  static constexpr bool takes_range = true;
  using Value = std::pair<std::optional<double>, std::optional<Duration>>;
  static Value parse_text(Text text) {
    if (is_none_text(text) || normalize_name(text) == "independent") return {};
    if (std::isalpha(static_cast<unsigned char>(text.back()))) return {std::nullopt, Time<1, 60'000>::parse_text(text)};
    const double length = parse_number(text);
    if (length >= 1 && length <= 1000) return {length, std::nullopt};
    throw InputError{
        std::format("{} is not a mean run of 1 to 1000 packets, or a time such as 30ms", quote_text(text))};
  }
  static std::string format_value(const Value& burst) {
    if (burst.second) return to_text(*burst.second);
    return burst.first ? format_decimal(*burst.first) : "independent";
  }
  static Field to_field(const Value& burst) { return burst.first ? Field{*burst.first} : Field{}; }
};

struct CrossTrafficLoad {
  static constexpr bool takes_range = true;
  static CrossTraffic parse_text(Text text) {
    constexpr Probability max_load{0.999};
    if (is_none_text(text)) return {};
    if (normalize_name(text) == "bulk") return {.model = CrossTraffic::Model::bulk};
    if (std::isalpha(static_cast<unsigned char>(text.front())))
      throw InputError{std::format("{} is neither a share of the rate, such as 60%, nor 'bulk'", quote_text(text))};
    const Probability load = parse_probability(text);
    if (load <= max_load) return load.value == 0 ? CrossTraffic{} : CrossTraffic{CrossTraffic::Model::poisson, load};
    throw InputError{std::format("{} is too high: the share must be below 100%, at most {}. 'bulk' saturates the link",
                                 quote_text(text), to_text(max_load))};
  }
  static std::string format_value(const CrossTraffic& traffic) {
    if (traffic.model == CrossTraffic::Model::poisson) return to_text(traffic.load);
    return traffic.model == CrossTraffic::Model::bulk ? "bulk" : "none";
  }
};

struct TraceFile {
  static RecordedLink parse_text(Text text) { return {.label = is_none_text(text) ? "" : std::string{text}}; }
  static std::string format_value(const RecordedLink& link) { return link.label.empty() ? "none" : link.label; }
  static bool is_file_name(Text text) { return !is_none_text(text); }
};

struct ResponseSize {
  static constexpr bool takes_range = true;
  static constexpr Text unit_suffix = "_bytes";
  static std::int64_t parse_text(Text text) {
    const std::int64_t bytes = is_none_text(text) ? 0 : parse_size(text);
    if (bytes > 10 << 20) throw InputError{std::format("{} is over the limit of 10MiB", quote_text(text))};
    return bytes;
  }
  static std::string format_value(std::int64_t bytes) { return bytes == 0 ? "none" : format_size(bytes); }
  static Field to_field(std::int64_t bytes) { return bytes; }
};

struct QueueSize {
  static constexpr bool takes_range = true;
  static constexpr Text unit_suffix = "_bytes";
  static std::int64_t parse_text(Text text) {
    const std::int64_t bytes = parse_size(text);
    if (std::isdigit(static_cast<unsigned char>(text.back()))) {
      throw InputError{std::format("{0} needs a unit: {0}B, or {1} for that many packets?", bytes,
                                   format_size(std::min<std::int64_t>(bytes, 1'000'000) * 1500))};
    }
    if (bytes > 1'000'000'000) throw InputError{std::format("{} is over the limit of 1000MB", quote_text(text))};
    return bytes;
  }
  static std::string format_value(std::int64_t bytes) { return format_size(bytes); }
  static Field to_field(std::int64_t bytes) { return bytes; }
};

struct Switch {
  static bool parse_text(Text text) { return parse_switch(text); }
  static std::string format_value(bool on) { return on ? "on" : "off"; }
  static Field to_field(bool on) { return std::int64_t{on}; }
};

struct Ip {
  static IpVersion parse_text(Text text) {
    constexpr std::array<Text, 6> names{"4", "6", "v4", "v6", "ipv4", "ipv6"};
    return parse_choice("IP version", text, names) % 2 == 0 ? IpVersion::v4 : IpVersion::v6;
  }
  static std::string format_value(IpVersion ip) { return std::to_string(static_cast<int>(ip)); }
  static Field to_field(IpVersion ip) { return static_cast<std::int64_t>(ip); }
};

/// `Kind`, or `absent`.
template <class Kind, const Text& absent>
struct Optional : Kind {
  using Value = std::optional<decltype(Kind::parse_text(""))>;
  static Value parse_text(Text text) {
    return is_none_text(text) || normalize_name(text) == absent ? Value{} : Kind::parse_text(text);
  }
  static std::string format_value(const Value& value) {
    return value ? Kind::format_value(*value) : std::string{absent};
  }
  static Field to_field(const Value& value) { return value ? Kind::to_field(*value) : Field{}; }
};
inline constexpr Text none = "none";
inline constexpr Text unlimited = "unlimited";

/// `names` are in the order of the enumerators.
template <class Enum, const auto& names>
struct Choice {
  static Enum parse_text(Text text) { return static_cast<Enum>(parse_choice("value", text, names)); }
  static std::string format_value(Enum value) { return std::string{names.at(static_cast<std::size_t>(value))}; }
};
inline constexpr std::array<Text, 4> modes{"full", "resume", "resume-psk", "early-data"};
inline constexpr std::array<Text, 4> milestones{"client", "server", "first-byte", "last-byte"};
inline constexpr std::array<Text, 3> middleboxes{"none", "drop", "reset"};
inline constexpr std::array<Text, 2> backoffs{"exponential", "linear"};

inline constexpr std::array<Text, 2> transports{"tcp", "quic"};
inline constexpr std::array<Text, 3> address_validations{"none", "token", "retry"};
inline constexpr std::array<Text, 2> certificate_profiles{"minimal", "web"};
inline constexpr std::array<Text, 3> merkle_certificates{"none", "landmark", "standalone"};
inline constexpr std::array<Text, 4> certificate_compressions{"none", "zlib", "brotli", "zstd"};
inline constexpr std::array<Text, 2> crypto_modes{"fresh", "replay"};
inline constexpr std::array<Text, 2> timer_starts{"connect", "hello"};

inline std::string format_or_none(const std::string& text) { return text.empty() ? "none" : text; }
inline std::string join_values(const std::vector<std::string>& names, Text separator) {
  return format_or_none(join_items(names, separator));
}

struct Hello {
  static constexpr bool takes_range = true;
  static HelloStyle parse_text(Text text) { return parse_hello(text); }
  static std::string format_value(const HelloStyle& hello) { return to_text(hello); }
  static Field to_field(const HelloStyle& hello) {
    return hello.offer == HelloStyle::Offer::format1_browser ? "browser" : to_text(hello);
  }
};

struct ServerName {
  static std::string parse_text(Text text) { return parse_server_name(text); }
  static std::string format_value(const std::string& name) { return format_or_none(name); }
};

struct Protocols {
  static std::vector<std::string> parse_text(Text text) { return parse_protocols(text); }
  static std::string format_value(const std::vector<std::string>& names) { return join_values(names, ":"); }
};

template <bool required>
struct Certificate {
  static std::string parse_text(Text text) { return !required && is_none_text(text) ? "" : parse_certificate(text); }
  static std::string format_value(const std::string& certificate) { return format_or_none(certificate); }
  static bool is_file_name(Text text) { return is_certificate_file(text); }
};

struct Rekey {
  static std::string parse_text(Text text) { return is_none_text(text) ? "" : parse_certificate_kind(text); }
  static std::string format_value(const std::string& kind) { return format_or_none(kind); }
};

struct Issuers {
  static std::vector<std::string> parse_text(Text text) { return parse_issuers(text); }
  static std::string format_value(const std::vector<std::string>& kinds) {
    return kinds.empty() ? "as cert" : join_items(kinds, ":");
  }
};

struct DatagramSize {
  static constexpr bool takes_range = true;
  static constexpr Text unit_suffix = "_bytes";
  static std::int64_t parse_text(Text text) {
    const std::int64_t bytes = parse_size(text);
    if (bytes >= 1200 && bytes <= 9188) return bytes;
    throw InputError{std::format("{} is not from 1200B, the minimum of QUIC, to 9188B", quote_text(text))};
  }
  static std::string format_value(std::int64_t bytes) { return std::format("{}B", bytes); }
  static Field to_field(std::int64_t bytes) { return bytes; }
};

/// `leaf` is stored as 0.
struct ChainLength : Integer<1, 8> {
  static std::int64_t parse_text(Text text) { return normalize_name(text) == "leaf" ? 0 : Integer::parse_text(text); }
  static std::string format_value(std::int64_t length) { return length == 0 ? "leaf" : Integer::format_value(length); }
};

struct Provider {
  static std::string parse_text(Text text) { return is_none_text(text) ? "" : std::string{text}; }
  static std::string format_value(const std::string& provider) { return format_or_none(provider); }
  static bool is_file_name(Text text) { return text.contains('/') || text.ends_with(".so"); }
};

struct CongestionControl {
  static std::string parse_text(Text text) {
    constexpr std::size_t max_length = 15;  // TCP_CA_NAME_MAX, less the terminator.
    std::string name = to_lower_case(text);
    const auto in_a_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    if (!name.empty() && name.size() <= max_length && std::ranges::all_of(name, in_a_name)) return name;
    throw InputError{std::format("{} is not the name of a congestion control, such as cubic or bbr", quote_text(text))};
  }
  static std::string format_value(const std::string& name) { return name; }
};

struct Processor {
  static bool is_file_name(Text text) {
    return text.empty() || text.find_first_not_of("0123456789.-xX× ") != Text::npos;
  }
  static CpuModel parse_text(Text text) {
    if (is_none_text(text)) return {};
    if (is_file_name(text)) return {.profile = std::string{text}};
    const double factor = parse_number(text, text.ends_with("×") ? "×" : "x");
    if (factor >= 1 && factor <= 10'000) return {.factor = factor};
    throw InputError{std::format("{} is not a slow-down from 1x to 10000x", quote_text(text))};
  }
  static std::string format_value(const CpuModel& cpu) {
    return cpu.profile.empty() ? format_decimal(cpu.factor) + "x" : cpu.profile;
  }
};

}  // namespace pqshake::value_kinds
