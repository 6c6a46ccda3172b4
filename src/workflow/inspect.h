#pragma once

#include <optional>
#include <string>

#include "analysis/capture_summary.h"
#include "capture/capture_file.h"
#include "capture/dissector.h"

namespace pqshake::workflow {

struct InspectRequest {
  std::string capture_path;  // `-` is standard input.
  std::optional<std::string> key_log_path;

  [[nodiscard]] bool is_live() const { return capture_path == "-"; }
};

/// Passes each handshake to `sink`: as soon as it ends if `is_live`, and otherwise in start order, as far as a bounded
/// queue can sort them. `keys` is the log to which `capture` adds its embedded secrets.
analysis::CaptureSummary dissect_capture(capture::CaptureFile& capture, const capture::KeyLog& keys, bool is_live,
                                         const capture::Dissector::Sink& sink);

/// Opens the request's files and calls `dissect_capture`. SIGINT ends a live capture.
analysis::CaptureSummary inspect_capture(const InspectRequest& request, const capture::Dissector::Sink& sink);

}  // namespace pqshake::workflow
