#include "workflow/host_checks.h"

#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <format>
#include <map>

#include "analysis/statistics.h"
#include "backend/tcp/engine.h"
#include "base/error.h"
#include "os/priority.h"
#include "os/refusal.h"
#include "plan/plan.h"
#include "store/writer.h"
#include "tls/library.h"
#include "workflow/environment.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

using enum HostCheck::CheckStatus;

struct CheckResult {
  HostCheck::CheckStatus status;
  std::string detail;
};

std::map<std::string, std::string> index_by_key(const Environment& facts) { return {facts.begin(), facts.end()}; }

std::vector<Cell> make_check_cells(plan::SettingTexts flags) {
  return plan::make_plan({.flags = std::move(flags), .defaults = {{"group", "X25519MLKEM768"}}}).cells;
}

CheckResult describe_machine() {
  auto facts = index_by_key(describe_host());
  return {ok, std::format("{} on {}, {} cores", facts["kernel"], facts["cpu"], facts["cores"])};
}

CheckResult check_cpu_quota() {
  const auto quota = os::get_binding_cpu_quota();
  return {ok, quota ? std::format("{:g} cores: runs stay below it", *quota) : "none"};
}

/// After entering the user namespace, as `run` does.
CheckResult check_results_file() {
  const RunHeader header{.plan = plan::make_plan({})};
  std::filesystem::path path;
  try {
    path = store::Writer{"pqshake-doctor.sqlite", IfExists::number, header}.get_path();
  } catch (const std::exception& error) {
    const std::string cause = os::explain_lost_file_access();
    return {failed, std::format("{}\n{}", error.what(),
                                cause.empty() ? "Change to a writable directory, or give 'run' one with -o." : cause)};
  }
  std::filesystem::remove(path);
  return {ok, "can be written in the current directory"};
}

CheckResult check_openssl() {
  return {ok, std::format("{}, with {} groups", index_by_key(tls::describe_library())["openssl"],
                          tls::get_available_groups().size())};
}

CheckResult check_provider() {
  (void)tls::Library::load_with_provider({}).get_group("hqc1");
  auto facts = index_by_key(tls::describe_library());
  return {ok, std::format("HQC revision {}, kernel {}", facts["hqc_revision"], facts["hqc_kernel"])};
}

CheckResult check_open_files() {
  constexpr rlim_t recommended_file_count = 16'384;
  rlimit limit{};
  check_syscall(::getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  if (limit.rlim_max >= recommended_file_count) return {ok, std::format("up to {}", limit.rlim_max)};
  return {warning, std::format("only {}, so runs on long paths are slower: raise 'nofile' in /etc/security/limits.conf",
                               limit.rlim_max)};
}

CheckResult check_namespaces() {
  tcp::check_cells(make_check_cells({}));
  return {ok, "private network namespaces, veth and packet sockets work"};
}

/// A setting that not every kernel has.
CheckResult check_optional_feature(const std::string& key, const std::string& value) {
  try {
    tcp::check_cells(make_check_cells({{key, value}}));
  } catch (const std::exception& error) {
    return {warning, error.what()};
  }
  return {ok, "available"};
}

CheckResult run_self_test() {
  constexpr double two_round_trips_ms = 40;
  constexpr double max_cpu_ms = 20;  // Enough for the cryptography on a small board.
  const auto samples =
      measure_in_memory(make_check_cells({{"rtt", "20ms"}, {"samples", "200"}, {"timeout", "2s"}}), {});
  std::vector<double> times;
  for (const Sample& sample : samples) {
    if (sample.status != Status::ok) return {failed, "a handshake on a clean path did not complete: " + sample.reason};
    times.push_back(to_ms(sample.total));
  }
  const double median = analysis::Distribution{times, analysis::unbounded}.estimate_percentile(0.5).value;
  const std::string result =
      std::format("{} handshakes over two round trips of 20 ms: P50 {:.1f} ms", samples.size(), median);
  if (median < two_round_trips_ms) return {failed, result + ", which is impossible: please report this"};
  if (median > two_round_trips_ms + max_cpu_ms || std::ranges::any_of(samples, &Sample::disturbed)) {
    return {warning, result + ": this host is slow or busy"};
  }
  return {ok, result};
}

}  // namespace

std::vector<HostCheck> check_host() {
  std::vector<HostCheck> checks;
  const auto run_check = [&](const std::string& name, const auto& check) {
    try {
      const CheckResult result = check();
      checks.push_back({name, result.status, result.detail});
    } catch (const std::exception& error) {
      checks.push_back({name, failed, error.what()});
    }
    return checks.back().status != failed;
  };
  run_check("host", describe_machine);
  run_check("cpu quota", check_cpu_quota);
  run_check("openssl", check_openssl);
  run_check("provider", check_provider);
  run_check("open files", check_open_files);
  if (!run_check("namespaces", check_namespaces)) return checks;
  run_check("results file", check_results_file);
  for (const auto& feature : plan::SettingTexts{{"cc", "bbr"}, {"ip", "6"}, {"syn_backoff", "linear"}}) {
    run_check(std::format("{} = {}", feature.first, feature.second),
              [&] { return check_optional_feature(feature.first, feature.second); });
  }
  run_check("self-test", run_self_test);
  return checks;
}

std::string explain_access_error(std::string_view message) {
  return message.contains(std::strerror(EACCES)) ? os::explain_lost_file_access() : "";
}

}  // namespace pqshake::workflow
