#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/cell.h"

namespace pqshake {

/// What `calibrate` measured on one device.
struct CpuProfile {
  struct Entry {
    HandshakeSpec handshake;  // Only what `plan::profile_key` names counts.
    PerSide<TurnCosts> turns;
    bool operator==(const Entry&) const = default;
  };

  std::vector<std::pair<std::string, std::string>> device;  // Free-form: processor, library, date.
  std::vector<Entry> entries;
};

struct CalibrationResult {
  std::string path;                      // Of the profile's file.
  CpuProfile profile;                    // All that the file holds.
  std::vector<std::string> entry_flags;  // For each entry, its settings as command-line flags.
};

}  // namespace pqshake
