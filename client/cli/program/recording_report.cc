#include "client/cli/program/recording_report.h"

#include <algorithm>

#include "client/cli/terminal/table.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/dims.h"

namespace wgtune::cli {
namespace {

double CostOf(const RecordedKernel& kernel) {
  return kernel.time_us * static_cast<double>(kernel.runs);
}

bool GotFaster(const RecordedKernel& kernel) {
  return kernel.obstacle.empty() && ToDims(kernel.job.best().local()) != kernel.size;
}

std::string VerdictOn(const RecordedKernel& kernel) {
  if (!kernel.obstacle.empty()) return "left alone: " + kernel.obstacle;
  if (GotFaster(kernel)) {
    return fmt::format("{} faster at {}", RatioText(kernel.job.gain().ratio()),
                       ToText(ToDims(kernel.job.best().local())));
  }
  constexpr int kFewCandidates = 8;
  const int sizes = kernel.job.candidates_size();
  if (sizes < kFewCandidates && kernel.spec->max_evaluations() == 0) {
    return fmt::format("kept: its range leaves only {} to try", Counted(sizes, "size"));
  }
  return fmt::format("kept: no faster one among {}", Counted(sizes, "size"));
}

}  // namespace

void SortCostliestFirst(std::vector<RecordedKernel>& kernels) {
  std::ranges::sort(kernels, {}, [](const RecordedKernel& kernel) {
    return std::tuple(-CostOf(kernel), kernel.name.size(), kernel.name);
  });
}

std::string RecordingReport(const std::vector<RecordedKernel>& kernels) {
  double before = 0, after = 0;
  for (const RecordedKernel& kernel : kernels) {
    before += CostOf(kernel);
    after += CostOf(kernel) / (GotFaster(kernel) ? kernel.job.gain().ratio() : 1);
  }
  Table table({"kernel", "groups", "size", ">runs", ">time", ">share", "result"});
  for (const RecordedKernel& kernel : kernels) {
    const layer::Triple& groups = kernel.dispatch.groups;
    table.Add({kernel.name, Volume(groups) == 0 ? "-" : ToText(groups),
               kernel.size ? ToText(*kernel.size) : "-", fmt::to_string(kernel.runs),
               TimeText(kernel.time_us),
               kernel.time_us == 0 ? "-" : fmt::format("{:.1f}%", 100 * CostOf(kernel) / before),
               VerdictOn(kernel)});
  }
  std::string report = table.Render();
  if (before > 0) report += "A share is an estimate: runs x the time of one run in the daemon.\n";
  if (const size_t faster = std::ranges::count_if(kernels, GotFaster); faster != 0) {
    report += fmt::format("`wgtune exec` applies {}, for an estimated {} on the timed kernels.\n",
                          Counted(faster, "new size"), RatioText(before / after));
  }
  return report;
}

}  // namespace wgtune::cli
