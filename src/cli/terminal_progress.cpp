#include "cli/terminal_progress.h"

#include <atomic>
#include <csignal>
#include <format>
#include <print>
#include <utility>

#include "base/text.h"
#include "report/numbers.h"

namespace pqshake::cli {
namespace {

std::atomic<int> signal_count;

void set_interrupt_handler(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
}

std::string describe_campaign(const workflow::CampaignInfo& info) {
  using report::format_count;
  if (info.is_recheck) return std::format("Rechecking with {}", format_count(info.sample_count, "new handshake"));
  if (info.path.empty()) return std::format("Measuring {}", format_count(info.sample_count, "handshake"));
  const std::string path = escape_control_characters(info.path.string());
  if (info.kind == RunKind::exec) {
    return std::format("Running the client {}, into {}", format_count(info.sample_count, "time"), path);
  }
  return std::format("Measuring {} in {}{}, into {}", format_count(info.sample_count, "handshake"),
                     format_count(static_cast<std::int64_t>(info.cell_count), "cell"),
                     info.is_serial && info.kind == RunKind::emulated ? ", one at a time (--serial)" : "", path);
}

}  // namespace

void TerminalProgress::begin_campaign(const workflow::CampaignInfo& info) {
  signal_count = 0;
  has_announced_drain_ = false;
  set_interrupt_handler([](int /*signal*/) {
    if (++signal_count == 2) set_interrupt_handler(SIG_DFL);
  });
  bar_.emplace(info.sample_count).print_line(describe_campaign(info));
}

RunControl TerminalProgress::update_progress(std::int64_t finished_count) {
  bar_->update_count(finished_count);
  if (signal_count == 0) return RunControl::proceed;
  if (signal_count > 1) return RunControl::abort;
  if (!std::exchange(has_announced_drain_, true)) {
    bar_->print_line("Finishing the handshakes in flight. Ctrl-C again stops at once.");
  }
  return RunControl::drain;
}

void TerminalProgress::end_campaign() noexcept {
  bar_.reset();
  set_interrupt_handler(SIG_DFL);
}

void TerminalProgress::begin_survey(std::string_view name, std::size_t cell_count) {
  std::print(stderr, "Measuring the {} of {}\n", name,
             report::format_count(static_cast<std::int64_t>(cell_count), "cell"));
}

void TerminalProgress::show_notice(std::string_view text) {
  for (const std::string_view line : split_text(text, '\n'))
    bar_ ? bar_->print_line(line) : std::print(stderr, "{}\n", line);
}

}  // namespace pqshake::cli
