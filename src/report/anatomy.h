#pragma once

#include <span>
#include <vector>

#include "analysis/anatomy.h"
#include "analysis/layer_bytes.h"
#include "report/document.h"
#include "report/survey_layout.h"

namespace pqshake::report {

/// The table of layers, then the segments of each flight. The drawing is last, so that it stays visible on a terminal.
[[nodiscard]] Document build_anatomy_document(std::span<const analysis::HandshakeAnatomy> anatomies);

/// A chart and a table of each side's bytes by layer, from the sizes that a survey stores. `is_decrypted` is false for
/// handshakes that were observed without their secrets.
[[nodiscard]] Document build_layer_bytes_document(std::span<const std::vector<analysis::FlightBytes>> handshakes,
                                                  const SurveyLayout& layout, bool is_decrypted);

void print_anatomies(std::span<const analysis::HandshakeAnatomy> anatomies, bool as_json);

}  // namespace pqshake::report
