#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "model/input_file.h"
#include "model/turn_cost.h"

namespace pqshake {

enum class Side : std::uint8_t { client, server };
enum class Direction : std::uint8_t { up, down };  // Up is client to server.

[[nodiscard]] constexpr Direction get_direction_from(Side side) {
  return side == Side::client ? Direction::up : Direction::down;
}
[[nodiscard]] constexpr Side get_sender(Direction way) { return way == Direction::up ? Side::client : Side::server; }
[[nodiscard]] constexpr Side get_receiver(Direction way) { return way == Direction::up ? Side::server : Side::client; }
[[nodiscard]] constexpr Side get_peer(Side side) { return get_receiver(get_direction_from(side)); }
[[nodiscard]] constexpr std::string_view get_name(Side side) { return side == Side::client ? "client" : "server"; }

/// One value for each side, or for each direction.
template <class Key, class T>
struct PairBy {
  std::array<T, 2> values{};

  [[nodiscard]] constexpr T& operator[](Key key) { return values[static_cast<std::size_t>(key)]; }
  [[nodiscard]] constexpr const T& operator[](Key key) const { return values[static_cast<std::size_t>(key)]; }
  bool operator==(const PairBy&) const = default;
};
template <class T>
using PerSide = PairBy<Side, T>;
template <class T>
using PerDirection = PairBy<Direction, T>;

enum class Mode : std::uint8_t { full, resume, resume_psk, early_data };

/// What the ClientHello carries besides its key shares.
struct HelloStyle {
  enum class Offer : std::uint8_t {
    tls13,
    openssl,
    browser,          // OpenSSL's offer, at the size that a browser's hello has with the same key shares and ticket.
    format1_browser,  // What `browser` meant in results of format 1: OpenSSL's offer, padded to 1800 bytes.
  };

  Offer offer = Offer::openssl;
  std::optional<std::uint16_t> padded_to;  // The message's bytes, with its 4-byte header. A longer one stays as it is.
  auto operator<=>(const HelloStyle&) const = default;
};

enum class CertificateProfile : std::uint8_t { minimal, web };
enum class MerkleCertificate : std::uint8_t { none, landmark, standalone };
enum class CertificateCompression : std::uint8_t { none, zlib, brotli, zstd };  // The code points of RFC 8879.

/// All that decides the bytes which the two TLS stacks exchange. Groups go by their names in the table of groups, or
/// by the names that `provider` gives them.
struct HandshakeSpec {
  std::vector<std::string> shares;                      // `group`: offered with a key share, in this order.
  std::vector<std::string> also_offer;                  // Offered without one, after those.
  std::vector<std::vector<std::string>> server_groups;  // `A:B/C` is {{A, B}, {C}}. Empty: as `shares`.
  HelloStyle hello;
  std::string sni = "pqshake.test";  // Empty: none.
  std::vector<std::string> alpn;
  std::string cert = "ecdsa-p256";  // A kind in the table of certificates, or the label of a chain in `files`.
  std::string client_cert;          // Likewise. Empty: none.
  int chain = 1;
  std::string rekey;                 // The kind of every key and signature in the user's chain. Empty: as they are.
  std::vector<std::string> issuers;  // The kinds above the leaf, upward; the last is the root's. Empty: as `cert`.
  CertificateProfile cert_profile = CertificateProfile::minimal;
  int scts = 0;
  bool ocsp_stapling = false;
  MerkleCertificate merkle_cert = MerkleCertificate::none;
  CertificateCompression cert_compression = CertificateCompression::none;
  Mode mode = Mode::full;
  std::int64_t response_bytes = 0;  // 0: no request and no response.
  std::string provider;             // Name or label of someone else's provider. Empty: none.
  InputFiles files;  // For `cert`, `client_cert` and `provider`. Without an entry, their text is taken as the path.

  /// The name or the path that OpenSSL loads.
  [[nodiscard]] const std::string& get_provider_module() const {
    const auto found = files.find("provider");
    return found == files.end() ? provider : found->second.paths.front();
  }
  auto operator<=>(const HandshakeSpec&) const = default;
};

enum class Middlebox : std::uint8_t { none, drop, reset };

struct PacketPosition {
  Direction direction;
  std::uint32_t index;  // Among the packets of that direction, from 0.
  bool operator==(const PacketPosition&) const = default;
};

/// Other users' packets at the bottleneck of one direction.
struct CrossTraffic {
  enum class Model : std::uint8_t { none, poisson, bulk };

  Model model = Model::none;
  Probability load;  // The share of the bottleneck's rate that Poisson traffic takes.
  bool operator==(const CrossTraffic&) const = default;
};

/// A recorded link in mahimahi's format, which takes the place of a constant rate.
struct RecordedLink {
  std::string label;  // Of its file in `Cell::path_files`. Empty: none.
  /// When 1500 bytes may leave, in ascending order. Null until the file is loaded.
  std::shared_ptr<const std::vector<Duration>> delivery_times;

  bool operator==(const RecordedLink& other) const { return label == other.label; }
};

/// How a packet selects its random draws for loss, jitter and reordering.
enum class DrawIndexing : std::uint8_t {
  by_position,  // Its index among all packets of its direction. Stored runs without paired samples have this.
  by_class,     // Its index among the packets of its class, such as SYNs or bare ACKs.
};

/// The emulated wire between the two hosts.
struct PathSpec {
  Duration rtt{};
  Duration jitter{};                       // Each packet's one-way delay varies evenly by up to this, either way.
  PerDirection<std::optional<Rate>> rate;  // Counts IP bytes. Empty: unlimited.
  PerDirection<Probability> loss;
  std::optional<double> burst;             // Mean run of losses, at least 1. Empty: independent losses.
  std::optional<Duration> burst_duration;  // Mean duration of a loss burst, in place of `burst`.
  PerDirection<CrossTraffic> cross_traffic;
  PerDirection<RecordedLink> recorded_link;
  Probability reorder;                      // The share of packets that are overtaken.
  std::optional<std::int64_t> queue_bytes;  // What may wait at the bottleneck. Empty: unlimited.
  std::optional<int> path_mtu;              // Of a hop whose MTU is below the hosts'.
  bool icmp = false;                        // Whether that hop reports what it drops.
  std::optional<int> mss_clamp;
  Middlebox middlebox = Middlebox::none;  // What a box does when the hello is not whole in the first segment.
  std::optional<PacketPosition> lose;     // One packet to lose on purpose. Not a setting: the drop map uses it.
  DrawIndexing draw_indexing = DrawIndexing::by_class;  // Not a setting: it is stored with `Cell::loss_key`.

  [[nodiscard]] bool is_lossy() const { return loss[Direction::up].value > 0 || loss[Direction::down].value > 0; }
  [[nodiscard]] bool has_bottleneck(Direction way) const { return rate[way] || !recorded_link[way].label.empty(); }
  [[nodiscard]] bool has_bottleneck() const { return has_bottleneck(Direction::up) || has_bottleneck(Direction::down); }
  bool operator==(const PathSpec&) const = default;
};

/// One of the paths that the samples of a cell draw from.
struct WeightedPath {
  std::string name;
  Probability weight;
  PathSpec path;
  bool operator==(const WeightedPath&) const = default;
};

enum class IpVersion : std::uint8_t { v4 = 4, v6 = 6 };

/// What every link must carry: RFC 791, section 3.1; RFC 8200, section 5.
[[nodiscard]] constexpr int get_min_mtu(IpVersion ip) { return ip == IpVersion::v4 ? 576 : 1280; }
enum class SynBackoff : std::uint8_t { exponential, linear };

/// How both hosts' kernels are set up.
struct TcpSpec {
  int mtu = 1500;
  IpVersion ip = IpVersion::v4;
  std::string cc = "cubic";
  int initcwnd = 10;
  bool nodelay = true;
  bool timestamps = true;
  SynBackoff syn_backoff = SynBackoff::exponential;
  Duration rto_min = std::chrono::milliseconds{200};
  auto operator<=>(const TcpSpec&) const = default;
};

enum class Transport : std::uint8_t { tcp, quic };
enum class AddressValidation : std::uint8_t { none, token, retry };

/// How both QUIC endpoints are set up. `mtu` and `ip` of `TcpSpec` apply to QUIC as well.
struct QuicSpec {
  AddressValidation address_validation = AddressValidation::none;
  Duration initial_rtt = std::chrono::milliseconds{333};
  std::int64_t datagram_bytes = 1200;  // UDP payload.
  auto operator<=>(const QuicSpec&) const = default;
};

/// How much slower than this host an endpoint is modelled to be.
struct CpuModel {
  double factor = 1;
  std::string profile;  // The label of a file from `calibrate`, in place of the factor.
  TurnCosts turns;      // That profile's entry for this cell.

  [[nodiscard]] bool is_modelled() const { return factor != 1 || !profile.empty(); }
  bool operator==(const CpuModel&) const = default;
};

/// The moments of a connection that `until` can name.
enum class Milestone : std::uint8_t { client_done, server_done, first_byte, last_byte };

enum class TimerStart : std::uint8_t { connect, hello };
enum class CryptoMode : std::uint8_t { fresh, replay };

/// One combination of settings, and how often to measure it.
struct Cell {
  std::string experiment;
  HandshakeSpec handshake;
  PathSpec path;                       // With a mix, a copy of the member with the largest weight.
  std::string path_name;               // Of the named path that `path` started from. Empty: none.
  std::vector<WeightedPath> path_mix;  // If not empty, each sample takes its path from here: see `get_sample_path`.
  Transport transport = Transport::tcp;
  TcpSpec tcp;
  QuicSpec quic;
  CryptoMode crypto = CryptoMode::fresh;
  TimerStart timer_start = TimerStart::connect;
  PerSide<CpuModel> cpu;
  Milestone until = Milestone::client_done;
  Duration timeout = std::chrono::seconds{10};
  std::uint32_t samples = 1000;
  std::uint32_t batches = 10;
  std::uint64_t seed = 0;
  InputFiles profile_files;
  InputFiles path_files;
  std::map<std::string, std::string, std::less<>> labels;  // The user's names for `group`, `cert` and `path`, by key.
  std::optional<std::uint64_t> loss_key;  // As a results file has it. Empty: derived from the seed and the settings.
  bool operator==(const Cell&) const = default;
};

/// Calls `visit` for `cell.path` and for each member of its mix. Change a cell's path only through this.
void for_each_path(auto& cell, const auto& visit) {
  visit(cell.path);
  for (auto& member : cell.path_mix) visit(member.path);
}
/// Whether `predicate` holds for `cell.path` or for a member of its mix.
[[nodiscard]] bool has_matching_path(const Cell& cell, const auto& predicate) {
  return predicate(cell.path) || std::ranges::any_of(cell.path_mix, predicate, &WeightedPath::path);
}

[[nodiscard]] inline bool is_lossy(const Cell& cell) {
  return has_matching_path(cell, [](const PathSpec& path) { return path.is_lossy(); });
}
[[nodiscard]] inline bool has_bottleneck(const Cell& cell) {
  return has_matching_path(cell, [](const PathSpec& path) { return path.has_bottleneck(); });
}
[[nodiscard]] inline bool is_modelled(const Cell& cell) {
  return cell.cpu[Side::client].is_modelled() || cell.cpu[Side::server].is_modelled();
}

}  // namespace pqshake
