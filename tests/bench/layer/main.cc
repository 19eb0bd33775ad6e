// layer_bench [TRANSPOSE_N MATMUL_N RUNS] knows nothing of wgtune, and hard-codes 8x8. Run it
// plainly and under `wgtune exec`: it prints each kernel's GPU time, and what recording a dispatch
// costs.
#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <random>

#include "tests/e2e/layer/gpu.h"

namespace wgtune::guest {
namespace {

using Usage = vk::BufferUsageFlagBits;
constexpr auto kCompute = vk::PipelineBindPoint::eCompute;

constexpr uint32_t kTranspose[] = {
#include "transpose.inc"
};
constexpr uint32_t kMatmul[] = {
#include "matmul.inc"
};

// A kernel over n x n matrices in device memory, of which the last is its result.
class Workload {
 public:
  Workload(const Gpu& gpu, std::span<const uint32_t> code, uint32_t matrices, uint32_t n)
      : gpu_(gpu),
        n_(n),
        kernel_(gpu.MakeKernel(
            code,
            {.types = std::vector(matrices, vk::DescriptorType::eStorageBuffer), .constant = n})),
        host_(gpu.MakeBuffer(size_t{n} * n, Usage::eTransferSrc | Usage::eTransferDst)) {
    std::minstd_rand random;
    std::uniform_real_distribution<float> value(-1, 1);
    for (uint32_t binding = 0; binding < matrices; ++binding) {
      const Buffer& matrix = matrices_.emplace_back(gpu.MakeBuffer(
          host_.words.size(), Usage::eStorageBuffer | Usage::eTransferSrc | Usage::eTransferDst,
          /*host_visible=*/false));
      for (uint32_t& word : host_.words) word = std::bit_cast<uint32_t>(value(random));
      Copy(host_, matrix);
      const vk::DescriptorBufferInfo whole(*matrix.buffer, 0, VK_WHOLE_SIZE);
      gpu.device.updateDescriptorSets(
          vk::WriteDescriptorSet(kernel_.set, binding, 0, vk::DescriptorType::eStorageBuffer, {},
                                 whole),
          {});
    }
  }

  // The median of `runs`.
  double GpuMicroseconds(uint32_t runs) const {
    constexpr auto kEnd = vk::PipelineStageFlagBits::eBottomOfPipe;
    const auto stamps = gpu_.device.createQueryPool({{}, vk::QueryType::eTimestamp, 2 * runs});
    const vk::raii::CommandBuffer commands = BeginBound();
    commands.resetQueryPool(*stamps, 0, 2 * runs);
    for (uint32_t run = 0; run < runs; ++run) {
      commands.writeTimestamp(kEnd, *stamps, 2 * run);
      commands.dispatch(n_ / 8, n_ / 8, 1);
      commands.writeTimestamp(kEnd, *stamps, 2 * run + 1);
      Barrier(commands);
    }
    commands.end();
    gpu_.Run(commands);
    const auto ticks =
        stamps.getResults<uint64_t>(0, 2 * runs, 16 * runs, 8, vk::QueryResultFlagBits::e64).second;
    std::vector<uint64_t> spans(runs);
    for (uint32_t run = 0; run < runs; ++run) spans[run] = ticks[2 * run + 1] - ticks[2 * run];
    std::ranges::sort(spans);
    return 1e-3 * gpu_.physical.getProperties().limits.timestampPeriod * spans[runs / 2];
  }

  size_t Result() const {
    Copy(matrices_.back(), host_);
    return Checksum(std::vector(host_.words.begin(), host_.words.end()));
  }

  // The least time to record a bind and a dispatch, over `batches`. Only a whole one has a pin.
  double RecordingNanoseconds(bool whole, uint32_t batches) const {
    constexpr int kDispatches = 1000;
    std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
    for (uint32_t batch = 0; batch < batches; ++batch) {
      const vk::raii::CommandBuffer commands = BeginBound();
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < kDispatches; ++i) {
        commands.bindPipeline(kCompute, *kernel_.pipeline);
        commands.dispatch(n_ / 8, whole ? n_ / 8 : 1, 1);
      }
      least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    return least.count() / kDispatches;
  }

 private:
  vk::raii::CommandBuffer BeginBound() const {
    vk::raii::CommandBuffer commands = gpu_.Begin();
    commands.bindPipeline(kCompute, *kernel_.pipeline);
    commands.bindDescriptorSets(kCompute, *kernel_.layout, 0, kernel_.set, {});
    return commands;
  }

  void Copy(const Buffer& from, const Buffer& to) const {
    const vk::raii::CommandBuffer commands = gpu_.Begin();
    commands.copyBuffer(*from.buffer, *to.buffer, vk::BufferCopy(0, 0, host_.words.size_bytes()));
    Barrier(commands);
    commands.end();
    gpu_.Run(commands);
  }

  const Gpu& gpu_;
  const uint32_t n_;
  const Kernel kernel_;
  const Buffer host_;
  std::vector<Buffer> matrices_;
};

void RunBench(uint32_t transpose_n, uint32_t matmul_n, uint32_t runs) {
  const Gpu gpu;
  const Workload transpose(gpu, kTranspose, 2, transpose_n), matmul(gpu, kMatmul, 3, matmul_n);
  const double transpose_us = transpose.GpuMicroseconds(runs);
  const double matmul_us = matmul.GpuMicroseconds(runs);
  std::printf("GPU time: %.1f us (transpose %.1f, matmul %.1f)\n", transpose_us + matmul_us,
              transpose_us, matmul_us);
  std::printf("checksums: %zx %zx\n", transpose.Result(), matmul.Result());
  std::printf("to record a bind and a dispatch: %.0f ns at the tuned range, %.0f ns at another\n",
              transpose.RecordingNanoseconds(true, runs),
              transpose.RecordingNanoseconds(false, runs));
}

}  // namespace
}  // namespace wgtune::guest

int main(int argc, char** argv) {
  std::array<int, 3> numbers = {4096, 1024, 101};
  if (argc == 4) std::transform(argv + 1, argv + 4, numbers.begin(), std::atoi);
  if ((argc != 1 && argc != 4) || std::ranges::min(numbers) < 1 || numbers[0] % 8 != 0 ||
      numbers[1] % 8 != 0) {
    std::fputs("usage: layer_bench [TRANSPOSE_N MATMUL_N RUNS], sizes in multiples of 8\n", stderr);
    return 2;
  }
  wgtune::guest::RunBench(numbers[0], numbers[1], numbers[2]);
}
