#include "protocol/tls_message.h"

#include <algorithm>

#include "base/cursor.h"

namespace pqshake::protocol {
namespace {

using enum MessageItem::Kind;

// RFC 8446, section 4.1.3: SHA-256 of "HelloRetryRequest".
constexpr std::array<std::uint8_t, 32> retry_random{0xcf, 0x21, 0xad, 0x74, 0xe5, 0x9a, 0x61, 0x11, 0xbe, 0x1d, 0x8c,
                                                    0x02, 0x1e, 0x65, 0xb8, 0x91, 0xc2, 0xa2, 0x11, 0x16, 0x7a, 0xbb,
                                                    0x8c, 0x5e, 0x07, 0x9e, 0x09, 0xe2, 0xc8, 0xa8, 0x33, 0x9c};

// Real messages have a few dozen. Past this, the rest of a list is one unread part.
constexpr std::size_t max_list_items = 256;

// X.690, section 8.1: a tag, then a length in its short or long form.
MessageCursor read_der_element(MessageCursor& in) {
  in.read_bytes(1);
  const std::uint32_t length = in.read_number(1);
  return length < 0x80 ? in.read_bytes(length) : in.read_prefixed(length & 0x7fU);
}

MessageCursor read_der_bit_string(MessageCursor& in) {
  MessageCursor bits = read_der_element(in);
  bits.read_bytes(1);  // The count of unused bits.
  return bits;
}

class MessageParser {
 public:
  MessageParser(ByteView captured, bool encrypted) : in_{captured, {0, message_header_bytes}, fault_} {
    message_.type = MessageType{static_cast<std::uint8_t>(in_.read_number(1))};
    message_.bytes = message_header_bytes + in_.read_number(3);
    message_.range = {0, message_.bytes};
    message_.encrypted = encrypted;
    message_.whole = captured.size() >= message_.bytes;
    in_ = MessageCursor{captured, {message_header_bytes, message_.bytes}, fault_};
  }

  Message parse_all_fields() && {
    message_.parts.reserve(8);
    end_part("message header");
    parse_body();
    if (parts_end_ < message_.bytes) message_.parts.push_back({"unread", 0, message_.bytes - parts_end_});
    message_.malformed = fault_ == MessageCursor::Fault::malformed;
    // TLS 1.3 hellos state 1.2 in their fixed field, so only the extensions tell the two apart.
    if (fault_ == MessageCursor::Fault::not_captured && get_fields().version == tls12 && !has_version_extension_) {
      get_fields().version = 0;
    }
    return std::move(message_);
  }

 private:
  void parse_body() {
    switch (message_.type) {
      case MessageType::client_hello:
        return parse_client_hello();
      case MessageType::server_hello:
        return parse_server_hello();
      case MessageType::encrypted_extensions:
        return parse_extensions();
      case MessageType::certificate:
        return parse_certificates();
      case MessageType::compressed_certificate:
        return parse_compressed_certificate();
      case MessageType::certificate_verify:
        return parse_signature();
      case MessageType::server_key_exchange:
        return parse_server_key_exchange();
      default:
        return skip_remaining("body");
    }
  }

  // RFC 8446, section 4.1.2.
  void parse_client_hello() {
    parse_version_and_random();
    in_.read_prefixed(1);
    end_part("session id");
    in_.read_prefixed(2);
    end_part("cipher suites");
    in_.read_prefixed(1);
    end_part("compression");
    parse_extensions();
  }

  // RFC 8446, section 4.1.3.
  void parse_server_hello() {
    parse_version_and_random();
    get_fields().retry = get_fields().random == retry_random;
    if (is_tls13(get_fields().version)) return;  // A draft before the 22nd, laid out otherwise.
    in_.read_prefixed(1);
    end_part("session id");
    get_fields().cipher_suite = in_.read_u16();
    in_.read_bytes(1);
    end_part("cipher suite, compression");
    parse_extensions();
  }

  void parse_version_and_random() {
    get_fields().version = in_.read_u16();
    std::ranges::copy(in_.read_bytes(get_fields().random.size()).get_captured(), get_fields().random.begin());
    end_part("version, random");
  }

  void parse_extensions() {
    if (!in_.has_remaining()) return;  // Optional before TLS 1.3.
    MessageCursor list = in_.read_prefixed(2);
    end_part({"length of extensions"}, list.get_remaining().begin);
    while (list.has_remaining() && message_.parts.size() < max_list_items) {
      const std::uint16_t type = list.read_u16();
      const MessageCursor data = list.read_prefixed(2);
      end_part({.extension = type}, data.get_remaining().end);
      if (data.is_valid()) parse_extension(Extension{type}, data);
    }
  }

  void parse_extension(Extension type, MessageCursor data) {
    switch (type) {
      case Extension::server_name:
        return parse_server_name(data);
      case Extension::supported_groups:
        for (MessageCursor list = data.read_prefixed(2); list.has_remaining();) {
          const GroupId group{list.read_u16()};
          if (list.is_valid()) get_fields().offered_groups.push_back(group);
        }
        return;
      case Extension::signature_algorithms:
        for (MessageCursor list = data.read_prefixed(2); list.has_remaining();) {
          const std::uint16_t scheme = list.read_u16();
          if (list.is_valid()) get_fields().offered_signature_schemes.push_back(scheme);
        }
        return;
      case Extension::encrypted_client_hello:
        get_fields().has_ech = true;
        return;
      case Extension::alpn:
        for (MessageCursor list = data.read_prefixed(2);
             list.has_remaining() && get_fields().alpn.size() < max_list_items;) {
          get_fields().alpn.push_back(list.read_prefixed(1).get_text());
        }
        return;
      case Extension::padding:
        return add_item(padding, data);
      case Extension::session_ticket:
        return add_item(ticket, data);
      case Extension::pre_shared_key:
        get_fields().pre_shared_key = true;
        if (is_client_hello()) add_item(ticket, data.read_prefixed(2).read_prefixed(2));
        return;
      case Extension::early_data:
        get_fields().early_data = true;
        return;
      case Extension::supported_versions:
        return parse_versions(data);
      case Extension::key_share:
        return parse_key_shares(data);
      default:
        return;
    }
  }

  // RFC 6066, section 3. The server's answer is empty.
  void parse_server_name(MessageCursor data) {
    if (!is_client_hello() || !data.has_remaining()) return;
    MessageCursor list = data.read_prefixed(2);
    list.read_bytes(1);
    const MessageCursor name = list.read_prefixed(2);
    if (name.is_valid()) get_fields().server_name = name.get_text();
    add_item(server_name, name);
  }

  void parse_versions(MessageCursor data) {
    for (MessageCursor list = is_client_hello() ? data.read_prefixed(1) : data; list.has_remaining();) {
      const std::uint16_t version = list.read_u16();
      if (!is_grease(version)) get_fields().version = std::max(get_fields().version, version);
    }
    has_version_extension_ = data.is_valid();
  }

  // RFC 8446, section 4.2.8.
  void parse_key_shares(MessageCursor data) {
    for (MessageCursor list = is_client_hello() ? data.read_prefixed(2) : data; list.has_remaining();) {
      const GroupId group{list.read_u16()};
      if (!is_client_hello() && list.is_valid()) get_fields().chosen_group = group;
      if (list.has_remaining()) add_item(key_share, list.read_prefixed(2), group);
    }
  }

  // RFC 8446, section 4.4.2. Before TLS 1.3 it is sent in the clear, without context or extensions.
  void parse_certificates() {
    if (message_.encrypted) in_.read_prefixed(1);
    MessageCursor list = in_.read_prefixed(3);
    end_part({"length of chain"}, list.get_remaining().begin);
    while (list.has_remaining() && message_.parts.size() < max_list_items) {
      parse_x509(list.read_prefixed(3));
      MessageCursor extensions = message_.encrypted ? list.read_prefixed(2) : list.read_bytes(0);
      end_part({"certificate"}, extensions.get_remaining().begin);
      parse_entry_extensions(extensions);
    }
  }

  // RFC 8446, section 4.4.2.1, and RFC 6962, section 3.3.
  void parse_entry_extensions(MessageCursor& extensions) {
    while (extensions.has_remaining() && message_.parts.size() < max_list_items) {
      const std::uint16_t type = extensions.read_u16();
      MessageCursor data = extensions.read_prefixed(2);
      end_part({.extension = type}, data.get_remaining().end);
      if (Extension{type} == Extension::signed_certificate_timestamp) add_item(sct_list, data);
      if (Extension{type} != Extension::status_request || !data.has_remaining()) continue;
      data.read_bytes(1);
      add_item(ocsp_response, data.read_prefixed(3));
    }
  }

  // RFC 8879, section 4.
  void parse_compressed_certificate() {
    get_fields().compression_algorithm = in_.read_u16();
    const std::uint32_t body_bytes = in_.read_number(3);
    if (in_.is_valid()) get_fields().uncompressed_bytes = message_header_bytes + body_bytes;
    const MessageCursor compressed = in_.read_prefixed(3);
    end_part({"algorithm, lengths"}, compressed.get_remaining().begin);
    end_part("compressed chain");
  }

  // RFC 6962, section 3.3. `fields` are those after the public key, of which the extensions are the last.
  void parse_embedded_scts(MessageCursor fields) {
    constexpr std::array<std::uint8_t, 10> sct_list_oid{0x2b, 0x06, 0x01, 0x04, 0x01, 0xd6, 0x79, 0x02, 0x04, 0x02};
    MessageCursor::Fault fault{};
    fields = fields.with_fault(fault);
    MessageCursor last_field = fields;
    while (fields.has_remaining()) last_field = read_der_element(fields);
    for (MessageCursor extensions = read_der_element(last_field); extensions.has_remaining();) {
      MessageCursor extension = read_der_element(extensions);
      if (std::ranges::equal(read_der_element(extension).get_captured(), sct_list_oid))
        add_item(sct_list, read_der_element(extension));
    }
  }

  // RFC 5280, section 4.1. An entry that is not X.509 is no fault of the message.
  void parse_x509(const MessageCursor& entry) {
    MessageCursor::Fault fault{};
    MessageCursor der = entry.with_fault(fault);
    MessageCursor certificate = read_der_element(der);
    MessageCursor signed_part = read_der_element(certificate);
    constexpr std::uint8_t version_tag = 0xa0;
    const bool has_version = !signed_part.get_captured().empty() && signed_part.get_captured().front() == version_tag;
    for (int before_key = has_version ? 6 : 5; before_key > 0; --before_key) read_der_element(signed_part);
    MessageCursor key_info = read_der_element(signed_part);
    read_der_element(key_info);
    add_item(public_key, read_der_bit_string(key_info));
    if (signed_part.has_remaining()) parse_embedded_scts(signed_part);
    read_der_element(certificate);
    add_item(signature, read_der_bit_string(certificate));
  }

  // RFC 8446, section 4.4.3. Versions before TLS 1.2 name no scheme.
  void parse_signature() {
    MessageCursor ahead = in_;
    if (ahead.read_u16() != ahead.get_remaining().get_size()) get_fields().signature_scheme = in_.read_u16();
    add_item(signature, in_.read_prefixed(2));
    end_part("scheme, signature");
  }

  // RFC 8422, section 5.4. Key exchanges other than ECDHE stay unread.
  void parse_server_key_exchange() {
    constexpr std::uint32_t named_curve = 3;
    MessageCursor::Fault fault{};
    MessageCursor ahead = in_.with_fault(fault);
    const bool named = ahead.read_number(1) == named_curve;
    const GroupId group{ahead.read_u16()};
    if (!named || get_group_name(group).starts_with("0x")) return skip_remaining("body");
    get_fields().chosen_group = group;
    in_.read_bytes(3);
    add_item(key_share, in_.read_prefixed(1), group);
    end_part("group, key share");
    if (in_.has_remaining()) parse_signature();
  }

  void skip_remaining(std::string_view field) {
    in_.read_bytes(in_.get_remaining().get_size());
    end_part(field);
  }

  void end_part(std::string_view field) { end_part({field}, in_.get_remaining().begin); }

  /// The part is all that lies between the one before it and `end`, so that no byte goes uncounted.
  void end_part(MessagePart part, std::size_t end) {
    if (!in_.is_valid() || end == parts_end_) return;
    part.bytes = end - std::exchange(parts_end_, end);
    message_.parts.push_back(part);
  }

  void add_item(MessageItem::Kind kind, const MessageCursor& bytes, GroupId group = {}) {
    if (!bytes.is_valid() || (!bytes.has_remaining() && kind != key_share) ||
        message_.material.size() >= max_list_items)
      return;
    message_.material.push_back({kind, bytes.get_remaining().get_size(), bytes.get_remaining(), group});
  }

  [[nodiscard]] bool is_client_hello() const { return message_.type == MessageType::client_hello; }
  MessageFields& get_fields() { return message_.facts; }

  MessageCursor::Fault fault_{};
  MessageCursor in_;
  Message message_;
  std::size_t parts_end_ = 0;
  bool has_version_extension_ = false;
};

}  // namespace

const MessageItem* Message::find_item(MessageItem::Kind kind) const {
  const auto found = std::ranges::find(material, kind, &MessageItem::kind);
  return found == material.end() ? nullptr : &*found;
}

bool Message::has_key_share(GroupId group) const {
  return std::ranges::any_of(material,
                             [&](const MessageItem& item) { return item.kind == key_share && item.group == group; });
}

std::size_t Message::count_key_share_bytes() const {
  std::size_t total = 0;
  for (const MessageItem& item : material) total += item.kind == key_share ? item.bytes : 0;
  return total;
}

Message parse_message(ByteView captured, bool encrypted) {
  return MessageParser{captured, encrypted}.parse_all_fields();
}

}  // namespace pqshake::protocol
