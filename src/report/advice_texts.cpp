#include "report/advice_texts.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <format>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "model/settings.h"
#include "model/values.h"
#include "report/estimates.h"
#include "report/names.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using analysis::Change;
using analysis::Gain;
using analysis::Scenario;
using analysis::TransportAdvice;

MitigationText describe_change(const Change& change) {
  const std::string algorithm = format_proper_name(change.value);
  switch (change.kind) {
    using enum Change::Kind;
    case initial_window:
      return {"initcwnd",
              "an initial window of " + change.value,
              "Every connection starts with a larger burst, which a small buffer may drop.",
              {"ip route change $(ip route show default) initcwnd " + change.value}};
    case smaller_chain:
      return {"smaller-chain",
              "a chain in " + algorithm,
              "It may have a lower security category, and your CA must issue it.",
              {std::format("ssl_certificate {}-chain.pem;", change.value)}};
    case without_root:
      return {"shorter-chain",
              "a chain without its root",
              "It has no drawback, as clients have their roots.",
              {"ssl_certificate chain-without-root.pem;"}};
    case without_intermediate:
      return {"shorter-chain",
              "a chain without its last certificate",
              "Clients that do not already have that certificate reject the chain.",
              {"ssl_certificate chain-without-last.pem;"}};
    case without_stapling:
      return {"no-ocsp-stapling",
              "no OCSP stapling",
              "Clients must check revocation themselves, and Must-Staple forbids it.",
              {"ssl_stapling off;"}};
    case compression:
      return {"compression",
              "certificate compression",
              "It needs Brotli in both TLS libraries, and nginx 1.29.1 without OCSP stapling.",
              {"ssl_certificate_compression on;"}};
    case nodelay:
      return {"nodelay", "TCP_NODELAY", "Small writes are not merged into fewer packets.", {"tcp_nodelay on;"}};
    case resumption:
      return {"resumption",
              "resumption",
              "It helps only clients that return while their ticket is valid.",
              {"ssl_session_cache shared:SSL:10m; ssl_session_timeout 1d;"}};
    case address_token:
      return {"address-token",
              "an address token",
              "It helps only returning clients, and nginx then costs new ones a Retry.",
              {"quic_retry on;"}};
    case modelled_signatures:
      return {"smaller-chain", std::format("a chain in {} (modelled)", algorithm),
              "Servers and clients do not support it yet, and its CPU time is not included."};
    case merkle_certificate:
      return {"merkle-cert", "a Merkle Tree Certificate (modelled)",
              "Servers do not support it yet, and each client needs a recent landmark."};
  }
  std::unreachable();
}

std::string format_advice_ms(double ms) { return format_rounded_ms(ms) + " ms"; }

/// Empty if they are equal or unknown.
std::string describe_added_round_trips(const TransportAdvice& advice, Scenario before, Scenario after) {
  const auto& old_budget = advice.get_scenario(before).budget;
  const auto& new_budget = advice.get_scenario(after).budget;
  if (!old_budget || !new_budget || new_budget->round_trips <= old_budget->round_trips) return {};
  const int count = new_budget->round_trips - old_budget->round_trips;
  return count == 1 ? "a round trip" : format_count(count, "round trip");
}

/// A predicate: "adds a round trip, and takes the median from 131 to 195 ms".
std::string describe_step_cost(const TransportAdvice& advice, Scenario before, Scenario after) {
  const Gain gain = advice.estimate_step_gain(after);
  const double old_ms = advice.get_scenario(before).measurement.estimate_percentile(0.5).value;
  const double new_ms = advice.get_scenario(after).measurement.estimate_percentile(0.5).value;
  if (!std::isfinite(old_ms) || !std::isfinite(new_ms))
    return "has no known median, because too many handshakes time out";
  const std::string round_trips = describe_added_round_trips(advice, before, after);
  const std::string change =
      std::format("takes the median from {} to {}", format_rounded_ms(old_ms), format_advice_ms(new_ms));
  if (!round_trips.empty()) return std::format("adds {}, and {}", round_trips, change);
  if (gain.verdict == Gain::Verdict::negligible) {
    return std::format("costs next to nothing: at most {} on a median of {}",
                       format_advice_ms(std::max(0.1, -gain.p50_ms.low)), format_advice_ms(old_ms));
  }
  if (gain.verdict == Gain::Verdict::within_noise)
    return std::format("makes no measurable difference to the median of {}", format_advice_ms(old_ms));
  const bool is_median_changed =
      !gain.p50_ms.contains_value(0) && std::abs(gain.p50_ms.value) * 2 > std::abs(gain.mean_ms.value);
  return is_median_changed
             ? change
             : std::format("{}, and changes the mean by {} ms", change, format_ms_delta(-gain.mean_ms.value));
}

std::string describe_saving(const Gain& gain) {
  if (!std::isfinite(gain.p50_ms.value) || gain.p50_ms.low <= 0 || gain.p50_ms.value * 2 < gain.mean_ms.value)
    return std::format("{} on average", format_advice_ms(gain.mean_ms.value));
  return std::format("{} at the median", format_advice_ms(gain.p50_ms.value));
}

std::string describe_recommendation(const TransportAdvice& advice) {
  if (const analysis::MitigationResult* best = analysis::select_recommendation(advice.mitigations))
    return std::format("Use {}: it saves {}.", describe_mitigation(*best).title, describe_saving(best->gain));
  if (advice.estimate_step_gain(Scenario::pq_chain).verdict != Gain::Verdict::harms)
    return std::format("No change is needed for {}.", get_title(advice.transport));
  return "No change that works for every client today makes a first visit measurably faster.";
}

/// What would make the post-quantum chain slower than it was measured.
std::string describe_risks(const TransportAdvice& advice) {
  std::string text;
  for (const analysis::MitigationResult& mitigation : advice.mitigations) {
    if (!mitigation.existing_gain || mitigation.existing_gain->verdict != Gain::Verdict::helps) continue;
    text += std::format(" Keep {} on: it saves {}.", describe_mitigation(mitigation).title,
                        describe_saving(*mitigation.existing_gain));
  }
  const analysis::ScenarioResult& pq_chain = advice.get_scenario(Scenario::pq_chain);
  for (const analysis::LinkBudget& tunnel : pq_chain.tunnel_budgets) {
    if (tunnel.budget && pq_chain.budget && tunnel.budget->round_trips > pq_chain.budget->round_trips)
      return text + std::format(" Users with an MTU of {} ({}) wait another round trip.", tunnel.mtu, tunnel.link_name);
  }
  return text;
}

std::string describe_returning_gain(const TransportAdvice& advice) {
  const auto found = std::ranges::find_if(advice.mitigations, [](const analysis::MitigationResult& mitigation) {
    return mitigation.gain.verdict == Gain::Verdict::helps && !mitigation.changes.front().helps_first_visit();
  });
  if (found == advice.mitigations.end()) return {};
  return std::format(" For returning clients, {} saves {}.", describe_mitigation(*found).title,
                     describe_saving(found->gain));
}

std::string describe_busy_path(const TransportAdvice& advice) {
  const analysis::BusyPathTrial* limit = advice.find_busy_path_limit();
  if (!limit) {
    const analysis::BusyPathTrial& last = advice.busy_path_trials.back();
    return std::format("It still saves {} on a busy path with a buffer of only {}.", describe_saving(last.gain),
                       format_size(last.queue_bytes));
  }
  const std::string outcome = std::format(
      "with {} {}", format_size(limit->queue_bytes),
      limit->gain.verdict == Gain::Verdict::harms ? "it makes handshakes slower" : "it has no measurable gain");
  if (limit == advice.busy_path_trials.data())
    return std::format("On a busy path, even {} of buffer is too little: {}.", format_size(limit->queue_bytes),
                       outcome);
  return std::format("On a busy path it helps with a buffer of {}, but {}.", format_size((limit - 1)->queue_bytes),
                     outcome);
}

}  // namespace

MitigationText describe_mitigation(const analysis::MitigationResult& mitigation) {
  MitigationText joined{.name = "together"};
  for (const Change& change : mitigation.changes) {
    MitigationText text = describe_change(change);
    text.flags = std::format("{} {}", find_setting(change.key)->get_flag(), change.value);
    for (const std::string& key : change.obsolete_keys) text.flags += ", no " + find_setting(key)->get_flag();
    if (mitigation.changes.size() == 1) return text;
    const auto append = [](std::string& to, std::string_view separator, const std::string& item) {
      to.append(to.empty() ? "" : separator).append(item);
    };
    append(joined.title, &change == &mitigation.changes.back() ? " and " : ", ", text.title);
    if (change.kind != Change::Kind::without_root) append(joined.drawback, " ", text.drawback);
    append(joined.flags, " ", text.flags);
    joined.configuration.append_range(text.configuration);
  }
  joined.title = "the combination of " + joined.title;
  return joined;
}

std::string_view get_name(Scenario scenario) {
  return std::array{"current", "hybrid", "pq-chain"}.at(std::to_underlying(scenario));
}

std::string_view get_name(Gain::Verdict verdict) {
  return std::array{"helps", "negligible", "within-noise", "harms"}.at(std::to_underlying(verdict));
}

std::string_view get_title(Transport transport) { return transport == Transport::tcp ? "TCP" : "QUIC"; }

std::vector<std::string> list_advice_conclusions(const analysis::Advice& advice) {
  const TransportAdvice& first = advice.transports.front();
  std::vector<std::string> sentences;
  sentences.push_back(
      analysis::is_hybrid_in_use(advice.chain)
          ? "This server already uses hybrid key exchange."
          : std::format("Hybrid key exchange {}.", describe_step_cost(first, Scenario::current, Scenario::hybrid)));
  if (advice.chain.server && advice.chain.server->group.empty())
    sentences.back() += " This server chose TLS 1.2, so it first needs TLS 1.3, which all these figures assume.";
  std::string chain = std::format("A chain in {} {}.", format_proper_name(advice.post_quantum_kind),
                                  describe_step_cost(first, Scenario::hybrid, Scenario::pq_chain));
  if (const auto excess = first.compute_excess_bytes())
    chain += std::format(" It is {} too large to avoid that.", format_count(*excess, "byte"));
  sentences.push_back(std::move(chain));
  sentences.push_back(describe_recommendation(first));
  if (!first.busy_path_trials.empty()) sentences.back() += ' ' + describe_busy_path(first);
  sentences.back() += describe_risks(first);
  for (const TransportAdvice& other : advice.transports | std::views::drop(1)) {
    std::string text = std::format("Over {}, the chain {}.", get_title(other.transport),
                                   describe_step_cost(other, Scenario::hybrid, Scenario::pq_chain));
    if (other.estimate_step_gain(Scenario::pq_chain).verdict == Gain::Verdict::harms)
      text += ' ' + describe_recommendation(other) + describe_returning_gain(other);
    sentences.push_back(std::move(text));
  }
  return sentences;
}

std::string describe_advice_chain(const ChainDescription& chain) {
  std::vector<std::string> kinds;
  int der_bytes = 0;
  for (const CertificateDescription& certificate : chain.certificates) {
    kinds.push_back(format_proper_name(certificate.key_kind) + (certificate.is_self_signed ? " (root)" : ""));
    der_bytes += certificate.der_bytes;
  }
  return std::format("{}; {}, {}", join_items(kinds, ", "), format_count(chain.certificates.front().sct_count, "SCT"),
                     format_count(der_bytes, "byte"));
}

std::string format_rounded_ms(double ms) {
  if (!std::isfinite(ms)) return "unknown";
  return std::abs(ms) < 10 ? std::format("{:.1f}", std::round(ms * 10) / 10 + 0.0) : format_count(std::llround(ms));
}

std::string capitalize_first(std::string text) {
  if (!text.empty()) text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

}  // namespace pqshake::report
