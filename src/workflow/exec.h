#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analysis/exec_observations.h"
#include "backend/exec/environment.h"
#include "workflow/run.h"

namespace pqshake::workflow {

struct ExecRequest {
  exec::ExecOptions options;
  plan::SettingTexts settings;
  OutputRequest output;
  std::optional<std::filesystem::path> pcap_path;  // For the packets of the example handshakes, as the client saw them.
  std::string command_line;
};

struct ExecResult {
  /// It is not successful if it is partial, or if every sample failed without a path obstacle that its cell asked for.
  RunResult run;
  analysis::ExecObservations observations;
};

/// Times the user's own client and server across the emulated link.
[[nodiscard]] ExecResult run_exec(const ExecRequest& request, ProgressListener& listener);

}  // namespace pqshake::workflow
