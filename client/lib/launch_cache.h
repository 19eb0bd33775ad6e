#pragma once

#include <absl/container/flat_hash_map.h>

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/lib/ready_launch.h"

namespace wgtune::lib {

// A context's pipelines by recipe, and its answers by kernel and problem. Each has a limit and
// drops the least recently used. They share a lock since an answer keeps its pipelines alive, and
// so has to go when one of them does. Thread-safe; the driver is never called under the lock.
class LaunchCache {
 public:
  LaunchCache(size_t max_pipelines, size_t max_answers)
      : max_pipelines_(max_pipelines), max_answers_(max_answers) {}

  // Returns an id that is never used again.
  uint64_t AddKernel(VkPipelineLayout layout);
  // Drops a kernel's answers. A layout's pipelines go with its last kernel, since the application
  // may then destroy it and get the same handle for another.
  void RemoveKernel(uint64_t kernel, VkPipelineLayout layout);

  // Null unless an answer was remembered at this epoch, or with none given, at any.
  ReadyLaunch::Hold Find(std::string_view key, std::optional<uint64_t> epoch);
  void Remember(uint64_t kernel, std::string_view key, uint64_t epoch, const ReadyLaunch& launch);

  // Null if it is not alive.
  std::shared_ptr<Pipeline> FindPipeline(const std::string& key);
  // Returns the one to use, which is another if that was added first.
  std::shared_ptr<Pipeline> AddPipeline(const std::string& key,
                                        const std::shared_ptr<Pipeline>& pipeline);

  // All but `connected`.
  WgtuneStatistics Statistics() const;

 private:
  struct Answer {
    std::string key;
    uint64_t kernel;
    uint64_t epoch;
    ReadyLaunch::Hold launch;
  };
  using Answers = std::list<Answer>;

  // What has left the cache, to be destroyed once the lock is released.
  struct Evicted {
    Answers answers;
    std::vector<std::shared_ptr<Pipeline>> pipelines;
  };

  void Evict(Answers::iterator answer, Evicted& evicted);
  template <typename Predicate>
  void EvictAnswers(Predicate predicate, Evicted& evicted);
  void TrimPipelines(Evicted& evicted);

  const size_t max_pipelines_;
  const size_t max_answers_;

  mutable std::mutex mutex_;
  // Most recently used first.
  Answers answers_;
  absl::flat_hash_map<std::string_view, Answers::iterator, std::hash<std::string_view>> by_key_;
  absl::flat_hash_map<std::string, std::shared_ptr<Pipeline>> pipelines_;
  absl::flat_hash_map<VkPipelineLayout, uint32_t> kernels_by_layout_;
  uint64_t clock_ = 0;
  uint64_t last_kernel_ = 0;
  WgtuneStatistics counts_ = {};
};

}  // namespace wgtune::lib
