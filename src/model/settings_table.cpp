// The one table of settings. To add one: a member in cell.h, and a row here.

#include <limits>
#include <tuple>
#include <type_traits>

#include "model/named_paths.h"
#include "model/settings.h"
#include "model/value_kinds.h"

namespace pqshake {
namespace {

using namespace value_kinds;
using Area = Setting::Area;

/// What a row says in words.
struct About {
  Text key;
  Area area;
  Text examples;
  Text help;
};

/// A row with what `Kind` says about its values, and without accessors.
template <class Kind>
constexpr Setting describe_setting(About about) {
  Setting setting{about.key, about.area, about.examples, about.help};
  if constexpr (requires { Kind::unit_suffix; }) setting.unit_suffix = Kind::unit_suffix;
  if constexpr (requires { &Kind::is_file_name; }) setting.names_file = Kind::is_file_name;
  setting.takes_range = requires { Kind::takes_range; };
  return setting;
}

/// The row for a `Kind` of value, kept in the member of a cell that `Member` returns.
template <class Kind, class Member>
constexpr Setting make_setting(About about, Member /*member*/) {
  using Stored = std::remove_reference_t<decltype(Member{}(std::declval<Cell&>()))>;
  Setting setting = describe_setting<Kind>(about);
  setting.parse = [](Cell& cell, Text text) { Member{}(cell) = static_cast<Stored>(Kind::parse_text(text)); };
  setting.print = [](const Cell& cell) { return Kind::format_value(Member{}(cell)); };
  if constexpr (requires { &Kind::to_field; })
    setting.field = [](const Cell& cell) { return Kind::to_field(Member{}(cell)); };
  return setting;
}

/// What a path setting prints if the members of a mix have different values.
constexpr Text per_member_text = "as path";

template <class Member>
bool differs_between_members(const Cell& cell) {
  return has_matching_path(cell, [&](const PathSpec& path) { return Member{}(path) != Member{}(cell.path); });
}

/// Like `make_setting`, for a member of `PathSpec`. It sets that member in every path of a mix.
template <class Kind, class Member>
constexpr Setting make_path_setting(About about, Member /*member*/) {
  Setting setting = describe_setting<Kind>(about);
  setting.parse = [](Cell& cell, Text text) {
    if (text == per_member_text && !cell.path_mix.empty()) return;
    const auto value = Kind::parse_text(text);
    for_each_path(cell, [&](PathSpec& path) { Member{}(path) = value; });
  };
  setting.print = [](const Cell& cell) {
    return differs_between_members<Member>(cell) ? std::string{per_member_text}
                                                 : Kind::format_value(Member{}(cell.path));
  };
  if constexpr (requires { &Kind::to_field; }) {
    setting.field = [](const Cell& cell) {
      return differs_between_members<Member>(cell) ? Field{} : Kind::to_field(Member{}(cell.path));
    };
  }
  return setting;
}

/// The shorthand that sets both directions of a `PerDirection` member of `PathSpec`.
template <class Kind, class Member>
constexpr Setting make_shorthand(About about, Member /*member*/) {
  Setting setting = describe_setting<Kind>(about);
  setting.unit_suffix = {};
  setting.parse = [](Cell& cell, Text text) {
    const auto value = Kind::parse_text(text);
    for_each_path(cell, [&](PathSpec& path) { Member{}(path).values.fill(value); });
  };
  return setting;
}

constexpr Setting allow_label(Setting setting) {
  setting.takes_label = true;
  return setting;
}

#define AT(member) [](auto& owner) -> auto& { return owner.member; }  // NOLINT(bugprone-macro-parentheses)

// A single named path only sets other settings, so it is no part of a cell's identity and prints as none.
Setting make_named_path_setting(About about) {
  Setting setting{about.key, about.area, about.examples, about.help};
  setting.parse = [](Cell& cell, Text text) {
    if (is_none_text(text)) return cell.path_mix.clear();
    assign_path(cell, text);
  };
  setting.print = [](const Cell& cell) { return format_or_none(cell.path_mix.empty() ? "" : format_path_name(cell)); };
  setting.field = [](const Cell& cell) {
    const std::string name = format_path_name(cell);
    return name.empty() ? Field{} : Field{name};
  };
  return setting;
}

std::vector<std::string> parse_group_list(Text text, const Cell& cell) {
  return parse_groups(text, !cell.handshake.provider.empty());
}

void parse_server_groups(Cell& cell, Text text) {
  cell.handshake.server_groups.clear();
  if (is_none_text(text) || normalize_name(text) == "asgroup") return;
  for (const Text tuple : split_text(text, '/')) cell.handshake.server_groups.push_back(parse_group_list(tuple, cell));
}

std::string print_server_groups(const Cell& cell) {
  std::vector<std::string> tuples;
  tuples.reserve(cell.handshake.server_groups.size());
  for (const auto& tuple : cell.handshake.server_groups) tuples.push_back(join_values(tuple, ":"));
  return tuples.empty() ? "as group" : join_values(tuples, "/");
}

using OptionalRate = Optional<BitRate, unlimited>;
using Mtu = Integer<576, 9216>;
constexpr auto up = Direction::up;
constexpr auto down = Direction::down;

std::vector<Setting> make_table() {
  using enum Area;
  return {
      // First, because it decides which names of groups are known.
      make_setting<Provider>({"provider", handshake, "oqsprovider, ./my.so",
                              "another OpenSSL provider, whose groups take the place of ours"},
                             AT(handshake.provider)),
      allow_label({"group", handshake, "x25519, hqc3, X25519MLKEM768+x25519", "key exchange; A+B sends two key shares",
                   [](Cell& cell, Text text) { cell.handshake.shares = parse_group_list(text, cell); },
                   [](const Cell& cell) { return join_values(cell.handshake.shares, "+"); }}),
      {"also_offer", handshake, "x25519:P-256", "groups that the client offers without a key share",
       [](Cell& cell, Text text) {
         cell.handshake.also_offer = is_none_text(text) ? std::vector<std::string>{} : parse_group_list(text, cell);
       },
       [](const Cell& cell) { return join_values(cell.handshake.also_offer, ":"); }},
      {"server_groups", handshake, "x25519:P-256, X25519MLKEM768/x25519",
       "all groups that the server accepts; it prefers those before a / even at the cost of a retry",
       parse_server_groups, print_server_groups},
      make_setting<Hello>(
          {"hello", handshake, "tls13, browser, 1800B",
           "the ClientHello: OpenSSL's stock offer, TLS 1.3 only, a browser's size, or padded to a size"},
          AT(handshake.hello)),
      make_setting<ServerName>({"sni", handshake, "example.com, none", "server name in the ClientHello"},
                               AT(handshake.sni)),
      make_setting<Protocols>({"alpn", handshake, "h2:http/1.1", "application protocols offered"}, AT(handshake.alpn)),
      allow_label(make_setting<Certificate<true>>(
          {"cert", handshake, "rsa2048, mldsa65, sig-897-666, fullchain.pem, https://host",
           "the server's certificate: a generated kind, or your own chain, which is cloned if it has no key"},
          AT(handshake.cert))),
      make_setting<Certificate<false>>(
          {"client_cert", handshake, "ed25519, mldsa44", "the client's certificate, likewise"},
          AT(handshake.client_cert)),
      make_setting<ChainLength>(
          {"chain", handshake, "2, leaf",
           "certificates sent, without the root; your own chain is sent whole unless this is leaf, or 2 or more"},
          AT(handshake.chain)),
      make_setting<Rekey>({"rekey", handshake, "mldsa44", "your chain with every key and signature of this algorithm"},
                          AT(handshake.rekey)),
      make_setting<Issuers>({"issuers", handshake, "mldsa65:mldsa87",
                             "the algorithms above the leaf, upward; the last is the root, which is not sent"},
                            AT(handshake.issuers)),
      make_setting<Choice<CertificateProfile, certificate_profiles>>(
          {"cert_profile", handshake, "web", "web gives generated certificates the extensions that a public CA adds"},
          AT(handshake.cert_profile)),
      make_setting<Integer<0, 8>>({"scts", handshake, "2", "signed certificate timestamps in the leaf"},
                                  AT(handshake.scts)),
      make_setting<Switch>({"ocsp_stapling", handshake, "on", "the server sends an OCSP response"},
                           AT(handshake.ocsp_stapling)),
      make_setting<Choice<MerkleCertificate, merkle_certificates>>(
          {"merkle_cert", handshake, "landmark, standalone", "a Merkle Tree Certificate, modelled by its size"},
          AT(handshake.merkle_cert)),
      make_setting<Choice<CertificateCompression, certificate_compressions>>(
          {"cert_compression", handshake, "zlib, zstd, brotli", "certificate compression (RFC 8879)"},
          AT(handshake.cert_compression)),
      make_setting<Choice<Mode, modes>>(
          {"mode", handshake, "resume, resume-psk, early-data",
           "a full handshake, or resumption: with a key share, without one, or with the request as early data"},
          AT(handshake.mode)),
      make_setting<ResponseSize>({"response", handshake, "50KB", "size of the reply to one request, up to 10MiB"},
                                 AT(handshake.response_bytes)),
      make_setting<Choice<Transport, transports>>({"transport", handshake, "quic", "what carries the handshake"},
                                                  AT(transport)),

      allow_label(
          make_named_path_setting({"path", path, "lte, geo-satellite, lte:40%+wifi:60%",
                                   "a named path, or a mix of them by weight; any other path setting overrides it"})),
      make_path_setting<Time<0, 60'000>>({"rtt", path, "50ms, 0.6s", "round-trip time"}, AT(rtt)),
      make_path_setting<Time<0, 30'000>>(
          {"jitter", path, "5ms", "each packet's one-way delay varies evenly by up to this; order is kept"},
          AT(jitter)),
      make_shorthand<OptionalRate>(
          {"rate", path, "1Mbit, 256kbit/s", "bottleneck rate in both directions, counting IP bytes"}, AT(rate)),
      make_path_setting<OptionalRate>({"rate_up", path, "1Mbit", "rate from client to server"}, AT(rate[up])),
      make_path_setting<OptionalRate>({"rate_down", path, "20Mbit", "rate from server to client"}, AT(rate[down])),
      make_path_setting<TraceFile>(
          {"trace_up", path, "lte.up", "a recorded link in mahimahi's format, in place of rate_up"},
          AT(recorded_link[up])),
      make_path_setting<TraceFile>({"trace_down", path, "lte.down", "a recorded link in place of rate_down"},
                                   AT(recorded_link[down])),
      make_shorthand<Share>({"loss", path, "1%, 0%..5%:1%", "share of packets lost in each direction"}, AT(loss)),
      make_path_setting<Share>({"loss_up", path, "5%", "loss from client to server"}, AT(loss[up])),
      make_path_setting<Share>({"loss_down", path, "5%", "loss from server to client"}, AT(loss[down])),
      make_path_setting<Burst>(
          {"burst", path, "30ms, 3", "mean duration of a loss burst, or its mean number of packets"},
          [](auto& spec) { return std::tie(spec.burst, spec.burst_duration); }),
      make_path_setting<Share>(
          {"reorder", path, "1%", "share of packets that are delayed so that others overtake them"}, AT(reorder)),
      make_path_setting<Optional<QueueSize, unlimited>>(
          {"queue", path, "16KB", "bytes that may wait at the bottleneck"}, AT(queue_bytes)),
      make_shorthand<CrossTrafficLoad>(
          {"cross_traffic", path, "60%, bulk",
           "other traffic in both directions: a share of the rate, or a transfer that keeps filling the queue"},
          AT(cross_traffic)),
      make_path_setting<CrossTrafficLoad>(
          {"cross_traffic_up", path, "60%, bulk", "other traffic from client to server"}, AT(cross_traffic[up])),
      make_path_setting<CrossTrafficLoad>(
          {"cross_traffic_down", path, "60%, bulk", "other traffic from server to client"}, AT(cross_traffic[down])),
      make_path_setting<Optional<Mtu, none>>({"path_mtu", path, "1400", "a hop narrower than the hosts' own links"},
                                             AT(path_mtu)),
      make_path_setting<Switch>({"icmp", path, "on", "whether the narrow hop reports the packets that it drops"},
                                AT(icmp)),
      make_path_setting<Optional<Integer<256, 9176>, none>>(
          {"mss_clamp", path, "1360", "a hop lowers the MSS in each SYN to this"}, AT(mss_clamp)),
      make_path_setting<Choice<Middlebox, middleboxes>>(
          {"middlebox", path, "drop, reset", "what a box does when the ClientHello is not whole in its first segment"},
          AT(middlebox)),

      make_setting<Mtu>({"mtu", tcp, "1280, 576..1500", "MTU of both hosts' links, from 576 to 9216"}, AT(tcp.mtu)),
      make_setting<Ip>({"ip", tcp, "6", "IP version"}, AT(tcp.ip)),
      make_setting<CongestionControl>({"cc", tcp, "bbr, reno", "congestion control"}, AT(tcp.cc)),
      make_setting<Integer<1, 1000>>({"initcwnd", tcp, "4, 20", "initial congestion window, in segments"},
                                     AT(tcp.initcwnd)),
      make_setting<Switch>({"nodelay", tcp, "off", "TCP_NODELAY; off leaves Nagle's algorithm on"}, AT(tcp.nodelay)),
      make_setting<Switch>({"timestamps", tcp, "off", "the TCP timestamp option, 12 bytes a segment"},
                           AT(tcp.timestamps)),
      make_setting<Choice<SynBackoff, backoffs>>(
          {"syn_backoff", tcp, "linear",
           "whether the wait for a lost SYN doubles at once, or first stays at 1 s as since Linux 6.5"},
          AT(tcp.syn_backoff)),
      make_setting<Time<1, 1000>>({"rto_min", tcp, "50ms", "minimum retransmission timeout"}, AT(tcp.rto_min)),

      make_setting<Choice<AddressValidation, address_validations>>(
          {"address_validation", quic, "token, retry",
           "the client has a token from an earlier connection, or the server sends a Retry"},
          AT(quic.address_validation)),
      make_setting<Time<1, 10'000>>({"initial_rtt", quic, "100ms", "the RTT assumed until one is measured"},
                                    AT(quic.initial_rtt)),
      make_setting<DatagramSize>({"datagram_size", quic, "1250B", "maximum UDP payload of both endpoints"},
                                 AT(quic.datagram_bytes)),

      make_setting<Processor>(
          {"client_cpu", cpu, "8x, pi4.toml", "a slower client: a factor, or a profile from calibrate"},
          AT(cpu[Side::client])),
      make_setting<Processor>({"server_cpu", cpu, "8x, pi4.toml", "a slower server, likewise"}, AT(cpu[Side::server])),

      make_setting<Choice<CryptoMode, crypto_modes>>(
          {"crypto", sampling, "replay", "compute each handshake afresh, or replay recorded ones, which is faster"},
          AT(crypto)),
      make_setting<Choice<TimerStart, timer_starts>>(
          {"timer_start", sampling, "hello", "where total_ms starts; hello leaves the TCP connection out"},
          AT(timer_start)),
      make_setting<Choice<Milestone, milestones>>(
          {"until", sampling, "server, first-byte, last-byte", "the moment that total_ms and the timeout run to"},
          AT(until)),
      make_setting<Time<1, 120'000>>({"timeout", sampling, "30s", "deadline of each handshake, up to 120s"},
                                     AT(timeout)),
      make_setting<Integer<1, 100'000'000>>({"samples", sampling, "10000", "handshakes per cell, over all batches"},
                                            AT(samples)),
      make_setting<Integer<1, 1000>>({"batches", sampling, "20", "parts into which each cell is split and interleaved"},
                                     AT(batches)),
      make_setting<Integer<0, std::numeric_limits<std::int64_t>::max()>>(
          {"seed", sampling, "42", "decides every loss; it is always recorded"}, AT(seed)),
  };
}

#undef AT

}  // namespace

std::span<const Setting> get_all_settings() {
  static const std::vector<Setting> table = make_table();
  return table;
}

}  // namespace pqshake
