#include "server/spirv/opencl.h"

#include <openssl/crypto.h>
#include <spirv/unified1/NonSemanticClspvReflection.h>

#include <algorithm>

#include "kernel/status/errors.h"
#include "server/spirv/opencl_placement.h"
#include "server/spirv/opencl_types.h"

namespace wgtune::spirv {
namespace {

// Newer than the oldest SPIR-V headers that this builds with.
constexpr uint32_t kClspvNormalizedSamplerMask = 41;

// One instruction of the reflection. Its operands are all ids.
class Note {
 public:
  Note(const EntryPoint& entry, const Instruction& instruction)
      : entry_(&entry), instruction_(&instruction) {}

  uint32_t kind() const { return (*instruction_)[1]; }
  uint32_t Number(size_t index) const {
    return entry_->constants.Bits(Operand(index).id).value_or(0);
  }
  std::string Text(size_t index) const {
    return Operand(index).op == spv::OpString ? Operand(index).Text(0) : "";
  }
  // The function of the kernel that this describes; 0 if it describes the whole module.
  uint32_t Function() const {
    if (kind() == NonSemanticClspvReflectionKernel) return Operand(0).id;
    const bool of_kernel = Operand(0).op == spv::OpExtInst;
    return of_kernel ? Note(*entry_, Operand(0)).Operand(0).id : 0;
  }
  // The argument whose ArgumentInfo, if any, is the last operand. One without is "arg0" and so on.
  Argument AsArgument() const {
    const Instruction& last = entry_->module.Def(instruction_->operands.back());
    const Note info(*entry_, last);
    if (last.op == spv::OpExtInst) return {info.Text(0), info.Text(1)};
    return {fmt::format("arg{}", Number(1))};
  }
  // The same, with the offset and size that stand from operand `index` on.
  Argument AsValue(size_t index) const {
    Argument argument = AsArgument();
    argument.offset = Number(index);
    argument.size = Number(index + 1);
    return argument;
  }

 private:
  const Instruction& Operand(size_t index) const {
    return entry_->module.Def((*instruction_)[2 + index]);
  }

  const EntryPoint* entry_;
  const Instruction* instruction_;
};

absl::Status Unsupported(const char* feature, const char* way_out) {
  return BadInput("the kernel uses {}, which wgtune does not support; {}", feature, way_out);
}

// The mask holds OpenCL C's CLK_ flags.
v1::Sampler SamplerOfMask(uint32_t mask) {
  v1::Sampler sampler;
  sampler.set_unnormalized((mask & 0x1) == 0);
  sampler.set_linear((mask & 0x20) != 0);
  const uint32_t addressing = mask & 0xE;
  if (addressing == 0x4) sampler.set_addressing(v1::Sampler::CLAMP_TO_BORDER);
  if (addressing == 0x6) sampler.set_addressing(v1::Sampler::REPEAT);
  if (addressing == 0x8) sampler.set_addressing(v1::Sampler::MIRRORED_REPEAT);
  return sampler;
}

v1::Resource::Kind KindOfArgument(uint32_t note) {
  // clang-format off
  switch (note) {
    case NonSemanticClspvReflectionArgumentStorageBuffer:
    case NonSemanticClspvReflectionArgumentPodStorageBuffer: return v1::Resource::STORAGE_BUFFER;
    case NonSemanticClspvReflectionArgumentUniform:
    case NonSemanticClspvReflectionArgumentPointerUniform:
    case NonSemanticClspvReflectionArgumentPodUniform: return v1::Resource::UNIFORM_BUFFER;
    case NonSemanticClspvReflectionArgumentSampledImage: return v1::Resource::SAMPLED_IMAGE;
    case NonSemanticClspvReflectionArgumentStorageImage: return v1::Resource::STORAGE_IMAGE;
    case NonSemanticClspvReflectionArgumentSampler: return v1::Resource::SAMPLER;
    case NonSemanticClspvReflectionArgumentStorageTexelBuffer:
      return v1::Resource::STORAGE_TEXEL_BUFFER;
    case NonSemanticClspvReflectionArgumentUniformTexelBuffer:
      return v1::Resource::UNIFORM_TEXEL_BUFFER;
    default: return v1::Resource::KIND_UNSPECIFIED;
  }
  // clang-format on
}

void NameResource(const Argument& argument, v1::Resource& resource) {
  resource.clear_names();
  resource.add_names(argument.name);
  // clspv types a buffer by how the code happens to move its bytes, not by what they mean.
  if (const auto element = FieldOfOpenClType(argument.type_name)) {
    v1::BlockLayout& block = *resource.mutable_block();
    block.Clear();
    *block.add_element() = *element;
    block.set_array_stride(element->stride());
  }
}

// `resource` is null if the kernel does not use the data.
absl::Status SetConstantData(const std::string& hex, v1::Resource* resource) {
  std::string bytes(hex.size() / 2, '\0');
  if (OPENSSL_hexstr2buf_ex(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), nullptr,
                            hex.c_str(), /*sep=*/'\0') != 1) {
    return Damaged("its constant data is not hexadecimal");
  }
  if (resource != nullptr) resource->set_constant_data(std::move(bytes));
  return absl::OkStatus();
}

class ClspvReader {
 public:
  ClspvReader(const EntryPoint& entry, const DataFlow& flow, v1::Kernel& kernel)
      : entry_(entry), kernel_(kernel), word_types_(TypesOfPushWords(entry, flow)) {
    declared_push_.Swap(kernel.mutable_push());
  }

  absl::Status Read(const Note& note) {
    if (note.Function() == 0) return ReadModuleNote(note);
    if (note.Function() == entry_.function) return ReadKernelNote(note);
    if (note.kind() == NonSemanticClspvReflectionArgumentWorkgroup) DropConstant(note.Number(2));
    return absl::OkStatus();
  }

 private:
  absl::Status ReadKernelNote(const Note& note) {
    switch (note.kind()) {
      case NonSemanticClspvReflectionKernel:
        if ((note.Number(3) & NonSemanticClspvReflectionMayUsePrintf) == 0) break;
        return Unsupported("printf", "remove the calls");
      case NonSemanticClspvReflectionPropertyRequiredWorkgroupSize:
        break;
      case NonSemanticClspvReflectionArgumentPodPushConstant:
        AddValue(note.AsValue(2), declared_push_, word_types_, *kernel_.mutable_push());
        Reserve(note.Number(2), note.Number(3));
        break;
      case NonSemanticClspvReflectionArgumentPointerPushConstant:
        NamePointer(note.AsValue(2), std::nullopt);
        break;
      case NonSemanticClspvReflectionArgumentWorkgroup:
        for (v1::Constant& constant : *kernel_.mutable_constants()) {
          if (constant.id() != note.Number(2)) continue;
          constant.set_name(note.AsArgument().name);
          constant.set_local_element_bytes(note.Number(3));
        }
        break;
      case NonSemanticClspvReflectionImageArgumentInfoChannelOrderPushConstant:
      case NonSemanticClspvReflectionImageArgumentInfoChannelOrderUniform:
      case NonSemanticClspvReflectionImageArgumentInfoChannelDataTypePushConstant:
      case NonSemanticClspvReflectionImageArgumentInfoChannelDataTypeUniform:
        return Unsupported("get_image_channel_order or get_image_channel_data_type",
                           "pass the value as an argument");
      case kClspvNormalizedSamplerMask:
        return Unsupported("a sampler argument on a 3D image", "use a `constant sampler_t`");
      default:
        return ReadDescriptorArgument(note);
    }
    return absl::OkStatus();
  }

  absl::Status ReadDescriptorArgument(const Note& note) {
    const v1::Resource::Kind kind = KindOfArgument(note.kind());
    if (kind == v1::Resource::KIND_UNSPECIFIED) {
      return BadInput(
          "the kernel needs instruction {} of clspv's reflection, which is newer than "
          "this wgtune",
          note.kind());
    }
    v1::Resource& resource = BindingFor(note.Number(2), note.Number(3), kind);
    const bool pointer = note.kind() == NonSemanticClspvReflectionArgumentPointerUniform;
    if (!pointer && note.kind() != NonSemanticClspvReflectionArgumentPodUniform &&
        note.kind() != NonSemanticClspvReflectionArgumentPodStorageBuffer) {
      if (kind == v1::Resource::UNIFORM_BUFFER) MakeArray(*resource.mutable_block());
      NameResource(note.AsArgument(), resource);
      return absl::OkStatus();
    }
    v1::BlockLayout& block = *resource.mutable_block();
    auto& declared = declared_blocks_[{resource.set(), resource.binding()}];
    if (!resource.holds_arguments()) declared.Swap(block.mutable_fields());
    resource.set_holds_arguments(true);
    const Argument argument = note.AsValue(4);
    block.set_array_offset(
        std::max(block.array_offset(), WholeWords(argument.offset + argument.size)));
    if (pointer) {
      NamePointer(argument, IndexOf(resource.set(), resource.binding()));
    } else {
      AddValue(argument, declared, {}, *block.mutable_fields());
    }
    return absl::OkStatus();
  }

  absl::Status ReadModuleNote(const Note& note) {
    const auto index = IndexOf(note.Number(0), note.Number(1));
    v1::Resource* bound = index ? kernel_.mutable_resources(*index) : nullptr;
    const auto unsupported_variables = [] {
      return Unsupported("a program-scope `global` variable", "pass it as a buffer argument");
    };
    switch (note.kind()) {
      case NonSemanticClspvReflectionConstantDataStorageBuffer:
      case NonSemanticClspvReflectionConstantDataUniform:
        return SetConstantData(note.Text(2), bound);
      case NonSemanticClspvReflectionConstantDataPointerPushConstant:
        return SetConstantData(note.Text(2), Addressed(std::nullopt, note.Number(0)));
      case NonSemanticClspvReflectionLiteralSampler:
        if (bound != nullptr) *bound->mutable_literal_sampler() = SamplerOfMask(note.Number(2));
        break;
      case NonSemanticClspvReflectionProgramScopeVariablesStorageBuffer:
        if (bound != nullptr) return unsupported_variables();
        break;
      case NonSemanticClspvReflectionProgramScopeVariablePointerPushConstant:
        if (Addressed(std::nullopt, note.Number(0)) != nullptr) return unsupported_variables();
        break;
      case NonSemanticClspvReflectionSpecConstantSubgroupMaxSize:
        if (UsesConstant(note.Number(0))) {
          return Unsupported("get_max_sub_group_size", "use get_sub_group_size");
        }
        DropConstant(note.Number(0));
        break;
      default:
        if (note.kind() >= NonSemanticClspvReflectionPushConstantGlobalOffset &&
            note.kind() <= NonSemanticClspvReflectionPushConstantRegionGroupOffset) {
          Reserve(note.Number(0), note.Number(1));
        }
    }
    return absl::OkStatus();
  }

  using FieldList = google::protobuf::RepeatedPtrField<v1::Field>;

  static void AddValue(const Argument& argument, const FieldList& declared,
                       const std::map<uint32_t, v1::Scalar>& word_types, FieldList& fields) {
    for (v1::Field& field : FieldsOf(argument, declared, word_types)) fields.Add(std::move(field));
  }

  // A `constant` pointer in a uniform buffer is declared as the longest array that fits.
  static void MakeArray(v1::BlockLayout& block) {
    if (block.fields().empty() || block.fields(0).count() == 1) return;
    block.set_array_stride(block.fields(0).stride());
    block.set_array_offset(0);
    block.mutable_element()->Swap(block.mutable_fields());
    for (v1::Field& field : *block.mutable_element()) field.set_count(1);
  }

  void Reserve(uint32_t offset, uint32_t size) {
    kernel_.set_push_bytes(std::max(kernel_.push_bytes(), WholeWords(offset + size)));
  }

  std::optional<uint32_t> IndexOf(uint32_t set, uint32_t binding) const {
    for (int i = 0; i < kernel_.resources_size(); ++i) {
      const v1::Resource& resource = kernel_.resources(i);
      if (!resource.has_address() && resource.set() == set && resource.binding() == binding)
        return i;
    }
    return std::nullopt;
  }

  // An argument that the code ignores has no variable, but a job may still name it.
  v1::Resource& BindingFor(uint32_t set, uint32_t binding, v1::Resource::Kind kind) {
    if (const auto index = IndexOf(set, binding)) return *kernel_.mutable_resources(*index);
    auto& resources = *kernel_.mutable_resources();
    const uint32_t index = std::ranges::count_if(resources, [&](const v1::Resource& other) {
      return !other.has_address() &&
             std::pair(other.set(), other.binding()) < std::pair(set, binding);
    });
    v1::Resource& added = AddUnused(kind);
    added.set_set(set);
    added.set_binding(binding);
    std::rotate(resources.pointer_begin() + index, resources.pointer_end() - 1,
                resources.pointer_end());
    for (v1::Resource& other : resources) {
      if (other.address().has_holder() && other.address().holder() >= index) {
        other.mutable_address()->set_holder(other.address().holder() + 1);
      }
    }
    return added;
  }

  v1::Resource& AddUnused(v1::Resource::Kind kind) {
    v1::Resource& resource = *kernel_.add_resources();
    resource.set_kind(kind);
    resource.set_descriptors(1);
    resource.set_access(v1::UNUSED);
    return resource;
  }

  v1::Resource* Addressed(std::optional<uint32_t> holder, uint32_t offset) {
    for (v1::Resource& resource : *kernel_.mutable_resources()) {
      const v1::Resource::Address& address = resource.address();
      if (resource.has_address() && address.offset() == offset &&
          holder == (address.has_holder() ? std::optional(address.holder()) : std::nullopt)) {
        return &resource;
      }
    }
    return nullptr;
  }

  void NamePointer(const Argument& argument, std::optional<uint32_t> holder) {
    v1::Resource* resource = Addressed(holder, argument.offset);
    if (resource == nullptr) {
      resource = &AddUnused(v1::Resource::ADDRESSED_BUFFER);
      resource->mutable_address()->set_offset(argument.offset);
      if (holder) resource->mutable_address()->set_holder(*holder);
    }
    if (!holder) Reserve(argument.offset, argument.size);
    NameResource(argument, *resource);
  }

  bool UsesConstant(uint32_t spec_id) const {
    const Module& module = entry_.module;
    return std::ranges::any_of(entry_.used, [&](uint32_t id) {
      // clspv hands a constant to the code as the initializer of a variable.
      if (module.Def(id).op == spv::OpVariable) id = module.Def(id)[1];
      return module.Decoration(id, spv::DecorationSpecId) == spec_id;
    });
  }

  void DropConstant(uint32_t id) {
    auto& constants = *kernel_.mutable_constants();
    const auto it = std::ranges::find(constants, id, &v1::Constant::id);
    if (it != constants.end() && it->local_element_bytes() == 0 && !UsesConstant(id))
      constants.erase(it);
  }

  const EntryPoint& entry_;
  v1::Kernel& kernel_;
  const std::map<uint32_t, v1::Scalar> word_types_;
  // The blocks of arguments as the module declares them, without names.
  FieldList declared_push_;
  std::map<std::pair<uint32_t, uint32_t>, FieldList> declared_blocks_;
};

}  // namespace

std::set<uint32_t> ClspvAddressOffsets(const EntryPoint& entry) {
  std::set<uint32_t> offsets;
  for (const Instruction* instruction : entry.module.ClspvReflection()) {
    const Note note(entry, *instruction);
    if (note.kind() == NonSemanticClspvReflectionArgumentPointerPushConstant) {
      if (note.Function() == entry.function) offsets.insert(note.Number(2));
    } else if (note.kind() == NonSemanticClspvReflectionConstantDataPointerPushConstant ||
               note.kind() == NonSemanticClspvReflectionProgramScopeVariablePointerPushConstant ||
               note.kind() == NonSemanticClspvReflectionPrintfBufferPointerPushConstant) {
      offsets.insert(note.Number(0));
    }
  }
  return offsets;
}

absl::Status ApplyClspvReflection(const EntryPoint& entry, const DataFlow& flow,
                                  v1::Kernel& kernel) {
  ClspvReader reader(entry, flow, kernel);
  // The kernel's own notes go first, since other kernels may share its constants.
  for (const bool own : {true, false}) {
    for (const Instruction* instruction : entry.module.ClspvReflection()) {
      const Note note(entry, *instruction);
      if (own == (note.Function() == entry.function)) RETURN_IF_ERROR(reader.Read(note));
    }
  }
  return CheckPlacement(kernel);
}

}  // namespace wgtune::spirv
