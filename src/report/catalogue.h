#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "model/catalogue.h"
#include "report/document.h"
#include "report/json.h"

// What `list` shows.

namespace pqshake::report {

inline constexpr std::array<std::string_view, 5> catalogue_topics{"groups", "certificates", "paths", "settings",
                                                                  "studies"};

/// `topic_index` is an index of `catalogue_topics`. Without it, all topics are listed.
[[nodiscard]] Document build_catalogue_document(const Catalogue& catalogue, std::optional<std::size_t> topic_index);
[[nodiscard]] Json build_catalogue_json(const Catalogue& catalogue, std::optional<std::size_t> topic_index);

}  // namespace pqshake::report
