#pragma once

#include "report/document.h"
#include "report/html/report_data.h"

// The report's sections. Each adds nothing where the file has no data for it.

namespace pqshake::report {

void add_findings(Document& page, const ReportData& data);
void add_bytes(Document& page, const ReportData& data);
void add_segments(Document& page, const ReportData& data);
void add_latency(Document& page, const ReportData& data);
void add_tail(Document& page, const ReportData& data);
void add_deadlines(Document& page, const ReportData& data);
void add_amplification(Document& page, const ReportData& data);
void add_serialization(Document& page, const ReportData& data);
void add_causes(Document& page, const ReportData& data);
void add_drop_maps(Document& page, const ReportData& data);
void add_ladders(Document& page, const ReportData& data);
void add_batches(Document& page, const ReportData& data);
void add_resumption(Document& page, const ReportData& data);
void add_terms(Document& page, const ReportData& data);

}  // namespace pqshake::report
