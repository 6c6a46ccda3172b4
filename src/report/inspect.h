#pragma once

#include <span>

#include "analysis/capture_summary.h"
#include "capture/connection.h"
#include "report/document.h"
#include "report/render.h"

namespace pqshake::report {

enum class ConnectionDetail : bool { flights, layers };

/// `draw_strip_legend` explains its drawing.
[[nodiscard]] Document build_connection_document(const capture::CapturedHandshake& connection, ConnectionDetail detail);

void add_connection_findings(Document& document, std::span<const capture::CaptureFinding> findings);

/// Prints the output of `inspect` one connection at a time, because a capture may hold millions.
class InspectPrinter {
 public:
  struct Options {
    bool as_json = false;
    ConnectionDetail detail = ConnectionDetail::flights;
    bool only_problems = false;
    bool only_summary = false;
    bool flush_each_connection = false;
  };

  explicit InspectPrinter(Options options) : options_{options} {}

  void print_connection(const capture::CapturedHandshake& connection);
  /// Ends the output.
  void print_summary(const analysis::CaptureSummary& summary) const;

 private:
  Options options_;
  RenderOptions render_options_ = detect_render_options();
  bool has_printed_connection_ = false;
};

}  // namespace pqshake::report
