#include "capture/names.h"

#include <algorithm>
#include <array>
#include <format>
#include <span>
#include <utility>

namespace pqshake::capture {
namespace {

struct Name {
  std::uint16_t code;
  std::string_view text;
};

// clang-format off
constexpr auto messages = std::to_array<Name>({
    {0, "HelloRequest"}, {1, "ClientHello"}, {2, "ServerHello"}, {4, "NewSessionTicket"}, {5, "EndOfEarlyData"},
    {8, "EncryptedExtensions"}, {11, "Certificate"}, {12, "ServerKeyExchange"}, {13, "CertificateRequest"},
    {14, "ServerHelloDone"}, {15, "CertificateVerify"}, {16, "ClientKeyExchange"}, {20, "Finished"},
    {22, "CertificateStatus"}, {24, "KeyUpdate"}, {25, "CompressedCertificate"}});

constexpr auto extensions = std::to_array<Name>({
    {0, "server_name"}, {1, "max_fragment_length"}, {2, "client_certificate_url"}, {3, "trusted_ca_keys"},
    {4, "truncated_hmac"}, {5, "status_request"}, {6, "user_mapping"}, {7, "client_authz"}, {8, "server_authz"},
    {9, "cert_type"}, {10, "supported_groups"}, {11, "ec_point_formats"}, {12, "srp"}, {13, "signature_algorithms"},
    {14, "use_srtp"}, {15, "heartbeat"}, {16, "alpn"}, {17, "status_request_v2"},
    {18, "signed_certificate_timestamp"}, {19, "client_certificate_type"}, {20, "server_certificate_type"},
    {21, "padding"}, {22, "encrypt_then_mac"}, {23, "extended_master_secret"}, {24, "token_binding"},
    {25, "cached_info"}, {27, "compress_certificate"}, {28, "record_size_limit"}, {33, "tls_cert_with_extern_psk"},
    {34, "delegated_credential"}, {35, "session_ticket"}, {41, "pre_shared_key"}, {42, "early_data"},
    {43, "supported_versions"}, {44, "cookie"}, {45, "psk_key_exchange_modes"}, {47, "certificate_authorities"},
    {48, "oid_filters"}, {49, "post_handshake_auth"}, {50, "signature_algorithms_cert"}, {51, "key_share"},
    {52, "transparency_info"}, {54, "connection_id"}, {57, "quic_transport_parameters"}, {58, "ticket_request"},
    {59, "dnssec_chain"}, {0x3374, "next_protocol_negotiation"}, {0x4469, "application_settings"},
    {0x44cd, "application_settings"}, {0xfe0d, "encrypted_client_hello"}, {0xff01, "renegotiation_info"}});

constexpr auto alerts = std::to_array<Name>({
    {0, "close_notify"}, {10, "unexpected_message"}, {20, "bad_record_mac"}, {21, "decryption_failed"},
    {22, "record_overflow"}, {30, "decompression_failure"}, {40, "handshake_failure"}, {41, "no_certificate"},
    {42, "bad_certificate"}, {43, "unsupported_certificate"}, {44, "certificate_revoked"},
    {45, "certificate_expired"}, {46, "certificate_unknown"}, {47, "illegal_parameter"}, {48, "unknown_ca"},
    {49, "access_denied"}, {50, "decode_error"}, {51, "decrypt_error"}, {52, "too_many_cids_requested"},
    {60, "export_restriction"}, {70, "protocol_version"}, {71, "insufficient_security"}, {80, "internal_error"},
    {86, "inappropriate_fallback"}, {90, "user_canceled"}, {100, "no_renegotiation"}, {109, "missing_extension"},
    {110, "unsupported_extension"}, {111, "certificate_unobtainable"}, {112, "unrecognized_name"},
    {113, "bad_certificate_status_response"}, {114, "bad_certificate_hash_value"}, {115, "unknown_psk_identity"},
    {116, "certificate_required"}, {117, "general_error"}, {120, "no_application_protocol"}, {121, "ech_required"}});

constexpr auto signature_schemes = std::to_array<Name>({
    {0x0201, "rsa_pkcs1_sha1"}, {0x0202, "dsa_sha1"}, {0x0203, "ecdsa_sha1"}, {0x0301, "rsa_pkcs1_sha224"},
    {0x0302, "dsa_sha224"}, {0x0303, "ecdsa_sha224"}, {0x0401, "rsa_pkcs1_sha256"}, {0x0402, "dsa_sha256"},
    {0x0403, "ecdsa_secp256r1_sha256"}, {0x0420, "rsa_pkcs1_sha256_legacy"}, {0x0501, "rsa_pkcs1_sha384"},
    {0x0502, "dsa_sha384"}, {0x0503, "ecdsa_secp384r1_sha384"}, {0x0520, "rsa_pkcs1_sha384_legacy"},
    {0x0601, "rsa_pkcs1_sha512"}, {0x0602, "dsa_sha512"}, {0x0603, "ecdsa_secp521r1_sha512"},
    {0x0620, "rsa_pkcs1_sha512_legacy"}, {0x0704, "eccsi_sha256"}, {0x0705, "iso_ibs1"}, {0x0706, "iso_ibs2"},
    {0x0707, "iso_chinese_ibs"}, {0x0708, "sm2sig_sm3"}, {0x0709, "gostr34102012_256a"},
    {0x070a, "gostr34102012_256b"}, {0x070b, "gostr34102012_256c"}, {0x070c, "gostr34102012_256d"},
    {0x070d, "gostr34102012_512a"}, {0x070e, "gostr34102012_512b"}, {0x070f, "gostr34102012_512c"},
    {0x0804, "rsa_pss_rsae_sha256"}, {0x0805, "rsa_pss_rsae_sha384"}, {0x0806, "rsa_pss_rsae_sha512"},
    {0x0807, "ed25519"}, {0x0808, "ed448"}, {0x0809, "rsa_pss_pss_sha256"}, {0x080a, "rsa_pss_pss_sha384"},
    {0x080b, "rsa_pss_pss_sha512"}, {0x081a, "ecdsa_brainpoolP256r1tls13_sha256"},
    {0x081b, "ecdsa_brainpoolP384r1tls13_sha384"}, {0x081c, "ecdsa_brainpoolP512r1tls13_sha512"}, {0x0904, "mldsa44"},
    {0x0905, "mldsa65"}, {0x0906, "mldsa87"}, {0x0911, "slhdsa_sha2_128s"}, {0x0912, "slhdsa_sha2_128f"},
    {0x0913, "slhdsa_sha2_192s"}, {0x0914, "slhdsa_sha2_192f"}, {0x0915, "slhdsa_sha2_256s"},
    {0x0916, "slhdsa_sha2_256f"}, {0x0917, "slhdsa_shake_128s"}, {0x0918, "slhdsa_shake_128f"},
    {0x0919, "slhdsa_shake_192s"}, {0x091a, "slhdsa_shake_192f"}, {0x091b, "slhdsa_shake_256s"},
    {0x091c, "slhdsa_shake_256f"}, {0xfef0, "synthetic (modelled)"}});

constexpr std::array quic_errors{
    "NO_ERROR", "INTERNAL_ERROR", "CONNECTION_REFUSED", "FLOW_CONTROL_ERROR", "STREAM_LIMIT_ERROR",
    "STREAM_STATE_ERROR", "FINAL_SIZE_ERROR", "FRAME_ENCODING_ERROR", "TRANSPORT_PARAMETER_ERROR",
    "CONNECTION_ID_LIMIT_ERROR", "PROTOCOL_VIOLATION", "INVALID_TOKEN", "APPLICATION_ERROR", "CRYPTO_BUFFER_EXCEEDED",
    "KEY_UPDATE_ERROR", "AEAD_LIMIT_REACHED", "NO_VIABLE_PATH", "VERSION_NEGOTIATION_ERROR"};

constexpr auto versions = std::to_array<Name>({
    {0x0300, "SSL 3.0"}, {0x0301, "TLS 1.0"}, {0x0302, "TLS 1.1"}, {0x0303, "TLS 1.2"}, {0x0304, "TLS 1.3"}});
// clang-format on

std::string look_up_name(std::span<const Name> names, std::uint16_t code, std::string_view kind) {
  const auto found = std::ranges::find(names, code, &Name::code);
  return found == names.end() ? std::format("{} {}", kind, code) : std::string{found->text};
}

}  // namespace

std::string get_name(const Message& message) {
  return message.facts.retry ? "HelloRetryRequest"
                             : look_up_name(messages, std::to_underlying(message.type), "message");
}

std::string get_name(const MessagePart& part) {
  if (!part.field.empty()) return std::string{part.field};
  return is_grease(part.extension) ? "GREASE" : look_up_name(extensions, part.extension, "extension");
}

std::string get_version_name(std::uint16_t version) {
  if (version == 0) return "version unknown";
  if (version >> 8U == 0x7f) return std::format("TLS 1.3 draft {}", version & 0xffU);
  return look_up_name(versions, version, "version");
}

std::string get_alert_name(std::uint8_t description) { return look_up_name(alerts, description, "number"); }

std::string get_signature_scheme_name(std::uint16_t scheme) {
  if (is_grease(scheme)) return "GREASE";
  const auto* found = std::ranges::find(signature_schemes, scheme, &Name::code);
  return found == signature_schemes.end() ? std::format("0x{:04x}", scheme) : std::string{found->text};
}

std::string get_compression_name(std::uint16_t algorithm) {
  return look_up_name(std::to_array<Name>({{1, "zlib"}, {2, "brotli"}, {3, "zstd"}}), algorithm, "algorithm");
}

std::string get_quic_error_name(std::uint64_t code) {
  return code < quic_errors.size() ? quic_errors.at(code) : std::format("error 0x{:x}", code);
}

std::string get_quic_version_name(std::uint32_t version) {
  if (version == protocol::quic_version_1) return "version 1";
  return version == protocol::quic_version_2 ? "version 2" : std::format("version 0x{:08x}", version);
}

std::string_view get_unit_name(const Flight& flight) { return flight.quic ? "datagram" : "segment"; }

std::string_view get_verdict_name(const CapturedHandshake& connection) {
  return connection.complete ? "complete" : connection.has_problem() ? "failed" : "unknown";
}

std::string_view get_name(FlightKind kind) {
  constexpr std::array names{"client_hello",  "retry",         "second_hello", "server",
                             "client_finish", "server_finish", "alert"};
  return names.at(std::to_underlying(kind));
}

std::string_view get_title(FlightKind kind) {
  constexpr std::array titles{"ClientHello",   "HelloRetryRequest", "second ClientHello",
                              "server flight", "client finish",     "server finish",
                              "alert"};
  return titles.at(std::to_underlying(kind));
}

std::string_view get_name(ContentType type) {
  constexpr std::array names{"change_cipher_spec", "alert", "handshake", "application_data"};
  return names.at(std::to_underlying(type) - std::to_underlying(ContentType::change_cipher_spec));
}

std::string_view get_name(MessageItem::Kind kind) {
  constexpr std::array names{"key_share",   "public_key", "signature", "ticket",
                             "server_name", "padding",    "sct_list",  "ocsp_response"};
  return names.at(std::to_underlying(kind));
}

}  // namespace pqshake::capture
