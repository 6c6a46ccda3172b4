#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "analysis/exec_observations.h"
#include "analysis/summary.h"
#include "model/results.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

/// The anatomy of one handshake, the summary, and `build_later_tls_document`.
[[nodiscard]] Document build_exec_document(const Results& results, const analysis::Summary& summary,
                                           const analysis::ExecObservations& observations);

/// One paragraph for each kind of TLS that followed the timed handshake, with the figures of its first cell.
[[nodiscard]] Document build_later_tls_document(std::span<const Cell> cells,
                                                const std::map<std::uint32_t, analysis::LaterTls>& later_tls);

/// The summary, with one handshake and the remarks of every cell.
[[nodiscard]] Json build_exec_json(const Results& results, const analysis::Summary& summary,
                                   const analysis::ExecObservations& observations);

}  // namespace pqshake::report
