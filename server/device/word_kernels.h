#pragma once

#include <array>
#include <future>
#include <optional>

#include "server/device/findings.h"
#include "server/device/queue.h"

namespace wgtune::device {

// Our own kernels, which fill, survey and compare buffers where they are, on the GPU.
class WordKernels {
 public:
  // kSpin touches no buffer: it is a load, and a measure of the clock.
  enum Kind { kFill, kSurvey, kCompare, kSpin, kKindCount };
  // kVerify writes nothing, and counts the words that differ from what kRandom gives.
  enum FillMode : uint32_t { kRandom, kValue, kIota, kVerify };

  // Mirrors shaders/words.glsl.
  struct Parameters {
    uint32_t first_word = 0;
    uint32_t end_word = 0;
    uint32_t words_per_invocation = 0;
    uint32_t header_words = 0;
    uint32_t period_words = 0;
    uint32_t slot = 0;
    FillMode mode = kRandom;
    uint32_t seed = 0;
    // By default, integers are small enough to be safe as indices and loop counts.
    int64_t integer_min = 0;
    uint32_t integer_span = 128;
    float float_min = -1;
    double double_value = 0;
    float float_span = 2;
    std::array<float, 3> relative{};
    std::array<float, 3> absolute{};
    uint32_t exact_subnormals = 0;
  };

  // The buffers of one run: `data`, what to hold it against, and its ScalarMap.
  class Operands {
   public:
    Operands(const WordKernels& kernels, const Buffer& data, const Buffer& other,
             const Buffer& types);

   private:
    friend class WordKernels;

    vk::raii::DescriptorPool pool_;
    vk::DescriptorSet set_;
  };

  // What one group covers of fewer than 2^20 words.
  static constexpr uint32_t kFewWordsPerGroup = 512;
  // How many Findings one batch can collect.
  static constexpr uint32_t kSlots = 16384;

  // Compiles in the background. `gpu` must outlive it.
  explicit WordKernels(const Gpu& gpu);

  // Runs over the parameters' words, and adds what it finds to their slot.
  void Record(Batch& batch, Kind kind, const Operands& operands, Parameters parameters) const;

  // A batch clears the slots that it will use, and reads them at its end.
  void ClearFindings(Batch& batch, uint32_t slots) const;
  std::vector<Findings> ReadFindings(Batch& batch, uint32_t slots) const;

 private:
  const Gpu& gpu_;
  vk::raii::DescriptorSetLayout set_layout_{nullptr};
  vk::raii::PipelineLayout layout_{nullptr};
  std::array<std::shared_future<vk::raii::Pipeline>, kKindCount> pipelines_;
  std::optional<Buffer> findings_;
};

}  // namespace wgtune::device
