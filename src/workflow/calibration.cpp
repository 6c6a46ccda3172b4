#include "workflow/calibration.h"

#include <algorithm>
#include <format>
#include <list>
#include <set>

#include "base/clock.h"
#include "base/error.h"
#include "plan/cpu_profile.h"
#include "tls/library.h"
#include "tls/pairing.h"
#include "workflow/environment.h"
#include "workflow/inputs.h"

namespace pqshake::workflow {
namespace {

using namespace std::chrono_literals;

// Each handshake is timed in several rounds, spread over the whole calibration, so that a device that heats up or
// is disturbed for a while affects all entries alike.
constexpr int calibration_round_count = 3;
constexpr int min_runs_per_round = 7;
constexpr Duration min_calibration_time = 1s;
constexpr Duration max_round_time = 1s;

struct HandshakeBenchmark {
  explicit HandshakeBenchmark(const HandshakeSpec& handshake) : spec{handshake}, pairing{handshake} {}

  [[nodiscard]] PerSide<TurnCosts> time_handshake() const {
    const PerSide<tls::TimedTurns> timed = pairing.measure_turns();
    PerSide<TurnCosts> costs;
    for (const Side side : {Side::client, Side::server}) {
      std::ranges::transform(timed[side], std::back_inserter(costs[side]), &tls::TimedTurn::get_cost);
    }
    return costs;
  }

  void run_round(Duration min_time) {
    const Instant start = get_monotonic_time();
    const PerSide<TurnCosts> cold = time_handshake();
    const std::size_t previous_count = runs.size();
    while (get_monotonic_time() - start < max_round_time &&
           (runs.size() < previous_count + min_runs_per_round || get_monotonic_time() - start < min_time)) {
      runs.push_back(time_handshake());
    }
    if (runs.size() == previous_count) runs.push_back(cold);  // So slow that cold caches do not matter.
  }

  HandshakeSpec spec;
  tls::Pairing pairing;
  std::vector<PerSide<TurnCosts>> runs;
};

CpuProfile measure_cpu_profile(std::span<const Cell> cells, const CalibrationProgress& progress) {
  const std::string& provider = cells.front().handshake.get_provider_module();
  std::list<HandshakeBenchmark> benchmarks;
  std::set<std::string> keys;
  for (const Cell& cell : cells) {
    if (cell.handshake.get_provider_module() != provider)
      throw InputError{"a profile is of one provider: calibrate each by itself"};
    if (keys.insert(plan::make_profile_key(cell.handshake)).second) benchmarks.emplace_back(cell.handshake);
  }

  const std::int64_t total_count = calibration_round_count * std::ssize(benchmarks);
  std::int64_t completed_count = 0;
  while (completed_count < total_count) {
    for (HandshakeBenchmark& benchmark : benchmarks) {
      benchmark.run_round(min_calibration_time / total_count);
      progress(++completed_count, total_count);
    }
  }

  CpuProfile profile{.device = describe_host()};
  std::ranges::copy(tls::describe_library(provider), std::back_inserter(profile.device));
  for (const HandshakeBenchmark& benchmark : benchmarks)
    profile.entries.push_back({benchmark.spec, compute_median_turns(benchmark.runs)});
  return profile;
}

/// Throws `InputError` if the two were measured with different processors or libraries.
void check_same_device(const CpuProfile& profile, const CpuProfile& existing) {
  for (const auto& [key, value] : existing.device) {
    if (key != "cpu" && key != "openssl" && key != "providers") continue;
    const auto current = std::ranges::find(profile.device, key, [](const auto& fact) { return fact.first; });
    if (current == profile.device.end() || current->second == value) continue;
    throw InputError{std::format("that profile was made with {} = {}, and here it is {}: write a new one", key, value,
                                 current->second)};
  }
}

std::vector<Cell> make_calibration_cells(const CalibrationRequest& calibration) {
  plan::Request request{.flags = calibration.settings, .file = calibration.plan_file};
  // A plan may name the profile that this calibration is to complete.
  request.flags["client_cpu"] = request.flags["server_cpu"] = "1x";
  if (!request.file) {
    request.defaults = {{"cert", "ecdsa-p256,rsa2048,mldsa44,mldsa65,mldsa87"},
                        {"group", "x25519,P-256,MLKEM512,MLKEM768,MLKEM1024,X25519MLKEM768"},
                        {"mode", "full,resume,resume-psk,early-data"}};
    if (!request.flags.contains("provider")) request.defaults["group"] += ",hqc1,x25519_hqc1,hqc3,x25519_hqc3,hqc5";
    if (request.flags.contains("server_groups")) request.defaults["mode"] = "full";  // A retry rules out early data.
  }
  return make_identified_plan(request).cells;
}

}  // namespace

PerSide<TurnCosts> compute_median_turns(std::span<const PerSide<TurnCosts>> runs) {
  PerSide<TurnCosts> medians = runs.front();
  std::vector<Duration> times(runs.size());
  for (const Side side : {Side::client, Side::server}) {
    for (std::size_t turn = 0; turn < medians[side].size(); ++turn) {
      for (const auto part : {&TurnCost::lead, &TurnCost::rest}) {
        std::ranges::transform(runs, times.begin(), [&](const auto& run) { return run[side].at(turn).*part; });
        std::ranges::sort(times);
        medians[side][turn].*part = std::chrono::round<std::chrono::microseconds>(times[times.size() / 2]);
      }
    }
  }
  return medians;
}

CalibrationResult calibrate_device(const CalibrationRequest& request, const CalibrationProgress& progress) {
  const std::vector<Cell> cells = make_calibration_cells(request);
  const OutputFile output = request.open_output(list_input_paths(cells));
  const std::filesystem::path& path = output.get_path();
  const CpuProfile existing = request.keeps_other_entries ? plan::read_cpu_profile(path) : CpuProfile{};

  CalibrationResult result{.path = path, .profile = measure_cpu_profile(cells, progress)};
  check_same_device(result.profile, existing);
  output.write_content(tls::to_bytes(request.keeps_other_entries
                                         ? plan::update_profile_text(path, result.profile.entries)
                                         : plan::to_toml(result.profile)));
  if (request.keeps_other_entries) result.profile = plan::read_cpu_profile(path);
  for (const CpuProfile::Entry& entry : result.profile.entries) {
    result.entry_flags.push_back(plan::format_profile_flags(entry.handshake));
  }
  return result;
}

}  // namespace pqshake::workflow
