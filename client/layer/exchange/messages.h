#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

// What the layer and the CLI tell each other, through files in a private folder. The layer cannot
// load Protobuf into a program, so these are plain structs; `Fields` lists what archive.h stores.
namespace wgtune::layer {

// Names the folder. Without it the layer only passes calls on.
inline constexpr char kFolderVariable[] = "WGTUNE_LAYER_FOLDER";
// The files of the folder: Orders, SharedCounters, and a CapturedDispatch for each number.
inline constexpr char kOrdersFile[] = "orders";
inline constexpr char kCountersFile[] = "counters";
inline std::string DispatchFile(uint64_t number) { return std::to_string(number) + ".dispatch"; }

using Triple = std::array<uint32_t, 3>;

struct ConstantBits {
  uint32_t id = 0;
  uint32_t size = 0;
  uint64_t bits = 0;

  static auto Fields(auto& self) { return std::tie(self.id, self.size, self.bits); }
};

// All that must be the same, module and constants aside, for a pin to apply to a pipeline.
struct PipelineKey {
  uint32_t vendor_id = 0;
  uint32_t device_id = 0;
  uint32_t driver_version = 0;
  // In hexadecimal.
  std::string cache_uuid;
  bool robust = false;
  std::string entry;
  // The required subgroup size, or 0.
  uint32_t subgroup = 0;

  bool operator==(const PipelineKey&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.vendor_id, self.device_id, self.driver_version, self.cache_uuid,
                    self.robust, self.entry, self.subgroup);
  }
};

struct PipelineFacts {
  PipelineKey key;
  // Empty if the layer never saw the code.
  std::string module;
  std::vector<ConstantBits> constants;

  // The value that the program gives a constant, else `fallback`.
  uint64_t ValueOf(int64_t id, uint64_t fallback) const {
    for (const ConstantBits& constant : constants) {
      if (constant.id == id) return constant.bits;
    }
    return fallback;
  }
  static auto Fields(auto& self) { return std::tie(self.key, self.module, self.constants); }
};

// A pin, as a rule: a pipeline like this, dispatched over this range, runs that way instead.
struct Substitution {
  struct Condition {
    uint32_t id = 0;
    uint64_t default_bits = 0;
    uint64_t bits = 0;

    static auto Fields(auto& self) { return std::tie(self.id, self.default_bits, self.bits); }
  };

  PipelineKey key;
  // Both modules are indices into Orders::modules.
  uint32_t module = 0;
  // One for every constant of the module but those of its size.
  std::vector<Condition> conditions;
  // Per axis, the constant that sets the program's size (or -1), and the size without it.
  std::array<int32_t, 3> size_ids = {};
  Triple declared = {};

  uint32_t new_module = 0;
  // These set `new_size`, on top of the program's constants.
  std::vector<ConstantBits> new_constants;
  Triple new_size = {};
  Triple new_groups = {};

  static auto Fields(auto& self) {
    return std::tie(self.key, self.module, self.conditions, self.size_ids, self.declared,
                    self.new_module, self.new_constants, self.new_size, self.new_groups);
  }
};

// What the CLI wants of the layer.
struct Orders {
  // The most bytes of buffers and images to capture; 0 captures nothing.
  uint64_t capture_bytes = 0;
  // The formats that a job can name, as pairs of VkFormat and bytes per texel.
  std::vector<std::array<uint32_t, 2>> formats;
  std::vector<std::string> modules;
  std::vector<Substitution> substitutions;

  static auto Fields(auto& self) {
    return std::tie(self.capture_bytes, self.formats, self.modules, self.substitutions);
  }
};

struct CapturedSampler {
  bool linear = false;
  // A VkSamplerAddressMode.
  uint32_t addressing = 0;
  bool unnormalized = false;

  static auto Fields(auto& self) {
    return std::tie(self.linear, self.addressing, self.unnormalized);
  }
};

struct CapturedDescriptor {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;
  // Its memory: a span of the buffer or mip level that `object` stands for. A sampler has none.
  uint64_t object = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  // Holds the contents. Descriptors of the same span name the same file.
  std::string file;
  // A VkFormat, for an image or a texel buffer.
  uint32_t format = 0;
  Triple extent = {};
  uint32_t layers = 0;
  CapturedSampler sampler;

  static auto Fields(auto& self) {
    return std::tie(self.set, self.binding, self.element, self.object, self.offset, self.bytes,
                    self.file, self.format, self.extent, self.layers, self.sampler);
  }
};

// A pipeline with one set of group counts, and what it saw one time that it ran.
struct CapturedDispatch {
  PipelineFacts pipeline;
  // Zeros where the layer cannot know them.
  Triple groups = {};
  // Why the rest is missing, in words for people; empty if it is there.
  std::string obstacle;
  std::string push;
  std::vector<CapturedDescriptor> descriptors;

  static auto Fields(auto& self) {
    return std::tie(self.pipeline, self.groups, self.obstacle, self.push, self.descriptors);
  }
};

}  // namespace wgtune::layer
