#include "client/lib/launch_cache.h"

#include <algorithm>

namespace wgtune::lib {

uint64_t LaunchCache::AddKernel(VkPipelineLayout layout) {
  const std::lock_guard lock(mutex_);
  ++kernels_by_layout_[layout];
  return ++last_kernel_;
}

void LaunchCache::Evict(Answers::iterator answer, Evicted& evicted) {
  by_key_.erase(answer->key);
  evicted.answers.splice(evicted.answers.end(), answers_, answer);
}

template <typename Predicate>
void LaunchCache::EvictAnswers(Predicate predicate, Evicted& evicted) {
  for (auto next = answers_.begin(); next != answers_.end();) {
    const auto answer = next++;
    if (predicate(*answer)) Evict(answer, evicted);
  }
}

void LaunchCache::RemoveKernel(uint64_t kernel, VkPipelineLayout layout) {
  Evicted evicted;
  const std::lock_guard lock(mutex_);
  EvictAnswers([&](const Answer& answer) { return answer.kernel == kernel; }, evicted);
  if (--kernels_by_layout_[layout] != 0) return;
  kernels_by_layout_.erase(layout);
  absl::erase_if(pipelines_, [&](const auto& entry) {
    if (entry.second->layout != layout) return false;
    evicted.pipelines.push_back(entry.second);
    return true;
  });
}

ReadyLaunch::Hold LaunchCache::Find(std::string_view key, std::optional<uint64_t> epoch) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end() || (epoch && *epoch != found->second->epoch)) return nullptr;
  answers_.splice(answers_.begin(), answers_, found->second);
  const ReadyLaunch& launch = *found->second->launch;
  for (const auto& pipeline : launch.pipelines()) pipeline->last_used = ++clock_;
  return launch.Share();
}

void LaunchCache::Remember(uint64_t kernel, std::string_view key, uint64_t epoch,
                           const ReadyLaunch& launch) {
  Evicted evicted;
  const std::lock_guard lock(mutex_);
  ++counts_.look_up_misses;
  if (const auto old = by_key_.find(key); old != by_key_.end()) Evict(old->second, evicted);
  answers_.push_front({std::string(key), kernel, epoch, launch.Share()});
  by_key_.emplace(answers_.front().key, answers_.begin());
  if (answers_.size() > max_answers_) Evict(std::prev(answers_.end()), evicted);
  TrimPipelines(evicted);
}

std::shared_ptr<Pipeline> LaunchCache::FindPipeline(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = pipelines_.find(key);
  if (found == pipelines_.end()) return nullptr;
  found->second->last_used = ++clock_;
  return found->second;
}

std::shared_ptr<Pipeline> LaunchCache::AddPipeline(const std::string& key,
                                                   const std::shared_ptr<Pipeline>& pipeline) {
  Evicted evicted;
  const std::lock_guard lock(mutex_);
  ++counts_.pipelines_built;
  if (pipeline->blob == WGTUNE_BLOB_HIT) ++counts_.blob_hits;
  std::shared_ptr<Pipeline> kept = pipelines_.try_emplace(key, pipeline).first->second;
  kept->last_used = ++clock_;
  TrimPipelines(evicted);
  return kept;
}

// This scans both caches, but only after a compile or a load has cost far more.
void LaunchCache::TrimPipelines(Evicted& evicted) {
  if (pipelines_.size() <= max_pipelines_) return;
  // A pipeline is in use if it has an owner beside the table and the answers that nobody holds.
  absl::flat_hash_map<const Pipeline*, int64_t> idle_owners;
  for (const Answers* answers : {&answers_, &evicted.answers}) {
    for (const Answer& answer : *answers) {
      if (!answer.launch->HasOneHold()) continue;
      for (const auto& pipeline : answer.launch->pipelines()) ++idle_owners[pipeline.get()];
    }
  }
  std::vector<decltype(pipelines_)::iterator> idle;
  for (auto entry = pipelines_.begin(); entry != pipelines_.end(); ++entry) {
    if (entry->second.use_count() == 1 + idle_owners[entry->second.get()]) idle.push_back(entry);
  }
  std::ranges::sort(idle, {}, [](const auto& entry) { return entry->second->last_used; });
  idle.resize(std::min(idle.size(), pipelines_.size() - max_pipelines_));

  for (const auto& entry : idle) {
    EvictAnswers(
        [&](const Answer& answer) {
          return std::ranges::count(answer.launch->pipelines(), entry->second) != 0;
        },
        evicted);
    evicted.pipelines.push_back(entry->second);
    pipelines_.erase(entry);
  }
}

WgtuneStatistics LaunchCache::Statistics() const {
  const std::lock_guard lock(mutex_);
  WgtuneStatistics statistics = counts_;
  statistics.pipelines = pipelines_.size();
  statistics.look_ups = answers_.size();
  return statistics;
}

}  // namespace wgtune::lib
