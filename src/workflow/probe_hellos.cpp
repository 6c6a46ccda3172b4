#include "workflow/probe_hellos.h"

#include <algorithm>

#include "protocol/tls_record.h"
#include "tls/in_memory.h"

namespace pqshake::workflow {
namespace {

// The schemes that Chromium and Firefox have in common.
constexpr std::string_view browser_signature_schemes =
    "ecdsa_secp256r1_sha256:rsa_pss_rsae_sha256:rsa_pkcs1_sha256:ecdsa_secp384r1_sha384:rsa_pss_rsae_sha384:"
    "rsa_pkcs1_sha384:rsa_pss_rsae_sha512:rsa_pkcs1_sha512";

std::vector<std::string> select_default_alpn(const ProbeRequest& request, std::uint16_t port) {
  constexpr std::uint16_t dns_over_quic_port = 853;
  if (request.transport == Transport::quic) return {port == dns_over_quic_port ? "doq" : "h3"};
  if (request.starttls) {
    if (request.starttls->alpn.empty()) return {};
    return {std::string{request.starttls->alpn}};
  }
  if (port == remote::parse_starttls("postgres").port) return {"postgresql"};
  // Implicit TLS for SMTP, LDAP, DNS, FTP, IMAP, POP3, AMQP and MQTT, whose clients do not offer HTTP.
  if (std::ranges::contains(std::array{465, 636, 853, 990, 993, 995, 5671, 8883}, port)) return {};
  return {"h2", "http/1.1"};
}

remote::SendOptions get_shape_delivery(analysis::HelloShape shape) {
  constexpr int min_mss = 536;  // RFC 9293, section 3.7.1.
  using enum analysis::HelloShape;
  remote::SendOptions delivery{.defers_handshake_ack = true};
  if (shape == split || shape == split_with_pause) delivery.split_at = hello_split_offset;
  if (shape == split_with_pause) delivery.pause = std::chrono::milliseconds{200};
  if (shape == large_in_small_segments) delivery.mss = min_mss;
  if (shape == large || shape == large_post_quantum)
    delivery.datagram_bytes = get_datagram_bytes(analysis::DefaultClient::go);
  return delivery;
}

}  // namespace

HelloFactory::HelloFactory(const ProbeRequest& request, const Host& host)
    : request_{request},
      server_name_{request.server_name.value_or(host.get_server_name())},
      verified_name_{server_name_.empty() ? host.name : server_name_},
      default_alpn_{request.alpn.value_or(select_default_alpn(request, host.port))},
      alpn_{default_alpn_} {}

tls::Client HelloFactory::create_client(const HandshakeSpec& offer, tls::ClientOptions options) const {
  return create_client(offer, std::move(options), alpn_);
}

tls::Client HelloFactory::create_client(const HandshakeSpec& offer, tls::ClientOptions options,
                                        const std::vector<std::string>& alpn) const {
  HandshakeSpec spec = request_.base_spec;
  spec.shares = offer.shares;
  spec.also_offer = offer.also_offer;
  spec.hello = offer.hello;
  spec.sni = server_name_;
  spec.alpn = alpn;
  options.host = verified_name_;
  options.ca_file = request_.ca_file;
  return {spec, options};
}

tls::Client HelloFactory::create_default_client(analysis::DefaultClient client) const {
  HandshakeSpec offer{.shares = {analysis::default_hybrid_group}, .hello = {HelloStyle::Offer::openssl}};
  tls::ClientOptions options{.verification = tls::Verification::reported};
  if (client == analysis::DefaultClient::browser) {
    offer.hello.offer = HelloStyle::Offer::browser;
    options.group_list = "*X25519MLKEM768:*X25519:P-256:P-384";
    options.signature_schemes = browser_signature_schemes;
  } else if (client == analysis::DefaultClient::go) {  // As of Go 1.26.
    options.group_list = "*X25519MLKEM768:SecP256r1MLKEM768:SecP384r1MLKEM1024:*X25519:P-256:P-384:P-521";
    options.signature_schemes = std::string{browser_signature_schemes} + ":ed25519:ecdsa_secp521r1_sha512";
  }
  return create_client(offer, options, default_alpn_);
}

ConnectionSpec HelloFactory::create_default_spec(analysis::DefaultClient client) const {
  return {.client = create_default_client(client), .delivery = {.datagram_bytes = get_datagram_bytes(client)}};
}

tls::Client HelloFactory::create_client_without_alpn(HelloStyle style) const {
  return create_client({.shares = {analysis::default_hybrid_group}, .hello = style},
                       {.verification = tls::Verification::skipped}, {});
}

ConnectionSpec HelloFactory::create_shape(analysis::HelloShape shape, const ShapeGroups& groups,
                                          tls::Verification verification) const {
  HandshakeSpec offer{.shares = {groups.first_share}, .hello = {HelloStyle::Offer::openssl}};
  if (shape >= analysis::HelloShape::large) {
    // The size of a browser's post-quantum hello, whatever the shares.
    offer.hello.padded_to = tls::browser_overhead_bytes +
                            find_group(analysis::default_hybrid_group)->get_client_share_bytes() +
                            find_group("x25519")->get_client_share_bytes();
  }
  if (shape >= analysis::HelloShape::large_post_quantum) {
    offer.shares.insert(offer.shares.begin(), groups.post_quantum);
  } else if (groups.needs_retry) {
    offer.also_offer = {groups.post_quantum};
  }
  return {.client = create_client(offer, {.verification = verification}), .delivery = get_shape_delivery(shape)};
}

ConnectionSpec HelloFactory::create_group_query(std::span<const GroupId> groups) const {
  return {.query = protocol::build_hello_without_shares(server_name_, groups, alpn_),
          .delivery = get_shape_delivery(analysis::HelloShape::small)};
}

int measure_hello_bytes(const tls::Client& client, const tls::Ticket& ticket) {
  tls::Recorder recorder;
  client.create_session(ticket).process_input({}, recorder);
  return static_cast<int>(recorder.bytes.size());
}

}  // namespace pqshake::workflow
