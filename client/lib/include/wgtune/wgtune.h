// libwgtune: tuned compute pipelines on an application's own VkDevice. See docs/library.md.
//
// Every function is thread-safe. Info structs are read only during the call that takes them, and
// a field left zero takes its default. Objects may be destroyed in any order, but all before their
// VkDevice; destroying NULL does nothing.
#ifndef WGTUNE_WGTUNE_H_
#define WGTUNE_WGTUNE_H_

#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan_core.h>

#define WGTUNE_API __attribute__((visibility("default")))

// The most named sizes that a kernel can have.
#define WGTUNE_MAX_SIZES 16

#ifdef __cplusplus
extern "C" {
#endif

// A daemon that is absent, hung or wrong is never an error: the answer is then the baseline.
typedef enum WgtuneResult {
  WGTUNE_OK = 0,
  WGTUNE_INVALID_ARGUMENT = 1,
  // The create-info has FAIL_ON_PIPELINE_COMPILE_REQUIRED, and the driver would have to compile.
  WGTUNE_COMPILE_REQUIRED = 2,
  // The driver or the system failed, as when memory runs out.
  WGTUNE_FAILED = 3,
} WgtuneResult;

// Explains this thread's latest failure. Valid until its next one.
WGTUNE_API const char* WgtuneLastError(void);

// A link to the daemon, which any number of contexts may share. It connects in the background,
// and again whenever a daemon appears or restarts. It never starts one.
typedef struct WgtuneConnection WgtuneConnection;

typedef struct WgtuneConnectionInfo {
  // Default: $WGTUNE_SOCKET, else the system's socket, then the user's.
  const char* socket;
  // The longest that one WgtuneAcquireLaunch waits for the daemon. Default: 40.
  uint32_t timeout_ms;
} WgtuneConnectionInfo;

// Returns at once. Call it before starting Vulkan, and the two overlap. `info` may be NULL.
WGTUNE_API WgtuneResult WgtuneCreateConnection(const WgtuneConnectionInfo* info,
                                               WgtuneConnection** connection);
WGTUNE_API void WgtuneDestroyConnection(WgtuneConnection* connection);

// One VkDevice, with the caches that all its kernels share.
typedef struct WgtuneContext WgtuneContext;

// What the application enabled when it created the device.
typedef enum WgtuneFeature {
  WGTUNE_FEATURE_ROBUST_BUFFER_ACCESS = 1,
  // Without it, a pin that requires a subgroup size is not applied.
  WGTUNE_FEATURE_SUBGROUP_SIZE_CONTROL = 2,
  // pipelineCreationCacheControl. This or the next lets the library tell whether a blob hit.
  WGTUNE_FEATURE_CACHE_CONTROL = 4,
  // Vulkan 1.3 or VK_EXT_pipeline_creation_feedback.
  WGTUNE_FEATURE_CREATION_FEEDBACK = 8,
} WgtuneFeature;

typedef struct WgtuneContextInfo {
  // Of Vulkan 1.1 or later.
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  // WgtuneFeature bits.
  uint32_t features;
  // The source of every Vulkan function that the library calls. Default: the system's loader.
  PFN_vkGetInstanceProcAddr get_instance_proc_addr;
  // Default: a connection of the context's own.
  WgtuneConnection* connection;
  // The application's cache, for pipelines that come with no blob. It must outlive the context's
  // kernels, and must not be externally synchronized.
  VkPipelineCache pipeline_cache;
  // Default: 256. Only pipelines of launches that are held can exceed it.
  uint32_t max_pipelines;
  // How many answers to remember. Default: 4096.
  uint32_t max_look_ups;
} WgtuneContextInfo;

typedef struct WgtuneStatistics {
  // What the two caches hold.
  uint32_t pipelines;
  uint32_t look_ups;
  // Pipelines built so far, and those of them that are known to have come from a blob.
  uint64_t pipelines_built;
  uint64_t blob_hits;
  // Calls of WgtuneAcquireLaunch that had no remembered answer.
  uint64_t look_up_misses;
  // The daemon is answering.
  VkBool32 connected;
} WgtuneStatistics;

WGTUNE_API WgtuneResult WgtuneCreateContext(const WgtuneContextInfo* info, WgtuneContext** context);
WGTUNE_API void WgtuneDestroyContext(WgtuneContext* context);
WGTUNE_API WgtuneStatistics WgtuneGetStatistics(const WgtuneContext* context);

// What would be one VkPipeline without wgtune: a module, a create-info and a layout.
typedef struct WgtuneKernel WgtuneKernel;

typedef enum WgtuneKernelFlag {
  // The kernel checks its bounds on this axis, so the last group may pass the end of the range.
  WGTUNE_KERNEL_GUARDED_X = 1,
  WGTUNE_KERNEL_GUARDED_Y = 2,
  WGTUNE_KERNEL_GUARDED_Z = 4,
  WGTUNE_KERNEL_GUARDED = 7,
  // The kernel decides its own group counts (its job has `groups`). Pins are found by the named
  // sizes, and WgtuneProblem.range holds the group counts of the untuned pipeline.
  WGTUNE_KERNEL_OWN_GROUPS = 8,
  // Have the daemon tune a problem with no pin in the background, from the nearest pin's job.
  WGTUNE_KERNEL_TUNE_MISSES = 16,
  // A pin may replace the subgroup size that the create-info requires.
  WGTUNE_KERNEL_ANY_SUBGROUP_SIZE = 32,
} WgtuneKernelFlag;

typedef struct WgtuneKernelInfo {
  // The very module that was tuned: it is known by its SHA-256.
  const uint32_t* spirv;
  size_t spirv_bytes;
  // The baseline: what the application would pass to vkCreateComputePipelines. `stage.module` is
  // not used. `layout` must outlive the kernel and its launches.
  const VkComputePipelineCreateInfo* pipeline;
  // What that layout was created from, and each of its set layouts, in order.
  const VkPipelineLayoutCreateInfo* layout;
  const VkDescriptorSetLayoutCreateInfo* set_layouts;
  // WgtuneKernelFlag bits.
  uint32_t flags;
  // Names from the job's `sizes`, for pins that the range alone does not tell apart.
  uint32_t size_count;
  const char* const* size_names;
} WgtuneKernelInfo;

// Builds nothing and does not call the daemon.
WGTUNE_API WgtuneResult WgtuneCreateKernel(WgtuneContext* context, const WgtuneKernelInfo* info,
                                           WgtuneKernel** kernel);
WGTUNE_API void WgtuneDestroyKernel(WgtuneKernel* kernel);

typedef struct WgtuneProblem {
  // 1 to 3: how many axes of the arrays below are read.
  uint32_t dimensions;
  // Invocations. A range with a 0 in it gives a launch with no dispatches.
  uint32_t range[3];
  // OpenCL's global work offset.
  uint32_t offset[3];
  // A workgroup size to use whatever is pinned, such as an explicit OpenCL local work size.
  uint32_t local[3];
  // A value for each of the kernel's size names.
  const int64_t* sizes;
} WgtuneProblem;

typedef enum WgtuneSource {
  WGTUNE_SOURCE_BASELINE = 0,
  // The pin for this very problem.
  WGTUNE_SOURCE_PIN = 1,
  // The size of a pin for another range, which is legal and safe for this one.
  WGTUNE_SOURCE_NEAREST = 2,
} WgtuneSource;

// What the daemon's pipeline cache blob did when a launch's pipelines were built.
typedef enum WgtuneBlob {
  // There was none.
  WGTUNE_BLOB_NONE = 0,
  // It was damaged or made for another driver, and the driver never saw it.
  WGTUNE_BLOB_REFUSED = 1,
  // The driver had it, and compiled all the same.
  WGTUNE_BLOB_MISSED = 2,
  // The driver had it, and no enabled feature tells the outcome.
  WGTUNE_BLOB_UNCONFIRMED = 3,
  // Nothing was compiled.
  WGTUNE_BLOB_HIT = 4,
} WgtuneBlob;

// The arguments of one vkCmdPushConstants.
typedef struct WgtunePush {
  VkShaderStageFlags stages;
  uint32_t offset;
  uint32_t size;
  const void* data;
} WgtunePush;

typedef struct WgtuneDispatch {
  VkPipeline pipeline;
  uint32_t local[3];
  // The arguments of vkCmdDispatch. They go with this pipeline and no other.
  uint32_t groups[3];
  // To set after the application's own push constants.
  uint32_t push_count;
  const WgtunePush* pushes;
} WgtuneDispatch;

// How to run one problem. It never changes, and all that it points to lives while it is held.
typedef struct WgtuneLaunch {
  WgtuneSource source;
  // Why the source is not the pin; else empty.
  const char* source_reason;
  WgtuneBlob blob;
  // Why the blob did not hit; else empty.
  const char* blob_reason;
  // 0 for the baseline.
  uint32_t pin_id;
  // More than one where an OpenCL range has tails. They need no barrier between them.
  uint32_t dispatch_count;
  const WgtuneDispatch* dispatches;
} WgtuneLaunch;

// Finds the best way to run `problem`, and builds the pipelines that are not alive. Asking again
// is cheap enough for every dispatch, and is how a new pin takes effect.
//
// Hold the launch until every command buffer that it was recorded into has finished for the last
// time: once it is released, its pipelines may be destroyed.
WGTUNE_API WgtuneResult WgtuneAcquireLaunch(WgtuneKernel* kernel, const WgtuneProblem* problem,
                                            const WgtuneLaunch** launch);
// Adds a hold. Each hold needs its own release.
WGTUNE_API void WgtuneRetainLaunch(const WgtuneLaunch* launch);
WGTUNE_API void WgtuneReleaseLaunch(const WgtuneLaunch* launch);

// Records each dispatch: its pipeline, its push constants, its groups. Bind descriptors and push
// the application's constants first.
WGTUNE_API void WgtuneRecordLaunch(const WgtuneLaunch* launch, VkCommandBuffer commands);

#ifdef __cplusplus
}
#endif

#endif  // WGTUNE_WGTUNE_H_
