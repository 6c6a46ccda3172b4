#include "report/findings.h"

#include "report/html/sections.h"

namespace pqshake::report {

void add_findings(Document& page, const ReportData& data) {
  page.add_section("findings", "Findings");
  add_finding_list(page, data.results.get_header(), data.explanation);
}

}  // namespace pqshake::report
