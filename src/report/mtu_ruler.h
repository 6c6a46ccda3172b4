#pragma once

#include <string>
#include <vector>

#include "analysis/thresholds.h"
#include "report/rich_text.h"

namespace pqshake::report {

/// One flight of one cell, as a function of the MTU.
struct FlightThresholds {
  std::string label;
  const analysis::CellThresholds* scan;
  analysis::FlightFit at_max_mtu;
  std::vector<analysis::Threshold> thresholds;  // Ascending by MTU.
};

/// An axis of MTUs, along which a flight is drawn as bands, one for each segment count.
class MtuRuler {
 public:
  explicit MtuRuler(analysis::MtuRange range) : range_{range} {}

  [[nodiscard]] std::string draw_scale() const;
  [[nodiscard]] RichText draw_bands(const FlightThresholds& flight) const;
  [[nodiscard]] static RichText draw_legend();

 private:
  [[nodiscard]] int find_column(int mtu) const;
  [[nodiscard]] int compute_mtu(int column) const;

  analysis::MtuRange range_;
};

}  // namespace pqshake::report
