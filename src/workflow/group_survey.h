#pragma once

#include "analysis/probe_findings.h"
#include "tls/library.h"
#include "workflow/probe_connector.h"
#include "workflow/probe_hellos.h"

namespace pqshake::workflow {

/// Sets `findings.groups`: the library's groups and the post-quantum ones known only by name, post-quantum first.
/// It sends hellos without key shares, which are small, so the answers do not depend on whether large ones get
/// through. A server that refuses all of those gets one hello with a real key share for each group.
void survey_groups(ProbeConnector& connector, const HelloFactory& hellos, const tls::Library& library,
                   analysis::ProbeFindings& findings);

}  // namespace pqshake::workflow
