#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/anatomy.h"
#include "analysis/drop_map.h"
#include "analysis/layer_bytes.h"
#include "analysis/thresholds.h"
#include "model/cell.h"
#include "model/json.h"

// The JSON of `anatomy`, `thresholds` and `drops`. A results file stores the same JSON as a survey, with the indices of
// the surveyed cells in `of_cells`. No other file knows these keys.

namespace pqshake::analysis {

/// `{"connections": [...]}`, each as `inspect` gives it, with its settings and its other hellos.
[[nodiscard]] Json encode_anatomies(std::span<const HandshakeAnatomy> anatomies);

/// `{"thresholds": [...], "cells": [...]}`: one flat list of thresholds, each with the index of its cell.
[[nodiscard]] Json encode_thresholds(std::span<const CellThresholds> results);

/// `{"drops": [...], "maps": [...]}`: one flat list of drops, each with the index of its map.
[[nodiscard]] Json encode_drop_maps(std::span<const DropMap> maps);

/// Returns the text to store for the result of one of those encoders.
[[nodiscard]] std::string encode_survey(Json result, std::span<const std::uint32_t> cell_indices);

/// Returns the anatomy survey of handshakes that `exec` observed. `connections` is keyed by index into `cells`. Of
/// cells with equal wire settings, only the first is kept.
[[nodiscard]] std::string encode_observed_anatomy_survey(
    const std::map<std::uint32_t, const capture::CapturedHandshake*>& connections, std::span<const Cell> cells);

/// `results[i]` is for the cell at `cell_indices[i]`.
template <class Result>
struct DecodedSurvey {
  std::vector<std::uint32_t> cell_indices;
  std::vector<Result> results;
};

/// `Results::documents`: JSON texts by name.
using SurveyTexts = std::map<std::string, std::string>;

// Each decoder takes the texts and the cells of a results file. It returns no results if the survey is absent, and
// throws `InputError` if it is malformed.

[[nodiscard]] DecodedSurvey<std::vector<FlightBytes>> decode_anatomy_survey(const SurveyTexts& texts,
                                                                            std::span<const Cell> cells);
/// The JSON lacks `CellThresholds::own_path` and `FlightFit::hello_segments`.
[[nodiscard]] DecodedSurvey<CellThresholds> decode_thresholds_survey(const SurveyTexts& texts,
                                                                     std::span<const Cell> cells);
/// The JSON lacks `Drop::delays`, and a survey has no predictions.
[[nodiscard]] DecodedSurvey<DropMap> decode_drops_survey(const SurveyTexts& texts, std::span<const Cell> cells);

}  // namespace pqshake::analysis
