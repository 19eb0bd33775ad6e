#include "server/device/word_kernels.h"

#include <cstring>
#include <span>

#include "kernel/launch/dims.h"

namespace wgtune::device {
namespace {

constexpr uint32_t kFillCode[] =
#include "fill.inc"
    ;
constexpr uint32_t kSurveyCode[] =
#include "survey.inc"
    ;
constexpr uint32_t kCompareCode[] =
#include "compare.inc"
    ;
constexpr uint32_t kSpinCode[] =
#include "spin.inc"
    ;

constexpr uint32_t kOperandCount = 4;
constexpr uint32_t kWordGroupSize = 256;
constexpr auto kStorage = vk::DescriptorType::eStorageBuffer;

}  // namespace

WordKernels::WordKernels(const Gpu& gpu) : gpu_(gpu) {
  constexpr auto kCompute = vk::ShaderStageFlagBits::eCompute;
  std::array<vk::DescriptorSetLayoutBinding, kOperandCount> bindings;
  for (uint32_t i = 0; i < kOperandCount; ++i) bindings[i] = {i, kStorage, 1, kCompute};
  set_layout_ = gpu.device().createDescriptorSetLayout({{}, bindings});
  const vk::PushConstantRange push(kCompute, 0, sizeof(Parameters));
  layout_ = gpu.device().createPipelineLayout({{}, *set_layout_, push});

  const std::array<std::span<const uint32_t>, kKindCount> codes = {kFillCode, kSurveyCode,
                                                                   kCompareCode, kSpinCode};
  for (size_t kind = 0; kind < codes.size(); ++kind) {
    pipelines_[kind] = std::async(std::launch::async, [this, code = codes[kind]] {
      const vk::raii::ShaderModule module(gpu_.device(), {{}, code.size_bytes(), code.data()});
      return vk::raii::Pipeline(
          gpu_.device(), nullptr,
          vk::ComputePipelineCreateInfo({}, {{}, kCompute, *module, "main"}, *layout_));
    });
  }
  findings_.emplace(gpu, kSlots * sizeof(Findings), vk::BufferUsageFlagBits::eStorageBuffer);
}

WordKernels::Operands::Operands(const WordKernels& kernels, const Buffer& data, const Buffer& other,
                                const Buffer& types)
    : pool_(nullptr) {
  const vk::raii::Device& device = kernels.gpu_.device();
  const vk::DescriptorPoolSize size(kStorage, kOperandCount);
  pool_ = device.createDescriptorPool({{}, 1, size});
  // Freed with the pool.
  set_ = device.allocateDescriptorSets({*pool_, *kernels.set_layout_})[0].release();
  const std::array<const Buffer*, kOperandCount> buffers = {&data, &other, &types,
                                                            &*kernels.findings_};
  for (uint32_t i = 0; i < kOperandCount; ++i) {
    const vk::DescriptorBufferInfo whole(**buffers[i], 0, VK_WHOLE_SIZE);
    device.updateDescriptorSets(vk::WriteDescriptorSet(set_, i, 0, kStorage, nullptr, whole),
                                nullptr);
  }
}

void WordKernels::Record(Batch& batch, Kind kind, const Operands& operands,
                         Parameters parameters) const {
  const uint32_t words = parameters.end_word - parameters.first_word;
  if (words == 0) return;
  constexpr uint64_t kGroupsOnAnyDevice = 65535;
  // A small buffer is done soonest by many invocations, a large one by fewer.
  parameters.words_per_invocation =
      std::max<uint64_t>(words < (1 << 20) ? kFewWordsPerGroup / kWordGroupSize : 16,
                         CeilDiv(words, kWordGroupSize * kGroupsOnAnyDevice));
  const vk::raii::CommandBuffer& commands = batch.commands();
  commands.bindPipeline(vk::PipelineBindPoint::eCompute, *pipelines_[kind].get());
  commands.bindDescriptorSets(vk::PipelineBindPoint::eCompute, *layout_, 0, operands.set_, nullptr);
  commands.pushConstants<Parameters>(*layout_, vk::ShaderStageFlagBits::eCompute, 0, parameters);
  commands.dispatch(CeilDiv(words, kWordGroupSize * parameters.words_per_invocation), 1, 1);
  // All of them write to the one buffer of findings.
  batch.Barrier();
}

void WordKernels::ClearFindings(Batch& batch, uint32_t slots) const {
  if (slots == 0) return;
  batch.commands().fillBuffer(**findings_, 0, slots * sizeof(Findings), 0);
  batch.Barrier();
}

std::vector<Findings> WordKernels::ReadFindings(Batch& batch, uint32_t slots) const {
  const std::string bytes = batch.Read(*findings_, 0, slots * sizeof(Findings));
  std::vector<Findings> findings(slots);
  std::ranges::copy(bytes, reinterpret_cast<char*>(findings.data()));
  return findings;
}

}  // namespace wgtune::device
