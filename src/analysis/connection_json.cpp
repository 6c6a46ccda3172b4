#include "analysis/connection_json.h"

#include <cmath>
#include <concepts>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>
#include <vector>

#include "analysis/json_stream_writer.h"
#include "capture/ledger.h"
#include "capture/names.h"
#include "protocol/address_text.h"

namespace pqshake::analysis {
namespace {

/// Builds a `Json` through the interface of `JsonStreamWriter`.
class JsonTreeBuilder {
 public:
  void begin_object() { containers_.push_back(&insert_value(Json::object())); }
  void end_object() { containers_.pop_back(); }
  void begin_array() { containers_.push_back(&insert_value(Json::array())); }
  void end_array() { containers_.pop_back(); }
  void write_key(std::string_view key) { key_ = key; }
  void write_null() { insert_value(nullptr); }
  void write_boolean(bool value) { insert_value(value); }
  /// A whole number has no fraction, as in the stream.
  void write_number(double value) {
    insert_value(value == std::trunc(value) ? Json(std::llround(value)) : Json(value));
  }
  void write_integer(std::integral auto value) { insert_value(value); }
  void write_string(std::string_view value) { insert_value(value); }

  [[nodiscard]] Json release_json() && { return std::move(root_); }

 private:
  Json& insert_value(Json value) {
    if (containers_.empty()) return root_ = std::move(value);
    Json& container = *containers_.back();
    return container.is_array() ? container.emplace_back(std::move(value)) : container[key_] = std::move(value);
  }

  Json root_;
  std::vector<Json*> containers_;  // Only the last one grows, so the others stay valid.
  std::string key_;
};

std::optional<std::string> format_known_version(std::uint16_t version) {
  return version == 0 ? std::nullopt : std::optional{capture::get_version_name(version)};
}

std::optional<std::uint16_t> omit_zero(std::uint16_t code) { return code == 0 ? std::nullopt : std::optional{code}; }

/// The one description of a connection's JSON, for either writer.
template <class Writer>
class ConnectionEncoder {
 public:
  explicit ConnectionEncoder(Writer& writer) : writer_{writer} {}

  void write_connection(const capture::CapturedHandshake& connection) {
    using enum capture::FlightKind;
    writer_.begin_object();
    write_field("client_address", format_address(connection.client.address));
    write_field("client_port", connection.client.port);
    write_field("server_address", format_address(connection.server.address));
    write_field("server_port", connection.server.port);
    write_field("first_frame", connection.first_frame);
    write_field("start_ms", connection.start);
    write_field("tcp_ms", connection.tcp_time);
    write_field("tls_ms", connection.get_tls_time());
    write_field("transport", connection.quic ? "quic" : "tcp");
    if (connection.quic) write_quic_details(*connection.quic);
    write_field("framing", connection.framing.empty() ? std::nullopt : std::optional{connection.framing});
    write_field("complete", connection.complete);
    write_field("verdict", get_verdict_name(connection));
    write_field("resumed", connection.is_resumed());
    write_field("post_quantum", connection.is_post_quantum());
    write_group(connection.get_group());
    write_hello("client_hello", connection, client_hello);
    write_hello("retry", connection, retry);
    write_hello("second_hello", connection, second_hello);
    write_hello("server_hello", connection, server);
    write_field("initial_window", connection.initial_window);
    write_objects("flights", connection.flights,
                  [&](const Flight& flight) { write_flight(flight, connection.initial_window); });
    write_objects("findings", connection.findings, [&](const capture::CaptureFinding& finding) {
      write_field("code", finding.code);
      write_field("problem", finding.severity == capture::CaptureFinding::Severity::problem);
      write_field("text", finding.text);
      write_field("side", finding.side ? std::optional{get_name(*finding.side)} : std::nullopt);
    });
    writer_.end_object();
  }

 private:
  using Flight = capture::Flight;
  using Material = protocol::MessageItem;
  using Message = protocol::Message;

  void write_quic_details(const capture::QuicDetails& details) {
    writer_.write_key("quic");
    writer_.begin_object();
    write_field("version", details.version == protocol::quic_version_2 ? 2 : 1);
    write_field("version_negotiation", details.follows_version_negotiation);
    write_field("retry", details.has_retry);
    write_field("token_bytes", details.token_bytes);
    write_field("zero_rtt_packets", details.zero_rtt_packet_count);
    writer_.end_object();
  }

  void write_group(std::optional<GroupId> group) {
    write_field("group_id", group);
    write_field("group", group ? std::optional{get_group_name(*group)} : std::nullopt);
  }

  void write_hello(std::string_view key, const capture::CapturedHandshake& connection, capture::FlightKind kind) {
    writer_.write_key(key);
    const Message* hello = connection.find_hello(kind);
    if (hello == nullptr) return writer_.write_null();
    const Flight& flight = *connection.find_flight(kind);
    writer_.begin_object();
    write_field("bytes", hello->bytes);
    write_field("segments", flight.count_carriers(flight.frames, *hello));
    flight.from == Side::client ? write_client_hello(flight, *hello) : write_server_hello(*hello);
    writer_.end_object();
  }

  void write_client_hello(const Flight& flight, const Message& hello) {
    const auto& facts = hello.facts;
    const auto name_segments = flight.find_server_name_segments();
    write_field("wire_segments", flight.count_carriers(flight.wire, hello));
    write_field("whole", hello.whole);
    write_field("version", format_known_version(facts.version));
    write_field("server_name", facts.server_name);
    write_field("server_name_segment", name_segments ? std::optional{name_segments->back()} : std::nullopt);
    write_field("server_name_split", name_segments && name_segments->front() != name_segments->back());
    write_field("alpn", facts.alpn);
    write_objects("groups", facts.offered_groups, [&](GroupId group) { write_group(group); });
    const auto is_key_share = [](const Material& material) { return material.kind == Material::Kind::key_share; };
    write_objects("shares", hello.material | std::views::filter(is_key_share), [&](const Material& share) {
      write_group(share.group);
      write_field("bytes", share.bytes);
    });
    write_objects("signature_schemes", facts.offered_signature_schemes, [&](std::uint16_t scheme) {
      write_field("scheme_id", scheme);
      write_field("scheme", capture::get_signature_scheme_name(scheme));
    });
    const Material* ticket = hello.find_item(Material::Kind::ticket);
    write_field("ticket_bytes", ticket ? std::optional{ticket->bytes} : std::nullopt);
    write_field("ech", facts.has_ech);
    write_field("pre_shared_key", facts.pre_shared_key);
    write_field("early_data", facts.early_data);
  }

  void write_server_hello(const Message& hello) {
    const Material* share = hello.find_item(Material::Kind::key_share);
    write_group(hello.facts.chosen_group);
    write_field("share_bytes", share ? std::optional{share->bytes} : std::nullopt);
    write_field("version", format_known_version(hello.facts.version));
    write_field("version_id", omit_zero(hello.facts.version));
    write_field("cipher_suite", omit_zero(hello.facts.cipher_suite));
    write_field("pre_shared_key", hello.facts.pre_shared_key);
  }

  void write_message(const Message& message) {
    write_field("name", capture::get_name(message));
    write_field("bytes", message.bytes);
    write_field("encrypted", message.encrypted);
    if (message.facts.uncompressed_bytes > 0) {
      write_field("compression", capture::get_compression_name(message.facts.compression_algorithm));
      write_field("uncompressed_bytes", message.facts.uncompressed_bytes);
    }
    write_objects("parts", message.parts, [&](const protocol::MessagePart& part) {
      write_field("name", capture::get_name(part));
      write_field("bytes", part.bytes);
      if (part.field.empty()) write_field("extension", part.extension);
    });
    write_objects("material", message.material, [&](const Material& material) {
      write_field("kind", capture::get_name(material.kind));
      write_field("bytes", material.bytes);
      if (material.kind == Material::Kind::key_share) write_group(material.group);
    });
  }

  void write_flight(const Flight& flight, int window) {
    write_field("name", get_name(flight.kind));
    write_field("from", get_name(flight.from));
    write_field("start_ms", flight.get_first_time());
    write_field("end_ms", flight.get_last_time());
    write_field("payload_bytes", flight.range.get_size());
    write_field("ip_bytes", flight.count_ip_bytes());
    write_field("segments", flight.frames.size());
    write_field("wire_segments", flight.wire.size());
    write_field("repeated_segments", flight.repeats.size());
    write_field("missing_bytes", flight.missing_bytes);
    write_field("segment_capacity", flight.capacity);
    write_field("mss_assumed", flight.capacity_assumed);
    write_field("headroom", flight.get_headroom());
    write_field("window_room_segments", flight.count_spare_window_segments(window));
    write_field("window_room_bytes", flight.count_spare_window_bytes(window));
    if (flight.quic && flight.kind == capture::FlightKind::server) {
      const auto& budget = flight.quic->amplification;
      write_field("amplification_limit_bytes", budget ? std::optional{budget->limit_bytes} : std::nullopt);
      write_field("amplification_room_bytes", budget ? std::optional{budget->count_spare_bytes()} : std::nullopt);
    }
    if (flight.waits) {
      write_field("extra_round_trips", flight.waits);
      write_field("writes", flight.writes);
    }
    write_objects("messages", flight.messages, [&](const Message& message) { write_message(message); });
    write_objects("records", flight.records, [&](const capture::Record& record) {
      write_field("type", get_name(record.type));
      write_field("bytes", record.range.get_size());
      write_field("content_bytes", record.content_bytes);
      write_field("encrypted", record.protection != capture::Record::Protection::none);
    });
    write_objects("packets", flight.frames, [&](const capture::CapturedSegment& frame) {
      write_field("frame", frame.frame);
      write_field("payload_bytes", frame.range.get_size());
      write_field("ip_bytes", frame.get_ip_bytes());
      if (!flight.quic) return;
      write_objects("quic_packets", flight.quic->get_packets(frame.range),
                    [&](const capture::CapturedQuicPacket& packet) {
                      write_field("type", get_name(packet.type));
                      write_field("number", packet.number);
                      write_field("bytes", packet.bytes);
                    });
    });
    const capture::ByteBreakdown ledger = compute_byte_breakdown(flight);
    writer_.write_key("ledger");
    writer_.begin_object();
    for (const auto& entry : ledger.payload) write_field(entry.key, entry.bytes);
    for (const auto& entry : ledger.packets) write_field(entry.key, entry.bytes);
    writer_.end_object();
  }

  void write_objects(std::string_view key, auto&& items, const auto& write_fields) {
    writer_.write_key(key);
    writer_.begin_array();
    for (const auto& item : items) {
      writer_.begin_object();
      write_fields(item);
      writer_.end_object();
    }
    writer_.end_array();
  }

  void write_field(std::string_view key, const auto& value) {
    writer_.write_key(key);
    write_value(value);
  }

  template <class T>
  void write_value(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      value.has_value() ? write_value(*value) : writer_.write_null();
    } else if constexpr (std::same_as<T, bool>) {
      writer_.write_boolean(value);
    } else if constexpr (std::integral<T>) {
      writer_.write_integer(value);
    } else if constexpr (std::same_as<T, GroupId>) {
      writer_.write_integer(std::to_underlying(value));
    } else if constexpr (std::same_as<T, Duration>) {
      writer_.write_number(to_ms(value));
    } else if constexpr (std::convertible_to<const T&, std::string_view>) {
      writer_.write_string(value);
    } else {
      writer_.begin_array();
      for (const auto& item : value) write_value(item);
      writer_.end_array();
    }
  }

  Writer& writer_;
};

}  // namespace

Json encode_connection(const capture::CapturedHandshake& connection) {
  JsonTreeBuilder builder;
  ConnectionEncoder{builder}.write_connection(connection);
  return std::move(builder).release_json();
}

std::string serialize_connection(const capture::CapturedHandshake& connection) {
  JsonStreamWriter writer;
  ConnectionEncoder{writer}.write_connection(connection);
  return std::move(writer).release_text();
}

}  // namespace pqshake::analysis
