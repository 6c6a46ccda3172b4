#include "workflow/sample_export.h"

#include <algorithm>

#include "base/error.h"
#include "plan/cell_selection.h"
#include "workflow/results_analysis.h"
#include "workflow/sample_capture.h"

namespace pqshake::workflow {

std::string export_samples(const Results& results, const ExportRequest& request,
                           const std::function<void(const StoredSample&)>& visit) {
  if (request.sample_id) {
    if (!request.selectors.empty())
      throw InputError{"--sample names one handshake, and settings choose cells: give one"};
    const StoredSample row = read_requested_sample(results, *request.sample_id);
    std::string notice = request.capture ? save_sample_capture(results, results.get_path(), row, *request.capture) : "";
    visit(row);
    return notice;
  }
  if (request.capture) throw InputError{"--pcap takes the packets of one handshake: add --sample ID"};
  const std::vector<std::uint32_t> selected = plan::select_cells(results.get_cells(), request.selectors);
  if (!request.selects_rechecks) {
    for (const std::uint32_t cell : selected) results.for_each_sample(cell, Traces::skip, visit);
    return {};
  }
  for (std::size_t i = 0; i < results.get_rechecks().size(); ++i) {
    if (std::ranges::binary_search(selected, results.get_rechecks()[i].of_cell))
      results.for_each_sample(results.get_cells().size() + i, Traces::skip, visit);
  }
  return {};
}

}  // namespace pqshake::workflow
