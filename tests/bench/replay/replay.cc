#include "tests/bench/replay/replay.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "server/search/model_search.h"

namespace wgtune::replay {

Outcome Replay(const MeasuredSpace& space, const Schedule& schedule, uint64_t seed) {
  const auto allowed = [&](const search::Point& point) { return space.times.contains(point); };
  search::ModelSearch search({space.values, allowed, space.rows}, schedule.budget, seed);
  Outcome outcome;
  std::deque<search::Point> unanswered;
  for (bool more = true; more;) {
    const std::vector<search::Point> batch =
        search.Propose(std::min(schedule.batch, schedule.budget - outcome.evaluations));
    outcome.evaluations += batch.size();
    unanswered.insert(unanswered.end(), batch.begin(), batch.end());
    more = !batch.empty();
    for (; unanswered.size() > (more ? schedule.pending : 0); unanswered.pop_front()) {
      const std::optional<double> time = space.times.at(unanswered.front());
      search.Tell(unanswered.front(), time);
      if (time) outcome.score = std::max(outcome.score, space.optimum / *time);
    }
  }
  return outcome;
}

double RandomSearchScore(const MeasuredSpace& space, uint32_t budget) {
  std::vector<double> scores;
  for (const auto& [row, time] : space.times) scores.push_back(time ? space.optimum / *time : 0);
  std::ranges::sort(scores, std::greater());
  double mean = 0;
  double none_better = 1;
  for (size_t rank = 0; rank < scores.size(); ++rank) {
    const double drawn = std::min(1.0, static_cast<double>(budget) / (scores.size() - rank));
    mean += none_better * drawn * scores[rank];
    none_better *= 1 - drawn;
  }
  return mean;
}

}  // namespace wgtune::replay
