#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/probe_findings.h"
#include "tls/client.h"
#include "workflow/probe_connector.h"
#include "workflow/probe_request.h"

namespace pqshake::workflow {

/// The groups that the shapes offer.
struct ShapeGroups {
  std::string first_share = "x25519";
  std::string post_quantum = analysis::default_hybrid_group;
  bool needs_retry = false;  // The server has no classical group, so a small hello must lead to a HelloRetryRequest.
};

/// Builds the ClientHellos of a probe for one host.
class HelloFactory {
 public:
  HelloFactory(const ProbeRequest& request, const Host& host);

  /// What the default clients offer.
  [[nodiscard]] const std::vector<std::string>& get_default_alpn() const { return default_alpn_; }
  /// Sets the offer of everything but the default clients.
  void set_alpn(std::vector<std::string> protocols) { alpn_ = std::move(protocols); }

  /// Takes the groups and the hello style from `offer`, and everything else from the request.
  [[nodiscard]] tls::Client create_client(const HandshakeSpec& offer,
                                          tls::ClientOptions options = {
                                              .verification = tls::Verification::skipped}) const;
  [[nodiscard]] tls::Client create_default_client(analysis::DefaultClient client) const;
  [[nodiscard]] ConnectionSpec create_default_spec(analysis::DefaultClient client) const;
  [[nodiscard]] tls::Client create_client_without_alpn(HelloStyle style) const;

  [[nodiscard]] ConnectionSpec create_shape(analysis::HelloShape shape, const ShapeGroups& groups,
                                            tls::Verification verification = tls::Verification::skipped) const;
  /// A hello without key shares, which the server answers by naming one of `groups`.
  [[nodiscard]] ConnectionSpec create_group_query(std::span<const GroupId> groups) const;

 private:
  [[nodiscard]] tls::Client create_client(const HandshakeSpec& offer, tls::ClientOptions options,
                                          const std::vector<std::string>& alpn) const;

  const ProbeRequest& request_;
  std::string server_name_;
  std::string verified_name_;
  std::vector<std::string> default_alpn_;
  std::vector<std::string> alpn_;
};

/// With the record header.
[[nodiscard]] int measure_hello_bytes(const tls::Client& client, const tls::Ticket& ticket = nullptr);

}  // namespace pqshake::workflow
