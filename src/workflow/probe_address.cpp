#include "workflow/probe_address.h"

#include <algorithm>
#include <ranges>

#include "analysis/diagnosis.h"
#include "analysis/diagnosis_shapes.h"
#include "backend/remote/resolver.h"
#include "base/clock.h"
#include "model/handshake_values.h"
#include "model/tls_constants.h"
#include "workflow/group_survey.h"
#include "workflow/probe_trials.h"

namespace pqshake::workflow {
namespace {

// 24 handshakes miss one back end in four with a probability of 0.1%, and the large shapes add 10 more.
constexpr int trials_per_default_client = 8;
// A server that handles one connection at a time serializes these waits, so only the first connection gets the long
// one.
constexpr Duration long_acceptance_wait = std::chrono::milliseconds{250};
constexpr Duration short_acceptance_wait = std::chrono::milliseconds{35};
constexpr Duration split_query_pause = std::chrono::milliseconds{50};

class AddressProbe {
 public:
  AddressProbe(const ProbeRequest& request, const Host& host, const protocol::SocketAddress& address)
      : request_{request},
        library_{tls::Library::load_with_provider(request.base_spec.get_provider_module())},
        hellos_{request, host},
        findings_{.address = remote::to_numeric_host(address),
                  .transport = request.transport,
                  .uses_proxy = request.proxy.has_value(),
                  .has_client_certificate = !request.base_spec.client_cert.empty(),
                  .alpn = hellos_.get_default_alpn()},
        connector_{request,
                   {.address = address,
                    .starttls = request.starttls,
                    .timeout = request.timeout,
                    .tunnel_target = request.proxy ? to_text(host) : "",
                    .sends_proxy_header = request.sends_proxy_header,
                    .preamble_timeout = request.starttls ? request.preamble_timeout : Duration{},
                    .transport = request.transport},
                   findings_} {}

  analysis::ProbeFindings run_screening(const ProbeAdmission& admit) && {
    if (open_first_connections(short_acceptance_wait)) {
      wait_for_admission(admit);
      create_series();
      run_trials(connector_, shapes_, 1, findings_);
      set_acceptance_wait(compute_acceptance_wait());
      if (!findings_.concurrent_failure) run_trials(connector_, clients_, 1, findings_);
      set_acceptance_wait({});
      if (!findings_.concurrent_failure) run_trials(connector_, clients_, trials_per_default_client - 1, findings_);
      findings_.has_all_trials = !connector_.is_stopped() && !findings_.concurrent_failure;
    }
    return std::move(findings_);
  }

  analysis::ProbeFindings run_all_stages(const ProbeProgress& progress, const ProbeAdmission& admit) && {
    progress("first handshake");
    if (!open_first_connections(long_acceptance_wait)) return std::move(findings_);
    wait_for_admission(admit);
    progress("groups");
    survey_groups(connector_, hellos_, library_, findings_);
    select_shape_groups();
    create_series();
    progress("shapes of hello");
    run_trials(connector_, shapes_, request_.repeat_count, findings_);
    extend_shape_trials();
    progress("default clients");
    const bool has_shape_fault = analysis::find_shape_fault(findings_).has_value();
    run_client_trials(has_shape_fault);
    findings_.has_all_trials = !connector_.is_stopped();
    extend_shape_trials();
    connector_.check_rate_limit();
    if (!has_shape_fault && findings_.concurrent_failure && !findings_.concurrent_failure->is_tls_level)
      connector_.check_burst_limit();
    reconcile_groups();
    progress("preference and resumption");
    query_server_behaviour(has_shape_fault);
    check_resumption();
    if (findings_.is_quic()) {
      progress("round trips");
      count_quic_flights();
    } else {
      measure_hello_sizes();
    }
    return std::move(findings_);
  }

 private:
  void wait_for_admission(const ProbeAdmission& admit) {
    const Instant start = get_monotonic_time();
    admit();
    connector_.extend_deadline(get_monotonic_time() - start);
  }

  void measure_hello_sizes() {
    for (const char* style : {"tls13", "openssl", "browser"}) {
      const tls::Client client = hellos_.create_client_without_alpn(parse_hello(style));
      findings_.hello_sizes.push_back({.client = style, .bytes = measure_hello_bytes(client)});
    }
  }

  /// Loss or a slow server can only add round trips, so each client keeps the least count of its connections.
  void count_quic_flights() {
    constexpr int connections_per_client = 3;
    // Servers send their first probe after 200 ms at the earliest.
    constexpr Duration min_flight_gap = std::chrono::milliseconds{60};
    const Duration flight_gap = std::clamp(*findings_.reachability.rtt, min_flight_gap, 2 * min_flight_gap);
    std::vector<ConnectionSpec> specs;
    std::vector<QuicFlights*> outputs;
    for (const TrialSeries& client : clients_) {
      if (!client.has_completed) continue;
      ConnectionSpec spec{.client = client.spec.client, .delivery = client.spec.delivery};
      spec.delivery.flight_gap = flight_gap;
      specs.insert(specs.end(), connections_per_client, spec);
      outputs.insert(outputs.end(), connections_per_client, &client.counts->flights);
    }
    const auto results = connector_.run_batch(specs, connector_.get_concurrency());
    for (const auto& [result, least] : std::views::zip(results, outputs)) {
      if (!result || !result->is_success()) continue;
      const QuicFlights& flights = result->report.flights;
      if (least->round_trip_count == 0 || flights.round_trip_count < least->round_trip_count) *least = flights;
    }
  }

  /// Finds a ClientHello that completes, if it can. Returns false if the port shows no sign of TLS.
  bool open_first_connections(Duration acceptance_wait) {
    const auto create_first_spec = [&](analysis::HelloShape shape) {
      ConnectionSpec spec = hellos_.create_shape(shape, shape_groups_, tls::Verification::reported);
      spec.acceptance_wait = acceptance_wait;
      return spec;
    };
    const ConnectionSpec small = create_first_spec(analysis::HelloShape::small);
    OptionalResult first = connector_.run_single(small);
    if (!first) return false;
    if (first->tls_status.alert == no_application_protocol_alert && find_working_alpn()) {
      const ConnectionSpec retry = create_first_spec(analysis::HelloShape::small);
      if (adopt_first_result(retry, connector_.run_single(retry))) return true;
    }
    if (adopt_first_result(small, first) || first->is_tls_failure()) return true;
    // One more attempt, in case the SYN was lost; a greeting has already had its own, longer timeout.
    if (!first->report.hello_sent && first->is_timeout()) {
      if (first->report.connected) return false;
      first = connector_.run_single(small);
      if (adopt_first_result(small, first)) return true;
    }
    if (!first || !first->report.connected) return false;

    // The failure may be that of one back end, or of the server's full-size segments.
    const ConnectionSpec segmented = create_first_spec(analysis::HelloShape::large_in_small_segments);
    const std::array specs{small, small, segmented, segmented};
    const auto results = connector_.run_batch(specs, specs.size());
    for (std::size_t index = 0; index < specs.size(); ++index) {
      if (adopt_first_result(specs.at(index), results[index])) return true;
    }
    if (findings_.is_quic()) return findings_.reachability.has_tls_response;
    // Some servers close the connection on a hello that they cannot serve.
    return findings_.reachability.has_tls_response ||
           (first->report.hello_sent && first->report.status == remote::ConnectionStatus::closed);
  }

  /// If the client finished the handshake, takes the control from it.
  bool adopt_first_result(ConnectionSpec spec, const OptionalResult& result) {
    if (!result) return false;
    const remote::ConnectionReport& report = result->report;
    // A slow greeting would otherwise take minutes, and costs the server nothing.
    if (report.hello_sent && report.connected && *report.hello_sent - *report.connected > std::chrono::seconds{2})
      connector_.set_concurrency(30);
    if (!result->server) return false;
    findings_.server = result->server;
    if (result->is_success()) accepted_spec_ = spec;
    spec.acceptance_wait = {};
    connector_.set_control(std::move(spec));
    return true;
  }

  /// How long a default client waits for a refusal after its handshake.
  [[nodiscard]] Duration compute_acceptance_wait() const {
    return (accepted_spec_ ? short_acceptance_wait : long_acceptance_wait + short_acceptance_wait) +
           2 * std::min<Duration>(connector_.get_min_handshake_time(), std::chrono::milliseconds{500});
  }

  /// After the alert no_application_protocol, looks for an offer with which the shapes and the survey can proceed.
  bool find_working_alpn() {
    const std::vector<std::string> registered{"postgresql", "h2",  "http/1.1",    "mqtt",        "imap",   "pop3",
                                              "dot",        "ftp", "xmpp-client", "managesieve", "ntske/1"};
    const std::vector<std::string> quic_protocols{"h3", "doq", "hq-interop", "smb", "mqtt"};
    using Offers = std::vector<std::vector<std::string>>;
    for (const auto& offer : findings_.is_quic() ? Offers{quic_protocols} : Offers{registered, {}}) {
      hellos_.set_alpn(offer);
      const OptionalResult result =
          connector_.run_single(hellos_.create_shape(analysis::HelloShape::large_post_quantum, shape_groups_));
      if (!result || !result->is_success()) continue;
      findings_.working_alpn.emplace();
      if (!result->tls_status.alpn.empty()) findings_.working_alpn->push_back(result->tls_status.alpn);
      hellos_.set_alpn(*findings_.working_alpn);
      return true;
    }
    hellos_.set_alpn(findings_.alpn);
    return false;
  }

  /// The first accepted group of that kind which the library implements.
  [[nodiscard]] std::optional<std::string> find_usable_group(bool is_post_quantum) const {
    const auto found = std::ranges::find_if(findings_.groups, [&](const analysis::GroupSupport& group) {
      return group.is_accepted == true && group.is_post_quantum == is_post_quantum &&
             std::ranges::contains(library_.get_groups(), group.id, &tls::AvailableGroup::id);
    });
    return found == findings_.groups.end() ? std::nullopt : std::optional{found->name};
  }

  void select_shape_groups() {
    const auto classical = find_usable_group(false);
    const auto post_quantum = find_usable_group(true);
    if (classical) shape_groups_.first_share = *classical;
    if (post_quantum) shape_groups_.post_quantum = *post_quantum;
    if (classical || !post_quantum) return;
    shape_groups_.needs_retry = true;
    if (findings_.refuses_empty_key_share) shape_groups_.first_share = *post_quantum;
    const ConnectionSpec small =
        hellos_.create_shape(analysis::HelloShape::small, shape_groups_, tls::Verification::reported);
    if (!findings_.server) adopt_first_result(small, connector_.run_single(small));
  }

  void create_series() {
    findings_.shape_group = shape_groups_.post_quantum;
    findings_.shapes.emplace();
    for (const analysis::HelloShape shape : analysis::all_shapes) {
      shapes_.push_back({.spec = hellos_.create_shape(shape, shape_groups_),
                         .counts = &(*findings_.shapes)[shape],
                         .is_control_candidate = true});
    }
    for (const analysis::DefaultClient client : analysis::all_default_clients) {
      clients_.push_back({.spec = hellos_.create_default_spec(client), .counts = &findings_.clients[client]});
    }
    for (const auto* list : {&shapes_, &clients_}) {
      for (const TrialSeries& series : *list) series.counts->hello_bytes = measure_hello_bytes(*series.spec.client);
    }
  }

  void extend_shape_trials() {
    constexpr int batch_size = 5;
    while (!connector_.is_stopped() && analysis::needs_more_shape_trials(findings_, request_.repeat_count)) {
      run_trials(connector_, shapes_, batch_size, findings_);
    }
  }

  void set_acceptance_wait(Duration wait) {
    for (TrialSeries& client : clients_) client.spec.acceptance_wait = wait;
  }

  void run_client_trials(bool has_shape_fault) {
    set_acceptance_wait(compute_acceptance_wait());
    // The diagnosis is settled, and each further failure could cost a timeout.
    if (has_shape_fault) return run_each_once(connector_, clients_, findings_);
    run_trials(connector_, clients_, std::max(trials_per_default_client, request_.repeat_count), findings_);
    const auto is_intermittent = [](const analysis::TrialCounts& counts) {
      return counts.completed > 0 && counts.count_failures() > 0;
    };
    if (std::ranges::any_of(findings_.clients.values, is_intermittent)) {
      run_trials(connector_, clients_, trials_per_default_client, findings_);
    }
    // The usual control ignores what follows its handshake, so it misses a limit that the application enforces.
    const auto is_closed = [](const analysis::TrialCounts& counts) { return counts.refusals_after_handshake > 0; };
    if (accepted_spec_ && !findings_.is_certificate_requested &&
        std::ranges::any_of(findings_.clients.values, is_closed)) {
      connector_.check_limit(*accepted_spec_);
    }
    const OptionalResult& openssl_result = get_client_series(analysis::DefaultClient::openssl).last_success;
    if (!findings_.server && openssl_result) findings_.server = openssl_result->server;
  }

  /// The survey's connections may have reached other back ends than the trials, or met a connection limit.
  void reconcile_groups() {
    for (analysis::GroupSupport& group : findings_.groups) {
      const auto has_negotiated = [&](const analysis::TrialCounts& counts) {
        return counts.groups.contains(group.name);
      };
      if (findings_.limit && group.is_accepted == false) group.is_accepted.reset();
      if (std::ranges::any_of(findings_.shapes->values, has_negotiated) ||
          std::ranges::any_of(findings_.clients.values, has_negotiated)) {
        group.is_accepted = true;
      }
    }
  }

  /// Runs the connections that do not affect the diagnosis, in one batch.
  void query_server_behaviour(bool has_shape_fault) {
    std::vector<ConnectionSpec> specs;
    std::vector<std::function<void(const ConnectionResult&)>> handlers;
    const auto add_query = [&](ConnectionSpec spec, auto handler) {
      specs.push_back(std::move(spec));
      handlers.emplace_back(handler);
    };

    std::vector<GroupId> offer;
    for (const analysis::GroupSupport& group : findings_.groups) {
      if (group.is_accepted == true) offer.push_back(group.id);
    }
    std::array<std::optional<GroupId>, 2> selections;  // For the offer, and for its reverse.
    for (std::size_t index = 0; index < std::min(selections.size(), offer.size()); ++index) {
      add_query(hellos_.create_group_query(offer),
                [&, index](const ConnectionResult& result) { selections.at(index) = result.selected_group; });
      std::ranges::reverse(offer);
    }

    const auto classical = find_usable_group(false);
    const auto post_quantum = find_usable_group(true);
    if (classical && post_quantum) {
      const HandshakeSpec retry_offer{
          .shares = {*classical}, .also_offer = {*post_quantum}, .hello = {HelloStyle::Offer::tls13}};
      add_query({.client = hellos_.create_client(retry_offer)}, [this](const ConnectionResult& result) {
        if (result.negotiated.hello_retry || result.is_success())
          findings_.retries_for_post_quantum = result.negotiated.hello_retry;
      });
    }

    // QUIC has no records, and requires ALPN.
    const bool has_tcp_queries = !has_shape_fault && !findings_.is_quic();
    if (has_tcp_queries && shapes_.front().has_completed) {
      ConnectionSpec fragmented = shapes_.front().spec;
      fragmented.delivery.first_record_size = hello_split_offset;
      for (int repeat = 0; repeat < 2; ++repeat) {
        add_query(fragmented, [this](const ConnectionResult& result) { add_result(findings_.multi_record, result); });
      }
    }
    if (has_tcp_queries && !findings_.alpn.empty() &&
        get_client_series(analysis::DefaultClient::openssl).has_completed) {
      add_query({.client = hellos_.create_client_without_alpn({}), .acceptance_wait = compute_acceptance_wait()},
                [this](const ConnectionResult& result) { add_result(findings_.without_alpn, result); });
    }

    bool is_split_hybrid_refused = false;
    if (!has_shape_fault && post_quantum == analysis::default_hybrid_group && !findings_.refuses_empty_key_share) {
      add_query(create_hybrid_query(split_query_pause),
                [&](const ConnectionResult& result) { is_split_hybrid_refused = !result.selected_group; });
    }

    const auto results = connector_.run_confirmed(specs);
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (results[index]) handlers[index](*results[index]);
    }
    if (selections[0]) findings_.preferred_group = library_.get_name(*selections[0]);
    if (selections[0] && selections[1]) findings_.follows_client_order = selections[0] != selections[1];
    if (is_split_hybrid_refused) compare_hybrid_queries();
  }

  /// Offers only the default hybrid group. The hello is split if `pause` is positive.
  [[nodiscard]] ConnectionSpec create_hybrid_query(Duration pause) const {
    ConnectionSpec query = hellos_.create_group_query(std::array{find_group(analysis::default_hybrid_group)->id});
    query.delivery.split_at = pause > Duration{} ? hello_split_offset : 0;
    query.delivery.pause = pause;
    return query;
  }

  /// The split hellos go first, so that a connection limit cannot pass for misrouting.
  void compare_hybrid_queries() {
    constexpr std::size_t query_count = 12;
    const auto run_queries = [&](Duration pause, analysis::EventRate& refusals) {
      for (const OptionalResult& result :
           connector_.run_batch(std::vector(query_count, create_hybrid_query(pause)), 1)) {
        if (!result || !result->is_success()) continue;
        ++refusals.trial_count;
        refusals.event_count += !result->selected_group;
      }
    };
    run_queries(split_query_pause, findings_.split_hybrid_refusals);
    run_queries({}, findings_.whole_hybrid_refusals);
  }

  void check_resumption() {
    const auto is_resumable = [](const TrialSeries& series) {
      return series.last_success && series.last_success->ticket && !series.last_success->negotiated.group.empty();
    };
    // The browser comes first, and has the largest hello.
    auto series = std::ranges::find_if(clients_, is_resumable);
    if (series == clients_.end()) {
      series = std::ranges::find_if(shapes_, is_resumable);
      if (series == shapes_.end()) return;
    }
    ConnectionSpec spec = series->spec;
    spec.ticket = series->last_success->ticket;
    spec.acceptance_wait = {};
    const OptionalResult result = connector_.run_confirmed({&spec, 1}).front();
    if (!result) return;
    findings_.resumes = result->is_success() && result->negotiated.resumed;
    if (result->is_success()) return;

    const int hello_bytes = result->quic_hello_bytes.value_or(measure_hello_bytes(*spec.client, spec.ticket));
    const auto message_bytes =
        static_cast<std::uint16_t>(std::min<std::size_t>(hello_bytes - record_header_bytes, UINT16_MAX));
    const ConnectionSpec padded{.client =
                                    hellos_.create_client({.shares = {shape_groups_.post_quantum},
                                                           .hello = {HelloStyle::Offer::openssl, message_bytes}})};
    const OptionalResult padded_result = connector_.run_confirmed({&padded, 1}).front();
    if (!padded_result || !connector_.check_control()) return;
    findings_.resumption_failure = {.hello_bytes = hello_bytes,
                                    .full_hello_bytes = static_cast<int>(series->counts->hello_bytes),
                                    .reason = result->report.reason,
                                    .is_caused_by_size = !padded_result->is_success()};
  }

  [[nodiscard]] const TrialSeries& get_client_series(analysis::DefaultClient client) const {
    return clients_.at(std::to_underlying(client));
  }

  const ProbeRequest& request_;
  const tls::Library& library_;
  HelloFactory hellos_;
  analysis::ProbeFindings findings_;
  ProbeConnector connector_;
  ShapeGroups shape_groups_;
  std::optional<ConnectionSpec> accepted_spec_;  // Of the first connection, if the server accepted its handshake.
  std::vector<TrialSeries> shapes_;
  std::vector<TrialSeries> clients_;
};

}  // namespace

analysis::ProbeFindings probe_address(const ProbeRequest& request, const Host& host,
                                      const protocol::SocketAddress& address, ProbeDepth depth,
                                      const ProbeProgress& progress, const ProbeAdmission& admit) {
  try {
    return depth == ProbeDepth::full ? AddressProbe{request, host, address}.run_all_stages(progress, admit)
                                     : AddressProbe{request, host, address}.run_screening(admit);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::address_family_not_supported) throw;
    return {.address = remote::to_numeric_host(address),
            .transport = request.transport,
            .reachability = {.failure = error.code().message()}};
  }
}

analysis::TcpComparison compare_with_tcp(ProbeRequest request, const Host& host,
                                         const protocol::SocketAddress& address) {
  request.transport = Transport::tcp;
  request.alpn.reset();
  const HelloFactory hellos{request, host};
  std::vector<ConnectionSpec> specs;
  specs.reserve(analysis::all_default_clients.size());
  for (const analysis::DefaultClient client : analysis::all_default_clients) {
    specs.push_back({.client = hellos.create_default_client(client), .acceptance_wait = long_acceptance_wait});
  }
  analysis::ProbeFindings findings;
  ProbeConnector connector{request, {.address = address, .timeout = request.timeout}, findings};
  analysis::TcpComparison comparison;
  for (const OptionalResult& result : connector.run_batch(specs, specs.size())) {
    if (result) add_result(comparison.counts, *result);
  }
  return comparison;
}

}  // namespace pqshake::workflow
