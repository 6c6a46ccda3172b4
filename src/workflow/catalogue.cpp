#include "workflow/catalogue.h"

#include "plan/studies.h"
#include "tls/library.h"

namespace pqshake::workflow {

Catalogue load_catalogue(const plan::SettingTexts& settings) {
  Catalogue catalogue{.default_groups = std::string{plan::default_groups}};
  const std::string provider = plan::make_plan({.flags = settings}).cells.front().handshake.get_provider_module();
  for (const tls::AvailableGroup& group : tls::get_available_groups(provider))
    catalogue.group_names.push_back(group.name);
  for (const std::string& name : plan::list_study_names()) {
    const Plan study = plan::make_plan({.file = name});
    StudySummary summary{.name = name, .title = study.title, .cell_count = std::ssize(study.cells)};
    for (const Cell& cell : study.cells) summary.sample_count += cell.samples;
    catalogue.studies.push_back(std::move(summary));
  }
  return catalogue;
}

}  // namespace pqshake::workflow
