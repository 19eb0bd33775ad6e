#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <fstream>
#include <sstream>
#include <string>

#include "kernel/status/errors.h"
#include "tests/bench/replay/measured_space.h"
#include "tests/bench/replay/replay.h"

namespace wgtune::replay {
namespace {

constexpr int kExitBadInput = 2;

absl::StatusOr<MeasuredSpace> Load(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return BadInput("{}: cannot be read; check its permissions", path);
  std::ostringstream csv;
  csv << file.rdbuf();
  return ParseMeasuredSpace(path, csv.str());
}

void Report(const MeasuredSpace& space, const Schedule& schedule, uint32_t seeds) {
  double total = 0;
  double worst = 1;
  double evaluations = 0;
  const auto start = std::chrono::steady_clock::now();
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    const Outcome outcome = Replay(space, schedule, seed);
    total += outcome.score;
    worst = std::min(worst, outcome.score);
    evaluations += outcome.evaluations;
  }
  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
  fmt::print("space: {} parameters, {} configurations, optimum {}\n", space.values.size(),
             space.rows.size(), space.optimum);
  fmt::print("search: {:g} evaluations a seed, {} at a time with {} pending, {:.3f} ms each\n",
             evaluations / seeds, schedule.batch, schedule.pending,
             spent.count() / std::max(evaluations, 1.0));
  fmt::print("random search scores {:.4f}\n", RandomSearchScore(space, schedule.budget));
  fmt::print("the worst of {} seeds scores {:.4f}; the mean score is\n{:.4f}\n", seeds, worst,
             total / seeds);
}

int Main(int argc, char** argv) {
  CLI::App app(
      "Runs wgtune's search on a measured space. The last line is the mean score: the optimum "
      "divided by the best time found.");
  std::string path;
  Schedule schedule{.budget = 100};
  uint32_t seeds = 17;
  const CLI::Range count(1, 1'000'000);
  app.option_defaults()->always_capture_default();
  app.add_option("space", path, "CSV: a column per parameter, then the time (empty if it failed)")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--budget", schedule.budget, "Evaluations in each run")->check(count);
  app.add_option("--seeds", seeds, "Runs to average")->check(count);
  app.add_option("--batch", schedule.batch, "Configurations proposed at a time")->check(count);
  app.add_option("--pending", schedule.pending, "Proposals left unanswered before each batch")
      ->check(CLI::Range(0, 1'000'000));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitBadInput;
  }
  const absl::StatusOr<MeasuredSpace> space = Load(path);
  if (!space.ok()) {
    fmt::print(stderr, "{}\n", MessageOf(space.status()));
    return kExitBadInput;
  }
  Report(*space, schedule, seeds);
  return 0;
}

}  // namespace
}  // namespace wgtune::replay

int main(int argc, char** argv) { return wgtune::replay::Main(argc, argv); }
