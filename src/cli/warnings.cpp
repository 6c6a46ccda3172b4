#include "cli/warnings.h"

#include <print>

#include "report/render.h"
#include "report/summary.h"

namespace pqshake::cli {

void print_warnings(const Results& results, const analysis::Summary& summary, std::string_view prefix) {
  std::fflush(stdout);
  report::Document document;
  for (const std::string& warning : report::list_summary_warnings(results, summary)) {
    document.add_indented(prefix, {warning, report::Tone::warning}, report::Wrap::never);
  }
  std::print(stderr, "{}", report::render_text(document, report::detect_render_options(stderr)));
}

}  // namespace pqshake::cli
