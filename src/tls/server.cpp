#include "tls/server.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "protocol/tls_record.h"
#include "tls/certificate_message.h"
#include "tls/chain_description.h"
#include "tls/group_lists.h"
#include "tls/session_state.h"
#include "tls/synthetic_provider.h"

namespace pqshake::tls {

struct Server::Setup {
  const Library& library;
  ServerOptions options;
  ByteBuffer protocols;
  bool takes_early_data = false;
  Owned<SSL_CTX> context;
};

namespace {

constexpr std::size_t max_request_length = record_payload_bytes;
constexpr int records_per_step = 4;

class ServerState final : public Session::State {
 public:
  explicit ServerState(std::shared_ptr<const Server::Setup> setup)
      : State{setup->library, setup->context.get()}, setup_{std::move(setup)}, early_{setup_->takes_early_data} {
    SSL_set_accept_state(ssl.get());
  }

  Progress advance_handshake() override {
    std::array<std::uint8_t, record_payload_bytes> buffer;
    if (early_) read_early_data(buffer);
    if (!early_ && continue_handshake(Milestone::server_done)) {
      for (ByteView data = read_application_data(buffer); !data.empty(); data = read_application_data(buffer))
        take_request(data);
    }
    if (!failure.empty()) return Progress::needs_input;
    if (response_ && !write_some_response()) return Progress::has_more_to_write;
    return handshake_done && (response_ || !setup_->options.responder) ? Progress::done : Progress::needs_input;
  }

 private:
  void read_early_data(ByteSpan buffer) {
    while (early_) {
      std::size_t count = 0;
      const int result = SSL_read_early_data(ssl.get(), buffer.data(), buffer.size(), &count);
      if (!check_result(result)) return;
      early_ = result != SSL_READ_EARLY_DATA_FINISH;
      take_request(buffer.first(count));
    }
  }

  void take_request(ByteView data) {
    if (response_ || !setup_->options.responder) return;
    request_.append(data.begin(), data.end());
    if (request_.contains("\n\r\n") || request_.contains("\n\n")) {
      response_ = setup_->options.responder(std::exchange(request_, {}), get_negotiated());
    } else if (request_.size() > max_request_length) {
      failure = "the request is too long";
      request_.clear();
    }
  }

  /// True once all of it is out.
  bool write_some_response() {
    static const std::string filler(record_payload_bytes, '.');
    auto& [text, filler_bytes] = *response_;
    for (int i = 0; i < records_per_step && (!text.empty() || filler_bytes > 0); ++i) {
      const std::int64_t room = std::max<std::int64_t>(std::ssize(filler) - std::ssize(text), 0);
      const std::string_view piece{filler.data(), static_cast<std::size_t>(std::min(filler_bytes, room))};
      if (!write_application_data(to_bytes(text.empty() ? piece : text.append(piece)))) break;
      text.clear();
      filler_bytes -= std::ssize(piece);
    }
    return text.empty() && filler_bytes == 0;
  }

  std::shared_ptr<const Server::Setup> setup_;
  bool early_;  // Early data may still come.
  std::string request_;
  std::optional<Response> response_;  // What is left of it.
};

int choose_protocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned offered_size, void* setup) {
  const ByteBuffer& own = static_cast<const Server::Setup*>(setup)->protocols;
  const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, own.data(), own.size(),
                                            offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

bool can_verify(SSL* ssl, const Credentials& own) {
  return (SSL_check_chain(ssl, own.chain.front().get(), own.key.get(), nullptr) & CERT_PKEY_EE_SIGNATURE) != 0;
}

int choose_certificate(SSL* ssl, void* setup) {
  const std::vector<Credentials>& all = static_cast<const Server::Setup*>(setup)->options.credentials;
  const char* name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  const std::string requested_kind = name ? normalize_name(split_text(name, '.').front()) : "";
  auto chosen = std::ranges::find(all, requested_kind, [](const Credentials& own) {
    return normalize_name(get_certificate_kind(own.chain.front().get()));
  });
  if (chosen == all.end())
    chosen = std::ranges::find_if(all, [&](const Credentials& own) { return can_verify(ssl, own); });
  if (chosen == all.end()) return 0;

  SSL_certs_clear(ssl);
  return SSL_use_cert_and_key(ssl, chosen->chain.front().get(), chosen->key.get(), nullptr, 1) == 1 &&
         std::ranges::all_of(std::span{chosen->chain}.subspan(1),
                             [&](const Certificate& issuer) { return SSL_add1_chain_cert(ssl, issuer.get()) == 1; });
}

void set_resumption(SSL_CTX* context, Mode mode, bool for_anyone) {
  SSL_CTX_set_num_tickets(context, for_anyone ? 1 : 0);
  // Without one, OpenSSL will not resume a session that had a client certificate.
  const ByteView scope = to_bytes("pqshake");
  SSL_CTX_set_session_id_context(context, scope.data(), scope.size());
  if (for_anyone || mode == Mode::resume_psk)
    SSL_CTX_set_options(context, SSL_OP_ALLOW_NO_DHE_KEX | SSL_OP_PREFER_NO_DHE_KEX);
  if (for_anyone || mode == Mode::early_data) {
    SSL_CTX_set_max_early_data(context, max_request_length);
    // OpenSSL's replay check would replace tickets by short keys into a cache, and so shrink the hello.
    SSL_CTX_set_options(context, SSL_OP_NO_ANTI_REPLAY);
  }
}

}  // namespace

Server::Server(const HandshakeSpec& spec, const ServerOptions& options)
    : setup_{std::make_shared<Setup>(Setup{.library = Library::load_with_provider(spec.get_provider_module()),
                                           .options = options,
                                           .protocols = protocol::encode_alpn_list(spec.alpn),
                                           .takes_early_data = options.for_anyone || spec.mode == Mode::early_data})} {
  if (options.for_anyone && std::ranges::any_of(options.credentials, &Credentials::is_clone)) {
    throw InputError{
        "the chain has no private key, and other programs would not trust a clone. Name the chain and its key as "
        "CHAIN.pem+KEY.pem, without chain"};
  }
  std::optional<Credentials> client;
  if (!spec.client_cert.empty()) client = get_credentials(spec, Side::client);
  const bool slh_dsa =
      (client && client->needs_slh_dsa()) || std::ranges::any_of(options.credentials, &Credentials::needs_slh_dsa);
  const bool is_synthetic = (client && client->needs_synthetic_scheme()) ||
                            std::ranges::any_of(options.credentials, &Credentials::needs_synthetic_scheme);
  const std::string groups = format_server_group_list(setup_->library, spec);  // Registers synthetic groups.

  const SyntheticSchemeScope scope{is_synthetic};
  setup_->context = create_context(setup_->library, Side::server, slh_dsa);
  SSL_CTX* context = setup_->context.get();
  if (is_synthetic) offer_synthetic_scheme(context, setup_->library.get_context());
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  set_groups(context, groups);
  set_resumption(context, spec.mode, options.for_anyone);
  for (const Credentials& own : options.credentials) own.install_into(context);
  if (options.credentials.size() > 1) {
    SSL_CTX_set_cert_cb(context, choose_certificate, setup_.get());
  } else if (spec.cert_compression != CertificateCompression::none) {
    enable_certificate_compression(context, options.credentials.at(0), spec.cert_compression);
  } else if (spec.ocsp_stapling) {
    enable_ocsp_stapling(context, setup_->options.credentials.at(0).ocsp_response);
  }
  if (!spec.alpn.empty()) SSL_CTX_set_alpn_select_cb(context, choose_protocol, setup_.get());
  if (client) {
    client->add_trust_anchor(context);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
}

Session Server::create_session() const { return Session{std::make_unique<ServerState>(setup_)}; }

void send_ticket(Session& server, Observer& observer) {
  Session::State& state = server.get_state();
  state.observer = &observer;
  require_success(SSL_new_session_ticket(state.ssl.get()) == 1 && SSL_do_handshake(state.ssl.get()) == 1,
                  "issue a ticket");
  state.sent.clear();  // One connection may issue millions.
}

}  // namespace pqshake::tls
