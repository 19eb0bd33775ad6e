#pragma once

#include <string>

#include "wgtune/v1/job.pb.h"
#include "wgtune/v1/trace.pb.h"

// A job's measurements for other tools. docs/reports.md describes each format.
namespace wgtune::cli {

// A row for each candidate. No cell can be taken for a formula.
std::string JobAsCsv(const v1::Job& job);

// The Open Autotuning Results format, version 1.0.0.
std::string JobAsT4(const v1::Job& job, const v1::Trace& trace);

// Chrome's trace event format, which Perfetto opens.
std::string JobAsTraceEvents(const v1::Job& job, const v1::Trace& trace);

}  // namespace wgtune::cli
