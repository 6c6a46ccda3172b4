#include "analysis/capture_summary.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "capture/names.h"

namespace pqshake::analysis {
namespace {

constexpr std::size_t max_server_name_bytes = 255;
constexpr std::size_t max_key_exchange_count = 1000;

std::string describe_key_exchange(const capture::CapturedHandshake& connection) {
  const std::string group = connection.get_group()    ? get_group_name(*connection.get_group())
                            : connection.is_resumed() ? "resumed without a key share"
                                                      : "no named group seen";
  return capture::get_version_name(connection.get_version()) + ", " + group;
}

}  // namespace

void CaptureSummary::add_connection(const capture::CapturedHandshake& connection) {
  const protocol::Message& hello = connection.get_client_hello();
  const std::optional<bool> is_post_quantum = connection.is_post_quantum();
  const bool has_problem = connection.has_problem();
  const bool is_answered = connection.complete || connection.find_flight(capture::FlightKind::server) != nullptr;
  ++handshakes;
  has_secrets |= connection.has_secrets;
  complete += connection.complete ? 1 : 0;
  with_problems += has_problem ? 1 : 0;
  split_hellos += connection.flights.front().count_carriers(connection.flights.front().wire, hello) > 1 ? 1 : 0;
  offered_post_quantum += connection.offers_post_quantum() ? 1 : 0;
  post_quantum += is_post_quantum == true ? 1 : 0;
  unknown_group += is_answered && !is_post_quantum.has_value() ? 1 : 0;
  if (is_post_quantum.has_value()) {
    const std::string name = describe_key_exchange(connection);
    ++key_exchanges[key_exchanges.size() < max_key_exchange_count || key_exchanges.contains(name) ? name : "other"];
  }
  if (const capture::CaptureFinding* finding = connection.find_primary_problem()) {
    ProblemCounts& counts = problems[{finding->code, finding->side}];
    if (++counts.handshakes == 1 || connection.first_frame < counts.first_frame)
      counts.first_frame = connection.first_frame;
  }

  const std::optional<std::string>& name = hello.facts.server_name;
  ServerKey key = name ? ServerKey{.name = to_lower_case(std::string_view{*name}.substr(0, max_server_name_bytes))}
                       : ServerKey{.address = connection.server.address};
  if (server_names.size() >= max_server_name_count && !server_names.contains(key)) {
    ++unlisted_name_handshakes;
    return;
  }
  ServerCounts& counts = server_names[std::move(key)];
  ++counts.handshakes;
  counts.post_quantum += is_post_quantum == true ? 1 : 0;
  counts.with_problems += has_problem ? 1 : 0;
}

std::vector<std::pair<CaptureSummary::ServerKey, CaptureSummary::ServerCounts>> CaptureSummary::rank_server_names()
    const {
  std::vector<std::pair<ServerKey, ServerCounts>> ranked{server_names.begin(), server_names.end()};
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) {
    return std::pair{entry.second.with_problems, entry.second.handshakes};
  });
  return ranked;
}

}  // namespace pqshake::analysis
