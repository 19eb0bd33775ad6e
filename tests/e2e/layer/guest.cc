// layer_guest WAY... runs mix.comp once in each of the named ways, and prints a checksum for each.
#include <algorithm>
#include <cstdio>
#include <future>

#include "tests/e2e/layer/gpu.h"
#include "tests/e2e/layer/ways.h"

namespace wgtune::guest {
namespace {

using Type = vk::DescriptorType;
using Usage = vk::BufferUsageFlagBits;
constexpr auto kCompute = vk::PipelineBindPoint::eCompute;

constexpr uint32_t kMix[] = {
#include "mix.inc"
};
constexpr uint32_t kMixImage[] = {
#include "mix_image.inc"
};
constexpr uint32_t kMixLocalId[] = {
#include "mix_local_id.inc"
};

// No resource has the usage that a copy from it needs.
class Scene {
 public:
  explicit Scene(std::string_view way) : way_(way), groups_(GroupsOf(way)) {
    for (size_t i = 0; i < source_.words.size(); ++i) source_.words[i] = SourceWord(i);
    params_.words[0] = kRounds;
    KernelOptions options = {
        .types = {Type::eStorageBuffer, Type::eStorageBuffer, Type::eUniformBuffer}};
    if (way == "dynamic") options.types[0] = Type::eStorageBufferDynamic;
    if (way == "image") options.types[0] = Type::eCombinedImageSampler;
    if (way.starts_with("push")) {
      options.set_flags = vk::DescriptorSetLayoutCreateFlagBits::ePushDescriptorKHR;
    }
    if (way == "base") options.flags = vk::PipelineCreateFlagBits::eDispatchBase;
    if (way == "flagged") options.flags = vk::PipelineCreateFlagBits::eDisableOptimization;
    if (way == "salted") options.constant = 5;
    std::span<const uint32_t> code = kMix;
    if (way == "image") code = kMixImage;
    if (way == "local_id") code = kMixLocalId;
    kernel_ = gpu_.MakeKernel(code, options);

    const vk::DeviceSize bytes = 4 * groups_;
    spans_ = {{{*source_.buffer, way == "dynamic" ? 0 : kSourceOffset, bytes},
               {*target_.buffer, 0, bytes},
               {*params_.buffer, 0, VK_WHOLE_SIZE}}};
    if (way == "aliased") spans_[0] = spans_[1];
    if (way == "overlapping") spans_[0] = vk::DescriptorBufferInfo(*target_.buffer, 0, 2 * bytes);
    if (way == "image") MakeImage();
    for (uint32_t i = 0; i < spans_.size(); ++i) {
      writes_.emplace_back(kernel_.set, i, 0, 1, options.types[i], &image_info_, &spans_[i]);
      entries_.emplace_back(i, 0, 1, options.types[i], i * sizeof spans_[i], sizeof spans_[i]);
    }
  }

  size_t Run() {
    const vk::raii::CommandBuffer primary = gpu_.Begin();
    vk::raii::CommandBuffer secondary = nullptr;
    if (way_ == "secondary") {
      secondary = gpu_.Begin(vk::CommandBufferLevel::eSecondary);
      Record(secondary);
      primary.executeCommands(*secondary);
      primary.end();
    } else {
      Record(primary);
    }
    for (int run = 0; run < (way_ == "reused" ? 3 : 1); ++run) gpu_.Run(primary);
    return Checksum(target_.words);
  }

 private:
  void MakeImage() {
    using Layout = vk::ImageLayout;
    const vk::Extent3D extent(64, groups_ / 64, 1);
    const vk::ImageSubresourceRange all(vk::ImageAspectFlagBits::eColor, 0, 1, 0, 1);
    image_ = gpu_.device.createImage(
        {{},
         vk::ImageType::e2D,
         vk::Format::eR32Uint,
         extent,
         1,
         1,
         vk::SampleCountFlagBits::e1,
         vk::ImageTiling::eOptimal,
         vk::ImageUsageFlagBits::eSampled | vk::ImageUsageFlagBits::eTransferDst});
    image_memory_ = gpu_.Allocate(image_.getMemoryRequirements(), /*host_visible=*/false);
    image_.bindMemory(*image_memory_, 0);
    view_ = gpu_.device.createImageView(
        {{}, *image_, vk::ImageViewType::e2D, vk::Format::eR32Uint, {}, all});
    sampler_ = gpu_.device.createSampler({});
    image_info_ = vk::DescriptorImageInfo(*sampler_, *view_, Layout::eShaderReadOnlyOptimal);

    const Buffer upload = gpu_.MakeBuffer(kWords, Usage::eTransferSrc);
    std::ranges::copy(source_.words, upload.words.begin());
    const vk::raii::CommandBuffer commands = gpu_.Begin();
    const auto change = [&](Layout from, Layout to) {
      constexpr auto kAll = vk::PipelineStageFlagBits::eAllCommands;
      const vk::ImageMemoryBarrier barrier(
          vk::AccessFlagBits::eMemoryWrite,
          vk::AccessFlagBits::eMemoryRead | vk::AccessFlagBits::eMemoryWrite, from, to,
          VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED, *image_, all);
      commands.pipelineBarrier(kAll, kAll, {}, {}, {}, barrier);
    };
    change(Layout::eUndefined, Layout::eTransferDstOptimal);
    commands.copyBufferToImage(
        *upload.buffer, *image_, Layout::eTransferDstOptimal,
        vk::BufferImageCopy(kSourceOffset, 0, 0, {all.aspectMask, 0, 0, 1}, {}, extent));
    change(Layout::eTransferDstOptimal, Layout::eShaderReadOnlyOptimal);
    commands.end();
    gpu_.Run(commands);
  }

  void Bind(const vk::raii::CommandBuffer& commands) {
    using Kind = vk::DescriptorUpdateTemplateType;
    if (way_.ends_with("template")) {
      template_ = gpu_.device.createDescriptorUpdateTemplate(
          {{},
           entries_,
           kernel_.set ? Kind::eDescriptorSet
                       : Kind{VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR},
           *kernel_.set_layout,
           kCompute,
           *kernel_.layout,
           0});
    }
    if (way_ == "push_template") {
      return commands.pushDescriptorSetWithTemplateKHR(*template_, *kernel_.layout, 0, spans_);
    }
    if (way_ == "push") {
      for (const auto& write : writes_) {
        commands.pushDescriptorSetKHR(kCompute, *kernel_.layout, 0, write);
      }
      return;
    }
    if (way_ == "template") {
      (*gpu_.device).updateDescriptorSetWithTemplate(kernel_.set, *template_, spans_);
    } else {
      gpu_.device.updateDescriptorSets(writes_, {});
    }
    const std::vector<uint32_t> offsets(way_ == "dynamic" ? 1 : 0, kSourceOffset);
    commands.bindDescriptorSets(kCompute, *kernel_.layout, 0, kernel_.set, offsets);
  }

  void Record(const vk::raii::CommandBuffer& commands) {
    commands.fillBuffer(*target_.buffer, 0, VK_WHOLE_SIZE, kTargetWord);
    Barrier(commands);
    commands.bindPipeline(kCompute, *kernel_.pipeline);
    Bind(commands);
    commands.pushConstants<int32_t>(*kernel_.layout, vk::ShaderStageFlagBits::eCompute, 0, -7);
    commands.pushConstants<float>(*kernel_.layout, vk::ShaderStageFlagBits::eCompute, 4, 0.25F);
    if (way_ == "indirect") {
      std::ranges::copy(std::array{groups_, 1U, 1U}, &params_.words[1]);
      commands.dispatchIndirect(*params_.buffer, 4);
    } else if (way_ == "base") {
      commands.dispatchBase(0, 0, 0, groups_, 1, 1);
    } else {
      commands.dispatch(groups_, 1, 1);
    }
    // With any other pipeline left bound, this would touch more than one element.
    Barrier(commands);
    commands.dispatch(1, 1, 1);
    Barrier(commands);
    commands.end();
  }

  static constexpr size_t kWords = 4096;
  const std::string_view way_;
  const uint32_t groups_;
  const Gpu gpu_;
  Buffer source_ = gpu_.MakeBuffer(kWords, Usage::eStorageBuffer);
  Buffer target_ = gpu_.MakeBuffer(kWords, Usage::eStorageBuffer | Usage::eTransferDst);
  Buffer params_ = gpu_.MakeBuffer(4, Usage::eUniformBuffer | Usage::eIndirectBuffer);
  Kernel kernel_;
  vk::raii::DeviceMemory image_memory_ = nullptr;
  vk::raii::Image image_ = nullptr;
  vk::raii::ImageView view_ = nullptr;
  vk::raii::Sampler sampler_ = nullptr;
  vk::raii::DescriptorUpdateTemplate template_ = nullptr;
  vk::DescriptorImageInfo image_info_;
  std::array<vk::DescriptorBufferInfo, 3> spans_;
  std::vector<vk::WriteDescriptorSet> writes_;
  std::vector<vk::DescriptorUpdateTemplateEntry> entries_;
};

size_t RunWay(std::string_view way) {
  if (way != "threads") return Scene(way).Run();
  Scene first(way), second(way);
  auto other = std::async(std::launch::async, &Scene::Run, &second);
  return first.Run() + other.get();
}

}  // namespace
}  // namespace wgtune::guest

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i)
    std::printf("sum %s %zx\n", argv[i], wgtune::guest::RunWay(argv[i]));
}
