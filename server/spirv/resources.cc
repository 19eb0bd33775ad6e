#include "server/spirv/resources.h"

#include <algorithm>
#include <array>

#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/spirv/memory_use.h"

namespace wgtune::spirv {
namespace {

// In the order of spv::ImageFormat.
constexpr std::array kGlslFormats =
    std::to_array<const char*>({"",          "rgba32f",      "rgba16f",
                                "r32f",      "rgba8",        "rgba8_snorm",
                                "rg32f",     "rg16f",        "r11f_g11f_b10f",
                                "r16f",      "rgba16",       "rgb10_a2",
                                "rg16",      "rg8",          "r16",
                                "r8",        "rgba16_snorm", "rg16_snorm",
                                "rg8_snorm", "r16_snorm",    "r8_snorm",
                                "rgba32i",   "rgba16i",      "rgba8i",
                                "r32i",      "rg32i",        "rg16i",
                                "rg8i",      "r16i",         "r8i",
                                "rgba32ui",  "rgba16ui",     "rgba8ui",
                                "r32ui",     "rgb10_a2ui",   "rg32ui",
                                "rg16ui",    "rg8ui",        "r16ui",
                                "r8ui",      "r64ui",        "r64i"});

// One way in which the module sees a resource: a variable, or a pointer type.
struct View {
  v1::Resource resource;
  Use use;
  // The code names it.
  bool named = true;
};

void AddName(const std::string& name, v1::Resource& resource) {
  // HLSL compilers make up the others.
  const bool written = !name.empty() && !name.starts_with('@') && !name.starts_with("type.");
  if (written && std::ranges::count(resource.names(), name) == 0) resource.add_names(name);
}

void AddBlockNames(const Module& module, const Instruction& block, v1::Resource& resource) {
  // The code knows a block that has no variable name by its member.
  const bool anonymous = resource.names().empty();
  if (!anonymous) AddName(module.Name(block.id), resource);
  if (resource.block().array_stride() != 0 && resource.block().element_size() != 0) {
    const uint32_t last = block.operands.size() - 1;
    const uint32_t op = module.Def(block[last]).op;
    if (op == spv::OpTypeArray || op == spv::OpTypeRuntimeArray) {
      AddName(module.Name(block.id, last), resource);
    }
  }
  AddName(module.Name(block.id), resource);
}

absl::Status DescribeImage(const Module& module, const Instruction& type, v1::Resource& resource) {
  const bool combined = type.op == spv::OpTypeSampledImage;
  const Instruction& image = combined ? module.Def(type[0]) : type;
  if (image.op != spv::OpTypeImage) {
    return BadInput("only buffers, images and samplers are supported, not {}",
                    type.op == spv::OpTypeAccelerationStructureKHR ? "acceleration structures"
                    : type.op == kOpTypeTensor                     ? "tensors"
                                                                   : "this type of descriptor");
  }
  if (image[4] != 0) return BadInput("multisampled images are not supported");
  const uint32_t dim = image[1];
  const bool storage = image[5] == 2;
  if (dim == spv::DimBuffer) {
    resource.set_kind(storage ? v1::Resource::STORAGE_TEXEL_BUFFER
                              : v1::Resource::UNIFORM_TEXEL_BUFFER);
  } else {
    resource.set_kind(combined  ? v1::Resource::COMBINED_IMAGE_SAMPLER
                      : storage ? v1::Resource::STORAGE_IMAGE
                                : v1::Resource::SAMPLED_IMAGE);
  }
  v1::ImageType& described = *resource.mutable_image();
  described.set_dimensions(dim == spv::Dim3D                            ? 3
                           : dim == spv::Dim1D || dim == spv::DimBuffer ? 1
                                                                        : 2);
  described.set_arrayed(image[3] != 0);
  described.set_cube(dim == spv::DimCube);
  if (image[6] < kGlslFormats.size()) described.set_format(kGlslFormats[image[6]]);
  described.set_sampled_type(ScalarOf(module.Def(image[0])));
  return absl::OkStatus();
}

absl::StatusOr<v1::Resource> DescribeVariable(const EntryPoint& entry,
                                              const Instruction& variable) {
  const Module& module = entry.module;
  v1::Resource resource;
  AddName(module.Name(variable.id), resource);
  resource.set_descriptors(1);
  const Instruction* type = &module.Pointee(variable.type);
  if (type->op == spv::OpTypeArray || type->op == spv::OpTypeRuntimeArray) {
    resource.set_descriptors(entry.constants.Bits((*type)[1]).value_or(0));
    type = &module.Def((*type)[0]);
  }
  if (type->op == spv::OpTypeSampler) {
    resource.set_kind(v1::Resource::SAMPLER);
  } else if (variable[0] == spv::StorageClassUniformConstant) {
    RETURN_IF_ERROR(DescribeImage(module, *type, resource));
  } else {
    const bool storage = variable[0] == spv::StorageClassStorageBuffer ||
                         module.Decoration(type->id, spv::DecorationBufferBlock);
    resource.set_kind(storage ? v1::Resource::STORAGE_BUFFER : v1::Resource::UNIFORM_BUFFER);
    ASSIGN_OR_RETURN(*resource.mutable_block(), LayoutOfBlock(entry, type->id, storage));
    AddBlockNames(module, *type, resource);
  }
  return resource;
}

// The view with the lowest rank lays out the resource. An output is compared as what is stored in
// it, and as integers if any are, since a tolerance would hide their differences. An input is
// filled as the narrowest floats that it holds, since random bits make NaNs of floats while any
// bits make an integer or, from narrower floats, a finite wider one.
auto Rank(const View& view) {
  const v1::BlockLayout& block = view.resource.block();
  uint32_t narrowest_float = UINT32_MAX;
  for (const auto* fields : {&block.fields(), &block.element()}) {
    for (const v1::Field& field : *fields) {
      if (IsFloat(field.type())) narrowest_float = std::min(narrowest_float, SizeOf(field.type()));
    }
  }
  const bool has_floats = narrowest_float != UINT32_MAX;
  return std::tuple(!view.use.written, view.use.written == has_floats, !view.named, narrowest_float,
                    block.array_stride() == 0, block.array_stride());
}

absl::StatusOr<v1::Resource> Combine(std::vector<View> views) {
  // A variable that the code never names cannot decide the kind of descriptor.
  const auto first = std::ranges::find(views, true, &View::named);
  const auto kind = (first == views.end() ? views.front() : *first).resource.kind();
  std::erase_if(views, [&](const View& v) { return !v.named && v.resource.kind() != kind; });

  std::set<v1::Resource::Kind> kinds;
  for (const View& view : views) kinds.insert(view.resource.kind());
  if (kinds.size() > 1) {
    // HLSL gives a texture and its sampler one binding.
    std::erase_if(views, [](const View& view) { return !view.resource.has_image(); });
    const std::set<v1::Resource::Kind> parts = {v1::Resource::SAMPLED_IMAGE, v1::Resource::SAMPLER,
                                                v1::Resource::COMBINED_IMAGE_SAMPLER};
    if (!std::ranges::includes(parts, kinds)) {
      return BadInput("it is used as both {} and {}; give them different bindings",
                      v1::Resource::Kind_Name(*kinds.begin()),
                      v1::Resource::Kind_Name(*kinds.rbegin()));
    }
  }
  v1::Resource resource = std::ranges::min(views, {}, Rank).resource;
  if (kinds.size() > 1) resource.set_kind(v1::Resource::COMBINED_IMAGE_SAMPLER);
  Use use;
  bool named = false;
  for (const View& view : views) {
    for (const std::string& name : view.resource.names()) AddName(name, resource);
    use |= view.use;
    named = named || view.named;
  }
  const bool writable =
      kind == v1::Resource::STORAGE_BUFFER || kind == v1::Resource::STORAGE_IMAGE ||
      kind == v1::Resource::STORAGE_TEXEL_BUFFER || kind == v1::Resource::ADDRESSED_BUFFER;
  resource.set_access(use.written && writable ? (use.read ? v1::IN_OUT : v1::OUT)
                      : named                 ? v1::IN
                                              : v1::UNUSED);
  resource.set_reads_length(use.measured);
  return resource;
}

// A name that several resources share, as `data` often is, stays only where it is the best name.
void DropSharedNames(v1::Kernel& kernel) {
  std::map<std::string, int> owners;
  for (const v1::Resource& resource : kernel.resources()) {
    for (const std::string& name : resource.names()) ++owners[name];
  }
  for (v1::Resource& resource : *kernel.mutable_resources()) {
    auto& names = *resource.mutable_names();
    if (names.empty()) continue;
    names.erase(std::remove_if(names.begin() + 1, names.end(),
                               [&](const std::string& name) { return owners[name] > 1; }),
                names.end());
  }
}

class ResourceList {
 public:
  ResourceList(const EntryPoint& entry, const DataFlow& flow, std::map<Object, Use> uses,
               v1::Kernel& kernel)
      : entry_(entry),
        module_(entry.module),
        flow_(flow),
        uses_(std::move(uses)),
        kernel_(kernel) {}

  absl::Status AddBindings(bool list_unused) {
    std::map<std::pair<uint32_t, uint32_t>, std::vector<const Instruction*>> bindings;
    for (const Instruction& variable : module_.globals()) {
      if (variable.op != spv::OpVariable || !(list_unused || entry_.Uses(variable.id))) continue;
      if (variable[0] == spv::StorageClassPushConstant) {
        RETURN_IF_ERROR(Within("the push constants", AddPush(variable)));
      } else if (const auto binding = module_.Decoration(variable.id, spv::DecorationBinding)) {
        const auto set = module_.Decoration(variable.id, spv::DecorationDescriptorSet);
        bindings[{set.value_or(0), *binding}].push_back(&variable);
      } else if (entry_.Uses(variable.id) && !flow_.IsInternal(variable.id)) {
        return BadInput("variable %{} has no binding; give it one", variable.id);
      }
    }
    for (const auto& [where, variables] : bindings) {
      const std::string name = module_.Name(variables.front()->id);
      RETURN_IF_ERROR(Within(fmt::format("binding {}.{}{}", where.first, where.second,
                                         name.empty() ? "" : " `" + name + "`"),
                             AddBinding(where.first, where.second, variables)));
    }
    return absl::OkStatus();
  }

  absl::Status AddAddressedBuffers() {
    // A buffer's holder has a lower number than the buffer, so it comes first in this order too.
    std::map<std::pair<Object, uint32_t>, Object> by_slot;
    for (const auto& [object, buffer] : flow_.addressed()) {
      if (uses_.contains(object)) by_slot[{buffer.slot.object, buffer.offset}] = object;
    }
    for (const auto& [slot, object] : by_slot) {
      const AddressedBuffer& buffer = flow_.addressed().at(object);
      RETURN_IF_ERROR(Within(fmt::format("the buffer whose address is at offset {}", buffer.offset),
                             AddAddressedBuffer(object, buffer)));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status AddPush(const Instruction& variable) {
    if (kernel_.push_bytes() != 0 && !entry_.Uses(variable.id)) return absl::OkStatus();
    ASSIGN_OR_RETURN(v1::BlockLayout layout,
                     LayoutOfBlock(entry_, flow_.TypeOf(variable.id), false));
    kernel_.mutable_push()->Swap(layout.mutable_fields());
    kernel_.set_push_bytes(WholeWords(layout.array_offset()));
    return absl::OkStatus();
  }

  absl::Status AddBinding(uint32_t set, uint32_t binding,
                          const std::vector<const Instruction*>& variables) {
    std::vector<View> views;
    for (const Instruction* variable : variables) {
      const bool named = entry_.Uses(variable->id);
      absl::StatusOr<v1::Resource> resource = DescribeVariable(entry_, *variable);
      if (!resource.ok() && named) return resource.status();
      if (resource.ok()) views.push_back({*std::move(resource), uses_[variable->id], named});
      indices_[variable->id] = kernel_.resources_size();
    }
    if (views.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(v1::Resource resource, Combine(std::move(views)));
    resource.set_set(set);
    resource.set_binding(binding);
    *kernel_.add_resources() = std::move(resource);
    return absl::OkStatus();
  }

  absl::Status AddAddressedBuffer(Object object, const AddressedBuffer& buffer) {
    v1::Resource base;
    base.set_kind(v1::Resource::ADDRESSED_BUFFER);
    base.set_descriptors(1);
    base.mutable_address()->set_offset(buffer.offset);
    auto* fields = kernel_.mutable_push();
    if (const auto holder = indices_.find(buffer.slot.object); holder != indices_.end()) {
      base.mutable_address()->set_holder(holder->second);
      v1::BlockLayout& block = *kernel_.mutable_resources(holder->second)->mutable_block();
      fields = block.fields().empty() ? block.mutable_element() : block.mutable_fields();
    }
    const auto field = std::ranges::find_if(*fields, [&](const v1::Field& candidate) {
      return candidate.offset() <= buffer.offset && buffer.offset < EndOf(candidate);
    });
    if (field != fields->end() && !field->name().empty()) {
      const uint32_t index = (buffer.offset - field->offset()) / std::max(field->stride(), 1U);
      AddName(field->count() == 1 ? field->name() : fmt::format("{}.{}", field->name(), index),
              base);
    }
    // The address is no job's to set.
    if (field != fields->end() && EndOf(*field) - field->offset() == 8) {
      field->set_type(v1::ADDRESS);
      field->set_components(1);
      if (!base.address().has_holder()) fields->erase(field);
    }

    std::vector<View> views;
    for (const uint32_t type : buffer.pointer_types) {
      v1::Resource resource = base;
      ASSIGN_OR_RETURN(*resource.mutable_block(), LayoutBehind(entry_, type));
      if (module_.Pointee(type).op == spv::OpTypeStruct) {
        AddBlockNames(module_, module_.Pointee(type), resource);
      }
      views.push_back({std::move(resource), uses_[object]});
    }
    indices_[object] = kernel_.resources_size();
    ASSIGN_OR_RETURN(*kernel_.add_resources(), Combine(std::move(views)));
    return absl::OkStatus();
  }

  const EntryPoint& entry_;
  const Module& module_;
  const DataFlow& flow_;
  std::map<Object, Use> uses_;
  v1::Kernel& kernel_;
  // Each object's index in the kernel's resources.
  std::map<Object, int> indices_;
};

}  // namespace

absl::Status DescribeResources(const EntryPoint& entry, const DataFlow& flow, bool list_unused,
                               v1::Kernel& kernel) {
  ASSIGN_OR_RETURN(auto uses, UsesOf(entry, flow));
  ResourceList list(entry, flow, std::move(uses), kernel);
  RETURN_IF_ERROR(list.AddBindings(list_unused));
  RETURN_IF_ERROR(list.AddAddressedBuffers());
  DropSharedNames(kernel);
  return absl::OkStatus();
}

}  // namespace wgtune::spirv
