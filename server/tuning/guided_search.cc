#include <algorithm>
#include <thread>

#include "server/search/model_search.h"
#include "server/tuning/feed.h"

namespace wgtune::tuning {
namespace {

class GuidedSearch final : public Feed {
 public:
  GuidedSearch(const plan::Space& space, uint32_t evaluations)
      : space_(space),
        evaluations_(evaluations),
        // More at once keeps more cores compiling, but each is chosen knowing less.
        width_(std::clamp<size_t>(std::min(std::thread::hardware_concurrency(), evaluations / 8), 2,
                                  16)),
        model_(space.AsGrid(), evaluations, kSeed) {}

  bool Advance(Roster& roster, std::optional<double> /*best_us*/) override {
    // The roster also holds what was never proposed: the baseline, the pin and stored results.
    for (; seen_ < roster.all().size(); ++seen_) untold_.push_back(&roster.all()[seen_]);
    std::erase_if(untold_, [&](const Entry* entry) { return Tell(*entry); });

    const size_t left = evaluations_ - std::min<size_t>(roster.all().size(), evaluations_);
    if (left == 0) return false;
    // Fitting the model costs the same for one proposal as for several.
    if (untold_.size() > width_ / 2) return true;
    const std::vector<search::Point> points =
        model_.Propose(std::min(left, width_ - untold_.size()));
    for (const search::Point& point : points) roster.Enter(space_.At(point));
    return !points.empty();
  }

  void Abandon(Roster& /*roster*/, const std::string& /*reason*/) override {}

  uint32_t total() const override { return evaluations_; }

 private:
  static constexpr uint64_t kSeed = 1;

  // False if it has no result yet.
  bool Tell(const Entry& entry) {
    const v1::Candidate& candidate = entry.candidate;
    if (candidate.status() == v1::Candidate::PENDING) return false;
    if (const std::optional<search::Point> point = space_.PointOf(candidate)) {
      const bool timed = entry.right() || candidate.status() == v1::Candidate::SCREENED;
      model_.Tell(*point, timed ? std::optional(candidate.time_us()) : std::nullopt);
    }
    return true;
  }

  const plan::Space& space_;
  uint32_t evaluations_;
  size_t width_;
  search::ModelSearch model_;
  size_t seen_ = 0;
  Entries untold_;
};

}  // namespace

std::unique_ptr<Feed> MakeGuidedSearch(const plan::Space& space, uint32_t evaluations) {
  return std::make_unique<GuidedSearch>(space, evaluations);
}

}  // namespace wgtune::tuning
