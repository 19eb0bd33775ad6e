#include "client/cli/terminal/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

std::string ProgressLine(const v1::Job& job) {
  const v1::Progress& progress = job.progress();
  std::string line = fmt::format("{}  {:<9}", job.name(), EnumText(progress.phase()));
  if (progress.total() > 0) {
    constexpr uint64_t kCells = 20;
    const uint64_t filled = std::min(kCells, kCells * progress.done() / progress.total());
    line += fmt::format(" [{:<{}}] {}/{}", std::string(filled, '='), kCells, progress.done(),
                        progress.total());
  }
  if (progress.has_leader()) {
    line += fmt::format("  best {}, {}", LabelOf(progress.leader()),
                        TimeText(progress.leader().time_us()));
  }
  return Printable(line);
}

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(TakesEscapes(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::Show(const v1::Job& job) const {
  // Wrapping is off while the line is written, so that it stays one line in a narrow window.
  if (on_terminal_) fmt::print(stderr, "\r\x1b[K\x1b[?7l{}\x1b[?7h", ProgressLine(job));
}

}  // namespace wgtune::cli
