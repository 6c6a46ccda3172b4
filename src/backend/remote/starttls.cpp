#include "backend/remote/starttls.h"

#include <algorithm>
#include <array>
#include <format>

#include "base/text.h"
#include "model/values.h"
#include "protocol/address_text.h"

namespace pqshake::remote {
namespace {

using namespace std::string_view_literals;
using Exchange = StartTls::Exchange;
using Reply = StartTls::Reply;

constexpr std::size_t max_reply_bytes = 16384;
constexpr std::size_t max_quoted_bytes = 200;

std::string remove_prefix(std::string& input, std::size_t size) {
  std::string prefix = input.substr(0, size);
  input.erase(0, size);
  return prefix;
}

/// Skips the lines for which `is_continuation` holds. The next line is positive if it starts with `status`.
std::optional<Reply> parse_line_reply(std::string& input, std::string_view status, auto is_continuation) {
  for (std::size_t end = 0; (end = input.find('\n')) != std::string::npos;) {
    std::string line = remove_prefix(input, end + 1);
    if (!is_continuation(line)) return Reply{to_lower_case(line).starts_with(status), std::move(line)};
  }
  return std::nullopt;
}

// RFC 3207.
template <int status>
std::optional<Reply> parse_smtp_reply(std::string& input) {
  return parse_line_reply(input, std::to_string(status),
                          [](std::string_view line) { return line.size() > 3 && line[3] == '-'; });
}

// RFC 9051, section 6.2.1.
std::optional<Reply> parse_imap_greeting(std::string& input) {
  return parse_line_reply(input, "* ok", [](std::string_view) { return false; });
}

std::optional<Reply> parse_imap_reply(std::string& input) {
  return parse_line_reply(input, "a ok", [](std::string_view line) { return line.starts_with("* "); });
}

// One byte, or an error message whose fields end in NUL.
std::optional<Reply> parse_postgres_reply(std::string& input) {
  if (input.empty()) return std::nullopt;
  std::string text = std::exchange(input, {});
  std::ranges::replace(text, '\0', ' ');
  return Reply{text == "S", text};
}

// MySQL's Protocol::HandshakeV10, or an ERR_Packet in its place.
std::optional<Reply> parse_mysql_greeting(std::string& input) {
  constexpr std::size_t header_bytes = 4;
  constexpr std::size_t capabilities_offset = 14;  // From the NUL that ends the version.
  constexpr std::uint8_t client_ssl_high_byte = 0x08;
  if (input.size() < header_bytes) return std::nullopt;
  const ByteView header = tls::to_bytes(input);
  const std::size_t size = header[0] | header[1] << 8U | header[2] << 16U;
  if (size > max_reply_bytes) return Reply{false, input};
  if (input.size() < header_bytes + size) return std::nullopt;
  const std::string payload = remove_prefix(input, header_bytes + size).substr(header_bytes);
  if (payload.size() > 3 && payload.front() == '\xff') return Reply{false, payload.substr(3)};
  const std::size_t version_end = payload.find('\0');
  if (!payload.starts_with('\x0a') || version_end == std::string::npos ||
      payload.size() < version_end + capabilities_offset + 2) {
    return Reply{false, payload};
  }
  return Reply{(tls::to_bytes(payload)[version_end + capabilities_offset + 1] & client_ssl_high_byte) != 0,
               payload.substr(1, version_end - 1) + ", without the capability CLIENT_SSL"};
}

/// The contents of the next BER element. Empty if it is truncated.
std::optional<ByteView> read_ber_element(ByteReader& reader) {
  const auto header = reader.read_bytes(2, "tag and length");
  if (!header) return std::nullopt;
  std::size_t size = header->back();
  if (size >= 0x80) {
    const auto digits = reader.read_bytes(size - 0x80, "length");
    if (!digits) return std::nullopt;
    size = 0;
    for (const std::uint8_t digit : *digits) size = size << 8U | digit;
  }
  const auto contents = reader.read_bytes(size, "contents");
  return contents ? std::optional{*contents} : std::nullopt;
}

// RFC 4511, section 4.14.2.
std::optional<Reply> parse_ldap_reply(std::string& input) {
  constexpr std::uint8_t extended_response_tag = 0x78;
  if (!input.empty() && input.front() != '\x30') return Reply{false, input};
  ByteReader stream{tls::to_bytes(input)};
  const auto contents = read_ber_element(stream);
  if (!contents) return std::nullopt;
  ByteReader message{*contents};
  if (!read_ber_element(message) || message.is_empty() || message.get_remaining().front() != extended_response_tag) {
    return Reply{false, input};
  }
  ByteReader response{read_ber_element(message).value_or(ByteView{})};
  const auto code = read_ber_element(response);
  if (!code || code->size() != 1 || !read_ber_element(response)) return Reply{false, input};
  const ByteView diagnostic = read_ber_element(response).value_or(ByteView{});
  Reply reply{code->front() == 0,
              std::format("result code {} {}", code->front(), std::string{diagnostic.begin(), diagnostic.end()})};
  input.clear();
  return reply;
}

// RFC 9110, section 9.3.6: any 2xx status opens the tunnel.
std::optional<Reply> parse_connect_reply(std::string& input) {
  const std::size_t line_end = input.find('\n');
  if (line_end == std::string::npos) return std::nullopt;
  const std::string status_line = input.substr(0, line_end);
  if (!status_line.starts_with("HTTP/") || !status_line.substr(status_line.find(' ') + 1).starts_with('2')) {
    return Reply{false, status_line};
  }
  const std::size_t headers_end = std::min(input.find("\n\r\n"), input.find("\n\n"));
  if (headers_end == std::string::npos) return std::nullopt;
  input.erase(0, input.find('\n', headers_end + 1) + 1);
  return Reply{true, status_line};
}

constexpr std::array smtp{Exchange{"", parse_smtp_reply<220>},
                          Exchange{"EHLO pqshake.invalid\r\n", parse_smtp_reply<250>},
                          Exchange{"STARTTLS\r\n", parse_smtp_reply<220>}};
constexpr std::array imap{Exchange{"", parse_imap_greeting}, Exchange{"a STARTTLS\r\n", parse_imap_reply}};
constexpr std::array postgres{Exchange{"\0\0\0\x08\x04\xd2\x16\x2f"sv, parse_postgres_reply}};

// Protocol::SSLRequest: the header; LONG_PASSWORD, PROTOCOL_41, SSL, SECURE_CONNECTION and PLUGIN_AUTH; a maximum
// packet size of 16 MiB; the character set utf8; and 23 zero bytes.
constexpr std::array<char, 36> mysql_ssl_request{"\x20\0\0\x01\x01\x8a\x08\0\0\0\0\x01\x21"};
constexpr std::array mysql{Exchange{"", parse_mysql_greeting}, Exchange{std::string_view{mysql_ssl_request}, nullptr}};
constexpr std::array ldap{
    Exchange{"\x30\x1d\x02\x01\x01\x77\x18\x80\x16"
             "1.3.6.1.4.1.1466.20037",
             parse_ldap_reply}};

constexpr std::array protocols{
    StartTls{"smtp", 25, smtp},     StartTls{"imap", 143, imap}, StartTls{"postgres", 5432, postgres, "postgresql"},
    StartTls{"mysql", 3306, mysql}, StartTls{"ldap", 389, ldap},
};

}  // namespace

const StartTls& parse_starttls(std::string_view name) {
  std::array<std::string_view, protocols.size()> names;
  std::ranges::transform(protocols, names.begin(), &StartTls::name);
  return protocols.at(parse_choice("STARTTLS protocol", name, names));
}

bool is_limit_announcement(std::string_view reply) {
  const std::string text = to_lower_case(reply.substr(0, max_quoted_bytes));
  return std::ranges::any_of(std::array{"too many", "connection limit", "rate limit", "maximum number of connections"},
                             [&](std::string_view phrase) { return text.contains(phrase); });
}

std::string format_proxy_header(const protocol::SocketAddress& source, const protocol::SocketAddress& destination) {
  return std::format("PROXY TCP{} {} {} {} {}\r\n", source.address.version == IpVersion::v4 ? 4 : 6,
                     protocol::format_address(source.address), protocol::format_address(destination.address),
                     source.port, destination.port);
}

Preamble::Preamble(const StartTls* protocol, std::string_view tunnel_target, std::string proxy_header)
    : has_tunnel_{!tunnel_target.empty()} {
  if (has_tunnel_) {
    steps_.push_back({std::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n\r\n", tunnel_target), parse_connect_reply,
                      "the proxy refused CONNECT"});
  }
  if (!proxy_header.empty()) steps_.push_back({.request = std::move(proxy_header)});
  if (!protocol) return;
  for (const auto& [request, parse_reply] : protocol->exchanges) {
    steps_.push_back({std::string{request}, parse_reply,
                      request.empty() ? std::format("the server's {} greeting is negative", protocol->name)
                                      : std::format("the server does not offer TLS over {}", protocol->name)});
  }
}

tls::Progress Preamble::process_input(ByteView input, tls::Observer& observer) {
  unread_.append(input.begin(), input.end());
  for (; step_index_ < steps_.size(); ++step_index_, is_request_sent_ = false) {
    const auto& [request, parse_reply, failure_prefix] = steps_[step_index_];
    if (!std::exchange(is_request_sent_, true) && !request.empty()) observer.on_write(tls::to_bytes(request));
    if (!parse_reply) continue;
    const std::optional<Reply> reply = parse_reply(unread_);
    if (reply && reply->is_positive) continue;
    if (!reply && unread_.size() <= max_reply_bytes) return tls::Progress::needs_input;
    is_limit_announced_ = reply && is_limit_announcement(reply->text);
    failure_ = reply ? std::format("{}: it said '{}'", failure_prefix,
                                   escape_control_characters(trim_whitespace(reply->text).substr(0, max_quoted_bytes)))
                     : std::format("{}: its reply exceeds {} bytes", failure_prefix, max_reply_bytes);
    return tls::Progress::failed;
  }
  return tls::Progress::done;
}

}  // namespace pqshake::remote
