#include "workflow/server_chain.h"

#include <chrono>
#include <format>
#include <map>

#include "backend/remote/client_event_loop.h"
#include "backend/remote/resolver.h"
#include "base/error.h"
#include "model/host.h"
#include "tls/chain_description.h"
#include "tls/client.h"
#include "tls/user_chain.h"

namespace pqshake::workflow {
namespace {

constexpr Duration fetch_timeout = std::chrono::seconds{5};
constexpr std::size_t max_fetch_address_count = 4;

struct FetchedChain {
  std::string pem;
  ServerObservation observation;
};

std::map<std::string, FetchedChain>& get_fetched_chains() {
  static std::map<std::string, FetchedChain> chains_by_url;
  return chains_by_url;
}

FetchedChain request_chain(const std::string& url) {
  const Host host = parse_host(url, https_port);
  const HandshakeSpec spec{
      .shares = {"X25519MLKEM768", "x25519"}, .sni = host.get_server_name(), .ocsp_stapling = true};
  const tls::Client client{spec,
                           {.host = host.name, .verification = tls::Verification::skipped, .offer_slh_dsa = true}};
  FetchedChain fetched;
  std::string failure;
  for (const auto& address :
       remote::resolve_host(host, std::nullopt, fetch_timeout) | std::views::take(max_fetch_address_count)) {
    remote::ClientEventLoop event_loop;
    // The chain counts even if the server then rejects a client without a certificate.
    event_loop.start_connection({.address = address, .timeout = fetch_timeout, .waits_for_close = false},
                                client.create_session(), {}, [&](remote::Connection& connection) {
                                  const tls::Session& session = connection.get_session();
                                  fetched = {tls::get_server_chain_pem(session),
                                             {session.get_negotiated().group, tls::has_ocsp_staple(session)}};
                                  failure = connection.get_report().reason;
                                });
    event_loop.run_until_idle();
    if (!fetched.pem.empty()) return fetched;
  }
  throw InputError{
      std::format("cannot fetch the chain of {}: {}. Check the address, or give the chain as a file", url, failure)};
}

}  // namespace

std::string fetch_server_chain(const std::string& url) {
  auto& chains = get_fetched_chains();
  if (!chains.contains(url)) chains.emplace(url, request_chain(url));
  return chains.at(url).pem;
}

ChainDescription describe_chain(const Cell& cell) {
  ChainDescription description{tls::list_sent_certificates(cell.handshake)};
  if (const auto input = cell.handshake.files.find("cert"); input != cell.handshake.files.end()) {
    const auto fetched = get_fetched_chains().find(input->second.paths.front());
    if (fetched != get_fetched_chains().end()) description.server = fetched->second.observation;
    const tls::Credentials loaded = tls::load_user_chain(
        tls::Library::load_with_provider(cell.handshake.get_provider_module()), input->second.paths);
    description.has_unsent_root =
        tls::has_unsent_root(loaded) && description.certificates.size() <= loaded.chain.size();
  }
  return description;
}

}  // namespace pqshake::workflow
