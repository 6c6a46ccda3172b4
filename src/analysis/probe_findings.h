#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/fisher.h"
#include "base/groups.h"
#include "base/units.h"
#include "model/cell.h"
#include "model/host.h"
#include "model/quic_flights.h"
#include "model/server_details.h"

// What `probe` observes at one address. All text is safe to print, and an empty value means unknown.

namespace pqshake::analysis {

/// The only post-quantum group that all default clients offer.
inline constexpr const char* default_hybrid_group = "X25519MLKEM768";

struct GroupSupport {
  std::string name;
  GroupId id{};
  bool is_post_quantum = false;
  std::optional<bool> is_accepted;
};

/// Each shape of ClientHello differs in one property from an earlier one.
enum class HelloShape : std::uint8_t {
  small,
  split,
  split_with_pause,
  large,
  large_post_quantum,
  large_in_small_segments
};

inline constexpr std::array all_shapes{HelloShape::small,
                                       HelloShape::split,
                                       HelloShape::split_with_pause,
                                       HelloShape::large,
                                       HelloShape::large_post_quantum,
                                       HelloShape::large_in_small_segments};

[[nodiscard]] constexpr std::string_view get_shape_name(HelloShape shape, Transport transport) {
  if (transport == Transport::quic && shape == HelloShape::large_in_small_segments) return "large, in small datagrams";
  return std::array{"small and whole",     "small but split",        "small, split with a pause",
                    "large and classical", "large and post-quantum", "large, in small segments"}
      .at(std::to_underlying(shape));
}

enum class DefaultClient : std::uint8_t { browser, openssl, go };

inline constexpr std::array all_default_clients{DefaultClient::browser, DefaultClient::openssl, DefaultClient::go};

[[nodiscard]] constexpr std::string_view get_client_name(DefaultClient client) {
  return std::array{"browser", "openssl", "go"}.at(std::to_underlying(client));
}

/// The size of each default client's first QUIC datagrams: Chrome's, OpenSSL's and quic-go's.
[[nodiscard]] constexpr std::int64_t get_datagram_bytes(DefaultClient client) {
  return std::array{1250, 1200, 1280}.at(std::to_underlying(client));
}

using CountsByName = std::map<std::string, int>;

/// How the connections with one kind of ClientHello ended.
struct TrialCounts {
  std::int64_t hello_bytes = 0;  // With the record header.
  int completed = 0;
  int timeouts = 0;
  int refusals = 0;     // By an alert, a reset or a close.
  int unconnected = 0;  // The ClientHello was never sent.
  std::string reason;   // Of the latest failure.

  // Subsets of `refusals`, which may overlap.
  int alerts = 0;
  int alpn_alerts = 0;
  int refusals_after_handshake = 0;
  int refusals_after_certificate_request = 0;
  int refusals_with_certificate_sent = 0;
  int secret_mismatches = 0;

  // QUIC.
  int completed_after_loss = 0;  // A subset of `completed`: a datagram of the client's was never acknowledged.
  QuicFlights flights;           // Of the default clients only.

  // Of the handshakes that the client finished.
  CountsByName groups;        // Below TLS 1.3, the key is the protocol version.
  CountsByName certificates;  // By the leaf's SHA-256 fingerprint.
  std::string selected_alpn;
  std::string mismatched_group;  // The group of the latest of `secret_mismatches`.

  [[nodiscard]] int count_failures() const { return timeouts + refusals; }
  [[nodiscard]] int count_hellos() const { return completed + count_failures(); }
  [[nodiscard]] int count_connections() const { return count_hellos() + unconnected; }
};

template <class Key, std::size_t size>
struct TrialTable {
  std::array<TrialCounts, size> values;

  [[nodiscard]] auto& operator[](this auto& self, Key key) { return self.values.at(std::to_underlying(key)); }
};

using ShapeTrials = TrialTable<HelloShape, all_shapes.size()>;
using ClientTrials = TrialTable<DefaultClient, all_default_clients.size()>;

struct Reachability {
  std::optional<Duration> rtt;  // Of the fastest TCP handshake or first QUIC answer. Empty if there was none.
  int mss = 0;                  // 0 in QUIC.
  bool is_connected = false;    // To the server itself, not only to a proxy.
  bool has_tls_response = false;
  bool is_limit_announced = false;           // The server refused in plain text, naming a connection limit.
  std::string failure;                       // The latest.
  std::vector<std::uint32_t> quic_versions;  // What the server offers, if it has refused version 1.
  int quic_retry_count = 0;                  // Connections that got a Retry packet.
  /// QUIC connections that got the small last datagram of the server's flight, but never its ServerHello.
  int missing_server_hello_count = 0;
};

/// Evidence that the server refuses connections whatever their ClientHello.
struct ObservedLimit {
  enum class Kind : std::uint8_t {
    persistent,  // Consecutive control connections all failed.
    rate,        // Control connections fail in quick succession, and complete when they are spaced out.
  };

  Kind kind = Kind::persistent;
  int served_count = 0;  // Connections that got a TLS response until then.
  int failed_control_count = 0;
  std::string reason;
};

/// The failure that made the probe repeat its trials with one connection at a time.
struct ConcurrentFailure {
  std::string reason;
  bool is_tls_level = false;  // An alert or a failure late in the handshake, which concurrency does not explain.
};

/// A resumption handshake that failed twice.
struct ResumptionFailure {
  int hello_bytes = 0;
  int full_hello_bytes = 0;
  std::string reason;
  bool is_caused_by_size = false;  // A full handshake with a ClientHello of the same size fails too.
};

/// The size on the wire of a common client's ClientHello for X25519MLKEM768.
struct HelloSize {
  std::string client;
  int bytes = 0;

  [[nodiscard]] int count_segments(int mss) const { return (bytes + mss - 1) / mss; }
  /// The unused bytes of the last segment.
  [[nodiscard]] int compute_headroom(int mss) const { return count_segments(mss) * mss - bytes; }
};

/// One handshake of each default client over TCP, to an address whose QUIC is not healthy.
struct TcpComparison {
  TrialCounts counts;

  [[nodiscard]] bool is_working() const {
    return counts.completed > 0 && counts.completed == counts.count_connections();
  }
};

struct ProbeFindings {
  Host address;  // The proxy's, if there is one.
  Transport transport = Transport::tcp;
  bool uses_proxy = false;
  bool has_client_certificate = false;
  std::vector<std::string> alpn;                         // What the default clients offer.
  std::optional<std::vector<std::string>> working_alpn;  // What the server accepts, if it refuses `alpn`.

  int connection_count = 0;
  int retransmitting_connection_count = 0;  // Among the completed ones: evidence of packet loss.
  bool is_budget_exhausted = false;         // The connection or time budget ended the probe.
  bool has_all_trials = false;              // Every shape and default client had its planned connections.
  Reachability reachability;
  std::optional<ObservedLimit> limit;
  std::optional<ConcurrentFailure> concurrent_failure;

  std::vector<GroupSupport> groups;
  bool refuses_empty_key_share = false;
  std::optional<ShapeTrials> shapes;
  std::string shape_group;  // The post-quantum key share of the large shapes.
  ClientTrials clients;
  TrialCounts controls;  // A ClientHello known to work, sent after each failure.
  TrialCounts multi_record;
  TrialCounts without_alpn;
  // Refusals among the answers to hellos that offer only `default_hybrid_group`. Empty unless a split one was refused.
  EventRate whole_hybrid_refusals;
  EventRate split_hybrid_refusals;
  bool is_certificate_requested = false;
  std::map<std::string, ServerDetails> certificates;  // By fingerprint.
  std::set<std::string> verified_fingerprints;  // Those for which `verification_error` is the result of a verification.

  std::vector<HelloSize> hello_sizes;
  std::optional<std::string> preferred_group;  // From an offer with the post-quantum groups first.
  std::optional<bool> follows_client_order;
  std::optional<bool> retries_for_post_quantum;  // When the only key share is classical.
  std::optional<bool> resumes;
  std::optional<ResumptionFailure> resumption_failure;
  std::optional<ServerDetails> server;
  std::optional<TcpComparison> tcp_comparison;

  [[nodiscard]] bool is_quic() const { return transport == Transport::quic; }
  /// Those of the default client with the most round trips.
  [[nodiscard]] const QuicFlights& find_slowest_flights() const {
    return std::ranges::max_element(clients.values, {},
                                    [](const TrialCounts& counts) { return counts.flights.round_trip_count; })
        ->flights;
  }
};

}  // namespace pqshake::analysis
