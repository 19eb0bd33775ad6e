#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

namespace wgtune::layer {

// What the layer knows of each live Vulkan object of one type. Thread-safe. Take an entry before
// the driver destroys its object, since another thread may get the same handle at once.
template <typename Handle, typename Value>
class HandleMap {
 public:
  using Pointer = std::shared_ptr<Value>;

  // A driver may give equal objects one handle, which then lives until each has been destroyed.
  void Put(Handle handle, Pointer value) {
    const std::unique_lock lock(mutex_);
    ++entries_.try_emplace(handle, Entry{std::move(value)}).first->second.objects;
  }
  void Put(Handle handle, Value value) { Put(handle, std::make_shared<Value>(std::move(value))); }

  // Null for an unknown handle.
  Pointer Find(Handle handle) const {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.value;
  }

  Pointer Take(Handle handle) {
    const std::unique_lock lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end() || --found->second.objects != 0) return nullptr;
    return std::move(entries_.extract(found).mapped().value);
  }

  template <typename Predicate>
  std::vector<Pointer> TakeIf(Predicate matches) {
    std::vector<Pointer> taken;
    const std::unique_lock lock(mutex_);
    std::erase_if(entries_, [&](const auto& entry) {
      if (!matches(*entry.second.value)) return false;
      taken.push_back(entry.second.value);
      return true;
    });
    return taken;
  }

 private:
  struct Entry {
    Pointer value;
    size_t objects = 0;
  };

  mutable std::shared_mutex mutex_;
  std::unordered_map<Handle, Entry> entries_;
};

}  // namespace wgtune::layer
