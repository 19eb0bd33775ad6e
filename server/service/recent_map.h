#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <optional>
#include <string>

namespace wgtune::service {

// A map of at most `limit` entries, which forgets those that were not used lately. It keeps two
// generations, and drops the older whenever the newer fills half of it. Thread-safe.
template <typename Value>
class RecentMap {
 public:
  explicit RecentMap(size_t limit) : limit_(limit) {}

  std::optional<Value> Find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    if (const auto found = newer_.find(key); found != newer_.end()) return found->second;
    auto older = older_.extract(key);
    if (older.empty()) return std::nullopt;
    Insert(key, older.mapped());
    return older.mapped();
  }

  void Put(const std::string& key, Value value) {
    const std::lock_guard lock(mutex_);
    Insert(key, std::move(value));
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    newer_.clear();
    older_.clear();
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return newer_.size() + older_.size();
  }
  size_t limit() const { return limit_; }

 private:
  void Insert(const std::string& key, Value value) {
    if (newer_.size() >= limit_ / 2) older_ = std::exchange(newer_, {});
    newer_.insert_or_assign(key, std::move(value));
  }

  const size_t limit_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Value> newer_;
  absl::flat_hash_map<std::string, Value> older_;
};

}  // namespace wgtune::service
