#include "client/layer/commands.h"

#include <algorithm>
#include <span>
#include <utility>

#include "client/layer/hooks.h"
#include "client/layer/mission.h"

namespace wgtune::layer {
namespace {

HandleMap<VkCommandBuffer, CommandBuffer>& CommandBuffers() {
  static auto* const buffers = new HandleMap<VkCommandBuffer, CommandBuffer>;
  return *buffers;
}

// Goes up whenever a handle may have come to mean another command buffer.
std::atomic<uint64_t> allocations = 0;

VKAPI_ATTR VkResult VKAPI_CALL AllocateCommandBuffers(VkDevice handle,
                                                      const VkCommandBufferAllocateInfo* info,
                                                      VkCommandBuffer* buffers) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.AllocateCommandBuffers(handle, info, buffers);
  if (result != VK_SUCCESS) return result;
  for (VkCommandBuffer buffer : std::span(buffers, info->commandBufferCount)) {
    CommandBuffers().Put(buffer, CommandBuffer{buffer, device, info->commandPool});
  }
  ++allocations;
  return result;
}

VKAPI_ATTR void VKAPI_CALL FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                              const VkCommandBuffer* buffers) {
  for (VkCommandBuffer buffer : std::span(buffers, count)) CommandBuffers().Take(buffer);
  DeviceOf(handle).next.FreeCommandBuffers(handle, pool, count, buffers);
}

VKAPI_ATTR void VKAPI_CALL DestroyCommandPool(VkDevice handle, VkCommandPool pool,
                                              const VkAllocationCallbacks* allocator) {
  const Device& device = DeviceOf(handle);
  CommandBuffers().TakeIf([&](const CommandBuffer& buffer) {
    return &buffer.device == &device && buffer.pool == pool;
  });
  device.next.DestroyCommandPool(handle, pool, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL BeginCommandBuffer(VkCommandBuffer handle,
                                                  const VkCommandBufferBeginInfo* info) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  const VkResult result = buffer.device.next.BeginCommandBuffer(handle, info);
  buffer.contents = {};
  return result;
}

VKAPI_ATTR void VKAPI_CALL CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                                           VkPipeline pipeline) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) {
    buffer.contents.pipeline = buffer.device.pipelines.Find(pipeline);
  }
  buffer.device.next.CmdBindPipeline(handle, point, pipeline);
}

// A shader object takes the place of the bound pipeline.
VKAPI_ATTR void VKAPI_CALL CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count,
                                             const VkShaderStageFlagBits* stages,
                                             const void* shaders) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  if (std::count(stages, stages + count, VK_SHADER_STAGE_COMPUTE_BIT) != 0) {
    buffer.contents.pipeline = nullptr;
  }
  buffer.device.next.CmdBindShadersEXT(handle, count, stages, shaders);
}

const Next& NoteDispatch(CommandBuffer& buffer, const Triple& groups, const char* obstacle) {
  ++buffer.contents.dispatches;
  if (TheMission()->captures()) buffer.device.recorder.Note(buffer, groups, obstacle);
  return buffer.device.next;
}

VKAPI_ATTR void VKAPI_CALL CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  const Triple groups = {x, y, z};
  const Next& next = NoteDispatch(buffer, groups, x == 0 || y == 0 || z == 0 ? "it is empty" : "");
  if (const Pipeline* pipeline = buffer.contents.pipeline.get()) {
    for (const Substitute& substitute : pipeline->substitutes) {
      if (substitute.groups != groups) continue;
      const auto& [new_x, new_y, new_z] = substitute.new_groups;
      next.CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, *substitute.pipeline);
      next.CmdDispatch(handle, new_x, new_y, new_z);
      // At once, since the program's next command may be one that the layer does not see.
      next.CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
      ++buffer.contents.changed;
      return;
    }
  }
  next.CmdDispatch(handle, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y,
                                           uint32_t base_z, uint32_t x, uint32_t y, uint32_t z) {
  NoteDispatch(CommandBufferOf(handle), {}, "it is dispatched at an offset (vkCmdDispatchBase)")
      .CmdDispatchBase(handle, base_x, base_y, base_z, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer counts,
                                               VkDeviceSize offset) {
  NoteDispatch(CommandBufferOf(handle), {},
               "its group counts are in a buffer (an indirect dispatch)")
      .CmdDispatchIndirect(handle, counts, offset);
}

VKAPI_ATTR void VKAPI_CALL CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                              const VkCommandBuffer* secondaries) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    const CommandBuffer::Contents& inner = CommandBufferOf(secondary).contents;
    buffer.contents.dispatches += inner.dispatches;
    buffer.contents.changed += inner.changed;
    buffer.contents.captures.Include(inner.captures);
  }
  // They leave the bound state undefined.
  buffer.contents.pipeline = nullptr;
  buffer.contents.bound = {};
  buffer.device.next.CmdExecuteCommands(handle, count, secondaries);
}

void NoteSubmit(VkCommandBuffer handle) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  SharedCounters& counters = *TheMission()->counters;
  counters.dispatches += buffer.contents.dispatches;
  counters.changed += buffer.contents.changed;
  if (TheMission()->captures()) buffer.device.recorder.Submit(buffer.contents.captures);
}

VKAPI_ATTR VkResult VKAPI_CALL QueueSubmit(VkQueue queue, uint32_t count,
                                           const VkSubmitInfo* submits, VkFence fence) {
  for (const VkSubmitInfo& submit : std::span(submits, count)) {
    std::for_each_n(submit.pCommandBuffers, submit.commandBufferCount, NoteSubmit);
  }
  return DeviceOf(queue).next.QueueSubmit(queue, count, submits, fence);
}

VKAPI_ATTR VkResult VKAPI_CALL QueueSubmit2(VkQueue queue, uint32_t count,
                                            const VkSubmitInfo2* submits, VkFence fence) {
  for (const VkSubmitInfo2& submit : std::span(submits, count)) {
    for (const auto& info : std::span(submit.pCommandBufferInfos, submit.commandBufferInfoCount)) {
      NoteSubmit(info.commandBuffer);
    }
  }
  return DeviceOf(queue).next.QueueSubmit2(queue, count, submits, fence);
}

}  // namespace

CommandBuffer& CommandBufferOf(VkCommandBuffer handle) {
  // A thread records many commands in a row into one buffer, and so seldom needs the map's lock.
  thread_local struct {
    VkCommandBuffer handle;
    uint64_t allocations;
    CommandBuffer* buffer;
  } last = {};
  const uint64_t now = allocations.load(std::memory_order_relaxed);
  if (last.handle != handle || last.allocations != now) {
    last = {handle, now, CommandBuffers().Find(handle).get()};
  }
  return *last.buffer;
}

void ForgetCommandBuffers(const Device& device) {
  CommandBuffers().TakeIf([&](const CommandBuffer& buffer) { return &buffer.device == &device; });
}

std::vector<Hook> CommandHooks() {
  return {WGTUNE_HOOK(AllocateCommandBuffers),
          WGTUNE_HOOK(FreeCommandBuffers),
          WGTUNE_HOOK(DestroyCommandPool),
          WGTUNE_HOOK(BeginCommandBuffer),
          WGTUNE_HOOK(CmdBindPipeline),
          WGTUNE_HOOK(CmdBindShadersEXT),
          WGTUNE_HOOK(CmdDispatch),
          WGTUNE_HOOK(CmdDispatchBase),
          WGTUNE_HOOK(CmdDispatchIndirect),
          WGTUNE_HOOK(CmdExecuteCommands),
          WGTUNE_HOOK(QueueSubmit),
          WGTUNE_HOOK(QueueSubmit2)};
}

}  // namespace wgtune::layer
