#include "tls/client.h"

#include <algorithm>
#include <array>
#include <format>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "model/host.h"
#include "model/tls_constants.h"
#include "protocol/tls_record.h"
#include "tls/chain_description.h"
#include "tls/credential_file.h"
#include "tls/group_lists.h"
#include "tls/in_memory.h"
#include "tls/key_pair.h"
#include "tls/session_state.h"
#include "tls/synthetic_provider.h"
#include "tls/system_roots.h"
#include "tls/user_chain.h"

namespace pqshake::tls {

struct Client::Setup {
  const Library& library;
  HandshakeSpec spec;
  Owned<SSL_CTX> context;
  std::string request;                  // Empty: none.
  std::ptrdiff_t bare_hello_bytes = 0;  // Without padding and ticket. Known only if the hello is padded.
  std::ptrdiff_t key_material_bytes = 0;
  std::vector<SignedMessage> extra_signatures;
};

namespace {

// OpenSSL keeps the padding extension to itself, so a reserved type that servers must ignore (RFC 8701) stands in.
constexpr unsigned filler_extension = 0x1a1a;
constexpr std::ptrdiff_t extension_header_bytes = 4;
constexpr std::size_t max_server_name_length = 255;

class ClientState final : public Session::State {
 public:
  ClientState(std::shared_ptr<const Client::Setup> setup, Ticket ticket)
      : State{setup->library, setup->context.get()}, setup_{std::move(setup)}, ticket_{std::move(ticket)} {
    const HandshakeSpec& spec = setup_->spec;
    SSL_set_connect_state(ssl.get());
    require_success(spec.sni.empty() || SSL_set_tlsext_host_name(ssl.get(), spec.sni.c_str()) == 1,
                    "set the server name");
    if (!ticket_) return;
    require_success(SSL_set_session(ssl.get(), ticket_.get()) == 1, "use a ticket");
    sends_early_ = spec.mode == Mode::early_data && SSL_SESSION_get_max_early_data(ticket_.get()) > 0;
  }

  Progress advance_handshake() override {
    if (sends_early_ && sent.empty() && !write_application_data(to_bytes(setup_->request)))
      return Progress::needs_input;
    if (!handshake_done) {
      if (!continue_handshake(Milestone::client_done)) return Progress::needs_input;
      const bool asked = SSL_get_early_data_status(ssl.get()) == SSL_EARLY_DATA_ACCEPTED;
      if (setup_->spec.response_bytes > 0 && !asked) write_application_data(to_bytes(setup_->request));
    }
    read_response();
    return received_ >= setup_->spec.response_bytes ? Progress::done : Progress::needs_input;
  }

  /// How far the first hello falls short of the size asked for. A second one, after a retry, must repeat the same
  /// filler (RFC 8446, section 4.1.2).
  [[nodiscard]] std::ptrdiff_t count_missing_bytes() const {
    const auto padded_to = setup_->spec.hello.padded_to;
    std::ptrdiff_t size = setup_->bare_hello_bytes;
    if (ticket_) size += count_pre_shared_key_bytes();
    if (sends_early_) size += extension_header_bytes;
    if (padded_to) return *padded_to - size;
    // A browser's hello grows with its ticket, but its extensions have a 16-bit length.
    return std::min(browser_overhead_bytes + setup_->key_material_bytes - setup_->bare_hello_bytes,
                    std::numeric_limits<std::uint16_t>::max() - size);
  }

  [[nodiscard]] bool has_application_data() const { return received_ > 0; }

 private:
  // RFC 8446, section 4.2.11: one identity with its age, and one binder, each in a list.
  [[nodiscard]] std::ptrdiff_t count_pre_shared_key_bytes() const {
    const int binder = EVP_MD_get_size(SSL_CIPHER_get_handshake_digest(SSL_SESSION_get0_cipher(ticket_.get())));
    return extension_header_bytes + (2 + 2 + static_cast<std::ptrdiff_t>(get_ticket_bytes(ticket_)) + 4) +
           (2 + 1 + binder);
  }

  void read_response() {
    const std::int64_t expected = setup_->spec.response_bytes;
    std::array<std::uint8_t, record_payload_bytes> buffer;
    while (const auto count = std::ssize(read_application_data(buffer))) {
      const std::int64_t before = std::exchange(received_, received_ + count);
      if (before >= expected) continue;
      if (before == 0) observer->on_milestone(Milestone::first_byte);
      if (received_ >= expected) observer->on_milestone(Milestone::last_byte);
    }
  }

  std::shared_ptr<const Client::Setup> setup_;
  Ticket ticket_;
  bool sends_early_ = false;
  std::int64_t received_ = 0;
};

int add_filler(SSL* ssl, unsigned /*type*/, unsigned /*message*/, const unsigned char** bytes, std::size_t* size,
               X509* /*certificate*/, std::size_t /*depth*/, int* /*alert*/, void* /*argument*/) {
  static std::array<std::uint8_t, std::numeric_limits<std::uint16_t>::max()> zeros{};
  const auto& state = static_cast<const ClientState&>(Session::State::from_connection(ssl));
  const std::ptrdiff_t missing = state.count_missing_bytes() - state.extra_hello_bytes;
  if (missing < extension_header_bytes) return 0;
  *bytes = zeros.data();
  *size = static_cast<std::size_t>(missing - extension_header_bytes);
  return 1;
}

void pad_hellos(Client::Setup& setup, Session unpadded) {
  Recorder wire;
  unpadded.process_input({}, wire);
  const ByteView first_record = ByteView{wire.bytes}.subspan(std::min(wire.bytes.size(), record_header_bytes));
  const protocol::Message hello = protocol::parse_message(first_record, false);
  setup.bare_hello_bytes = static_cast<std::ptrdiff_t>(hello.bytes);
  setup.key_material_bytes = static_cast<std::ptrdiff_t>(hello.count_key_share_bytes());
  require_success(SSL_CTX_add_custom_ext(setup.context.get(), filler_extension, SSL_EXT_CLIENT_HELLO, add_filler,
                                         nullptr, nullptr, nullptr, nullptr) == 1,
                  "pad the hello");
}

void set_offer(SSL_CTX* context, const HandshakeSpec& spec) {
  if (spec.sni.size() > max_server_name_length) throw InputError{"sni can have 255 bytes at most"};
  if (spec.hello.offer == HelloStyle::Offer::tls13) SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  if (spec.mode == Mode::resume_psk) SSL_CTX_set_options(context, SSL_OP_ALLOW_NO_DHE_KEX);
  if (spec.ocsp_stapling) SSL_CTX_set_tlsext_status_type(context, TLSEXT_STATUSTYPE_ocsp);
  const ByteBuffer protocols = protocol::encode_alpn_list(spec.alpn);
  require_success(SSL_CTX_set_alpn_protos(context, protocols.data(), protocols.size()) == 0, "offer ALPN");
}

void set_trust(SSL_CTX* context, const Library& library, const ClientOptions& options) {
  if (options.verification == Verification::skipped) return;
  if (options.verification == Verification::required) SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM* checks = SSL_CTX_get0_param(context);
  if (options.server) {
    options.server->add_trust_anchor(context);
  } else if (options.ca_file.empty()) {
    trust_system_roots(context, library);
  } else {
    for (const Certificate& root : read_certificates(library, options.ca_file)) {
      require_success(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), root.get()) == 1, "trust a certificate");
    }
    X509_VERIFY_PARAM_set_flags(checks, X509_V_FLAG_PARTIAL_CHAIN);
  }
  const char* host = options.host.c_str();
  require_success(is_ip_address(options.host) ? X509_VERIFY_PARAM_set1_ip_asc(checks, host) == 1
                                              : X509_VERIFY_PARAM_set1_host(checks, host, 0) == 1,
                  "set the name to verify");
}

/// Does the work of a client that checks SCTs, a stapled OCSP response or cosignatures. OpenSSL checks none of those by
/// default, and SCTs only in classical algorithms.
int verify_chain_and_extra_signatures(X509_STORE_CTX* verification, void* argument) {
  const auto& setup = *static_cast<const Client::Setup*>(argument);
  return X509_verify_cert(verification) == 1 &&
         std::ranges::all_of(setup.extra_signatures,
                             [&](const SignedMessage& each) { return verify_signature(setup.library, each); });
}

void restrict_signature_schemes(SSL_CTX* context, const std::string& schemes) {
  // Without a separate list, the restriction would also apply to the client's own certificate.
  const std::string own_schemes = schemes + ":?ecdsa_secp521r1_sha512:?ed25519:?ed448:?mldsa44:?mldsa65:?mldsa87";
  require_success(SSL_CTX_set1_sigalgs_list(context, schemes.c_str()) == 1 &&
                      SSL_CTX_set1_client_sigalgs_list(context, own_schemes.c_str()) == 1,
                  "set the signature schemes");
}

void identify_leaf(const X509* leaf, ServerDetails& details) {
  details.subject = format_subject(leaf);
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  require_success(X509_digest(leaf, EVP_sha256(), digest.data(), nullptr) == 1, "hash a certificate");
  for (const std::uint8_t byte : digest) details.sha256 += std::format("{:02x}", byte);
}

void keep_key(const SSL* ssl, const char* line) {
  Session::State::from_connection(ssl).key_log.append(line).push_back('\n');
}

}  // namespace

Client::Client(const HandshakeSpec& spec, const ClientOptions& options)
    : setup_{std::make_shared<Setup>(
          Setup{.library = Library::load_with_provider(spec.get_provider_module()), .spec = spec})} {
  std::optional<Credentials> own;
  if (!spec.client_cert.empty()) own = get_credentials(spec, Side::client);
  const bool slh_dsa =
      options.offer_slh_dsa || (own && own->needs_slh_dsa()) || (options.server && options.server->needs_slh_dsa());
  const bool is_synthetic =
      (own && own->needs_synthetic_scheme()) || (options.server && options.server->needs_synthetic_scheme());
  const std::string groups = format_client_group_list(setup_->library, spec);  // Registers synthetic groups.

  const SyntheticSchemeScope scope{is_synthetic};
  setup_->context = create_context(setup_->library, Side::client, slh_dsa);
  SSL_CTX* context = setup_->context.get();
  if (is_synthetic) offer_synthetic_scheme(context, setup_->library.get_context());
  set_offer(context, spec);
  set_groups(context, groups);
  if (!options.group_list.empty()) set_groups(context, options.group_list);
  if (!options.signature_schemes.empty() && !slh_dsa) restrict_signature_schemes(context, options.signature_schemes);
  set_trust(context, setup_->library, options);
  if (options.server && !options.server->extra_signatures.empty()) {
    setup_->extra_signatures = options.server->extra_signatures;
    SSL_CTX_set_cert_verify_callback(context, verify_chain_and_extra_signatures, setup_.get());
  }
  if (own) own->install_into(context);
  if (options.key_log == KeyLogging::keep) SSL_CTX_set_keylog_callback(context, keep_key);
  setup_->request = std::format("GET /?bytes={} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", spec.response_bytes,
                                options.host.contains(':') ? "[" + options.host + "]" : options.host);
  if (spec.hello.padded_to || spec.hello.offer == HelloStyle::Offer::browser) pad_hellos(*setup_, create_session());
}

Session Client::create_session(const Ticket& ticket) const {
  return Session{std::make_unique<ClientState>(setup_, ticket)};
}

ServerDetails get_server_details(const Session& client) {
  const SSL* ssl = client.get_state().ssl.get();
  ServerDetails details{.version = SSL_get_version(ssl)};
  const STACK_OF(X509)* chain = SSL_get_peer_cert_chain(ssl);
  for (; details.certificates < sk_X509_num(chain); ++details.certificates) {
    details.chain_bytes += i2d_X509(sk_X509_value(chain, details.certificates), nullptr);
  }
  if (const X509* leaf = SSL_get0_peer_certificate(ssl)) {
    details.key = get_certificate_kind(leaf);
    identify_leaf(leaf, details);
  }
  if (const long verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK) {
    details.verification_error = X509_verify_cert_error_string(verdict);
  }
  return details;
}

std::string get_server_chain_pem(const Session& client) {
  const STACK_OF(X509)* chain = SSL_get_peer_cert_chain(client.get_state().ssl.get());
  std::string text;
  for (int index = 0; index < sk_X509_num(chain); ++index) text += encode_pem(sk_X509_value(chain, index));
  return text;
}

bool has_ocsp_staple(const Session& client) {
  unsigned char* response = nullptr;
  return SSL_get_tlsext_status_ocsp_resp(client.get_state().ssl.get(), static_cast<void*>(&response)) > 0;
}

ClientStatus get_client_status(const Session& client) {
  const auto& state = static_cast<const ClientState&>(client.get_state());
  ClientStatus status{.is_certificate_requested = state.has_certificate_request,
                      .has_application_data = state.has_application_data(),
                      .has_secret_mismatch = state.failure_code == SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC &&
                                             state.server_hello && state.server_hello->chosen_group &&
                                             !state.has_encrypted_extensions};
  if (const int alert = state.failure_code - SSL_AD_REASON_OFFSET; alert >= 0 && alert <= 255) status.alert = alert;
  const unsigned char* protocol = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(state.ssl.get(), &protocol, &size);
  if (size > 0) status.alpn = escape_control_characters({reinterpret_cast<const char*>(protocol), size});
  return status;
}

Ticket take_ticket(Session& client) {
  Session::State& state = client.get_state();
  if (!std::exchange(state.has_new_ticket, false)) return nullptr;
  // A copy, since the connection goes on using its own.
  Ticket ticket{SSL_SESSION_dup(SSL_get0_session(state.ssl.get())), SSL_SESSION_free};
  require_success(ticket != nullptr, "keep a ticket");
  return ticket;
}

std::size_t get_ticket_bytes(const Ticket& ticket) {
  std::size_t length = 0;
  SSL_SESSION_get0_ticket(ticket.get(), nullptr, &length);
  return length;
}

std::optional<std::string> describe_mode_mismatch(Mode mode, const Negotiated& negotiated) {
  if (mode == Mode::full) return std::nullopt;
  if (!negotiated.resumed) return "the server did not resume";
  if (mode == Mode::resume_psk && !negotiated.group.empty()) return "the server resumed with a key share";
  if (mode != Mode::resume_psk && negotiated.group.empty()) return "the server resumed without a key share";
  if (mode != Mode::early_data || negotiated.early_data) return std::nullopt;
  return negotiated.hello_retry ? "a HelloRetryRequest discards early data" : "the server refused the early data";
}

}  // namespace pqshake::tls
