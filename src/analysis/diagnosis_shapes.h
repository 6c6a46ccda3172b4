#pragma once

#include <optional>
#include <string>

#include "analysis/diagnosis.h"

// Compares the shapes of ClientHello with each other. The probe sends them in random order, so a fault that does not
// depend on the ClientHello affects all shapes equally.

namespace pqshake::analysis {

/// A fault that depends on the size or the segmentation of the ClientHello, if chance cannot explain the counts.
[[nodiscard]] std::optional<Diagnosis> find_shape_fault(const ProbeFindings& findings);

/// Whether the post-quantum key share fails significantly more often than padding of the same size.
[[nodiscard]] bool is_key_share_rejected(const ProbeFindings& findings);

/// Whether the certificate may depend on the shape, with too little evidence for `find_shape_fault`.
[[nodiscard]] bool is_misrouting_suspected(const ShapeTrials& shapes);

/// For example: "small and whole" completed 3 of 5 times (Connection reset by peer)
[[nodiscard]] std::string format_trial_counts(std::string_view name, const TrialCounts& counts);
[[nodiscard]] std::string format_shape_counts(const ProbeFindings& findings, HelloShape shape);

[[nodiscard]] std::string format_certificate(const ProbeFindings& findings, const std::string& fingerprint);

}  // namespace pqshake::analysis
