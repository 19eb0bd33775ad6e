// libwgtune for C++17 and later: owning handles over wgtune.h, which states the contracts.
// Failures throw wgtune::Exception.
#ifndef WGTUNE_WGTUNE_HPP_
#define WGTUNE_WGTUNE_HPP_

#include <wgtune/wgtune.h>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <utility>

namespace wgtune {
inline namespace cpp {

class Exception : public std::runtime_error {
 public:
  Exception(WgtuneResult result, const char* message)
      : std::runtime_error(message), result_(result) {}

  WgtuneResult result() const { return result_; }

 private:
  WgtuneResult result_;
};

namespace detail {

template <auto Destroy>
struct Deleter {
  template <typename T>
  void operator()(T* object) const {
    Destroy(object);
  }
};

template <typename T, typename... Parameters, typename... Arguments>
T* Create(WgtuneResult (*create)(Parameters...), Arguments... arguments) {
  T* object = nullptr;
  const WgtuneResult result = create(arguments..., &object);
  if (result != WGTUNE_OK) throw Exception(result, WgtuneLastError());
  return object;
}

}  // namespace detail

class Connection {
 public:
  explicit Connection(const WgtuneConnectionInfo& info = {})
      : handle_(detail::Create<WgtuneConnection>(WgtuneCreateConnection, &info)) {}

  WgtuneConnection* get() const { return handle_.get(); }

 private:
  std::unique_ptr<WgtuneConnection, detail::Deleter<WgtuneDestroyConnection>> handle_;
};

class Context {
 public:
  explicit Context(const WgtuneContextInfo& info)
      : handle_(detail::Create<WgtuneContext>(WgtuneCreateContext, &info)) {}

  WgtuneStatistics statistics() const { return WgtuneGetStatistics(get()); }
  WgtuneContext* get() const { return handle_.get(); }

 private:
  std::unique_ptr<WgtuneContext, detail::Deleter<WgtuneDestroyContext>> handle_;
};

// A hold on a WgtuneLaunch, whose fields `->` reaches. A copy is one more hold.
class Launch {
 public:
  Launch() = default;
  // Takes over one hold.
  explicit Launch(const WgtuneLaunch* launch) : launch_(launch) {}
  Launch(const Launch& other) : launch_(other.launch_) { WgtuneRetainLaunch(launch_); }
  Launch(Launch&& other) noexcept : launch_(std::exchange(other.launch_, nullptr)) {}
  Launch& operator=(Launch other) noexcept {
    std::swap(launch_, other.launch_);
    return *this;
  }
  ~Launch() { WgtuneReleaseLaunch(launch_); }

  void Record(VkCommandBuffer commands) const& { WgtuneRecordLaunch(launch_, commands); }
  // A temporary would let go of its pipelines before the commands have run.
  void Record(VkCommandBuffer commands) const&& = delete;

  const WgtuneLaunch* operator->() const { return launch_; }
  const WgtuneLaunch* get() const { return launch_; }

 private:
  const WgtuneLaunch* launch_ = nullptr;
};

class Kernel {
 public:
  Kernel(const Context& context, const WgtuneKernelInfo& info)
      : handle_(detail::Create<WgtuneKernel>(WgtuneCreateKernel, context.get(), &info)),
        size_count_(info.size_count) {}

  Launch Acquire(const WgtuneProblem& problem) const {
    return Launch(detail::Create<const WgtuneLaunch>(WgtuneAcquireLaunch, get(), &problem));
  }

  // As in Acquire({1920, 1080}), or Acquire({groups_x, groups_y}, {m, n, k}).
  Launch Acquire(std::initializer_list<uint32_t> range,
                 std::initializer_list<int64_t> sizes = {}) const {
    if (sizes.size() != size_count_) {
      throw Exception(WGTUNE_INVALID_ARGUMENT, "give one size for each of the kernel's size names");
    }
    WgtuneProblem problem = {};
    problem.dimensions = static_cast<uint32_t>(range.size());
    std::copy_n(range.begin(), std::min<size_t>(range.size(), 3), problem.range);
    problem.sizes = sizes.begin();
    return Acquire(problem);
  }

  WgtuneKernel* get() const { return handle_.get(); }

 private:
  std::unique_ptr<WgtuneKernel, detail::Deleter<WgtuneDestroyKernel>> handle_;
  size_t size_count_;
};

}  // namespace cpp
}  // namespace wgtune

#endif  // WGTUNE_WGTUNE_HPP_
