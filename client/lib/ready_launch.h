#pragma once

#include <absl/status/statusor.h>
#include <wgtune/wgtune.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "client/lib/pipeline_builder.h"
#include "wgtune/v1/tuner.pb.h"

namespace wgtune::lib {

// A WgtuneLaunch with all that it points to. Immutable; it goes with its last hold.
class ReadyLaunch : public WgtuneLaunch {
 public:
  struct Releaser {
    void operator()(const ReadyLaunch* launch) const;
  };
  using Hold = std::unique_ptr<const ReadyLaunch, Releaser>;

  // Whether `launch` can be recorded on a device with `limits` and under `layout`.
  static absl::Status Check(const v1::Launch& launch, const v1::Layout& layout,
                            const v1::Limits& limits);
  // The answer's launch has passed Check, and has one of `pipelines` for each region.
  static Hold Make(v1::LookUpReply answer, const v1::Layout& layout,
                   std::vector<std::shared_ptr<Pipeline>> pipelines);

  void Retain() const { holds_.fetch_add(1, std::memory_order_relaxed); }
  Hold Share() const {
    Retain();
    return Hold(this);
  }
  bool HasOneHold() const { return holds_.load(std::memory_order_acquire) == 1; }
  const std::vector<std::shared_ptr<Pipeline>>& pipelines() const { return pipelines_; }

  void Record(VkCommandBuffer commands) const;

 private:
  ReadyLaunch() : WgtuneLaunch() {}

  mutable std::atomic<uint32_t> holds_ = 1;
  std::vector<std::shared_ptr<Pipeline>> pipelines_;
  v1::LookUpReply answer_;
  std::vector<WgtuneDispatch> dispatches_;
  std::vector<std::vector<WgtunePush>> pushes_;
};

}  // namespace wgtune::lib
