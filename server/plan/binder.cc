#include "server/plan/binder.h"

#include <algorithm>

#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/plan/argument_tables.h"
#include "server/plan/buffer_size.h"
#include "server/plan/contents.h"
#include "server/plan/image_size.h"
#include "server/plan/job_keys.h"
#include "server/plan/memory.h"

namespace wgtune::plan {
namespace {

v1::Access JointAccess(v1::Access a, v1::Access b) {
  if (a == v1::SCRATCH || b == v1::SCRATCH) return v1::SCRATCH;
  if (a == v1::ACCESS_UNSPECIFIED || a == v1::UNUSED) return b;
  return b == v1::UNUSED || a == b ? a : v1::IN_OUT;
}

class Binder {
 public:
  Binder(const v1::JobSpec& spec, const ArgumentContext& context, ArgumentTables tables)
      : spec_(spec), context_(context), kernel_(context.kernel), tables_(std::move(tables)) {}

  absl::StatusOr<BoundArguments> Bind() && {
    RETURN_IF_ERROR(MakeMemories());
    for (int i = 0; i < kernel_.resources_size(); ++i) RETURN_IF_ERROR(BindResource(i));
    for (size_t i = 0; i < owners_.size(); ++i) RETURN_IF_ERROR(FillMemory(i));
    RETURN_IF_ERROR(SetPush());
    for (int i = 0; i < kernel_.constants_size(); ++i) {
      if (kernel_.constants(i).local_element_bytes() != 0) RETURN_IF_ERROR(SizeLocal(i));
    }
    return std::move(result_);
  }

 private:
  absl::Status MakeMemories() {
    for (const std::vector<Argument>& descriptors : tables_.resources) {
      for (const Argument& argument : descriptors) {
        if (kernel_.resources(argument.resource).kind() == v1::Resource::SAMPLER ||
            !argument.arg.same_as().empty()) {
          continue;
        }
        worker::Memory& memory = *result_.workload.add_memories();
        memory.set_name(argument.key);
        RETURN_IF_ERROR(IsImage(kernel_.resources(argument.resource).kind())
                            ? SizeImage(argument, context_, memory)
                            : SizeBuffer(argument, context_, memory));
        owners_.push_back(&argument);
      }
    }
    return absl::OkStatus();
  }

  // Follows `same_as` to the argument that describes the memory.
  absl::StatusOr<uint32_t> MemoryOf(const Argument& argument) const {
    constexpr int kLongestChain = 64;
    const std::string path = argument.path + ".same_as";
    const Argument* owner = &argument;
    for (int steps = 0; !owner->arg.same_as().empty(); ++steps) {
      if (steps == kLongestChain) {
        return BadInput("{}: it leads in a circle; let one argument describe the memory", path);
      }
      const std::string& key = owner->arg.same_as();
      ASSIGN_OR_RETURN(const Target target, Within(path, FindArgument(kernel_, key)));
      if (target.kind != Target::Kind::kResource ||
          kernel_.resources(target.index).kind() == v1::Resource::SAMPLER ||
          target.element.value_or(0) >= tables_.resources[target.index].size()) {
        return BadInput("{}: `{}` has no memory to share; name a buffer or an image", path, key);
      }
      owner = &tables_.resources[target.index][target.element.value_or(0)];
    }
    return std::find(owners_.begin(), owners_.end(), owner) - owners_.begin();
  }

  absl::Status CheckSharing(const Argument& argument, const worker::Memory& memory) const {
    const v1::Resource& resource = kernel_.resources(argument.resource);
    const std::string path = argument.path + ".same_as";
    const v1::ImageType &own = resource.image(), &other = memory.image().type();
    if (IsImage(resource.kind()) != memory.has_image() ||
        (IsTexelBuffer(resource.kind()) && memory.format() == 0) ||
        (memory.has_image() &&
         (own.dimensions() != other.dimensions() || own.arrayed() != other.arrayed() ||
          own.cube() != other.cube() || own.sampled_type() != other.sampled_type()))) {
      return BadInput("{}: {} and `{}` are of different kinds, so they cannot share memory", path,
                      Describe(kernel_, argument.resource), memory.name());
    }
    if (const Format* format = FormatOf(memory);
        format != nullptr && !own.format().empty() && own.format() != format->name) {
      return BadInput("{}: {} is {}, but `{}` is {}; give that one the same format", path,
                      Describe(kernel_, argument.resource), own.format(), memory.name(),
                      format->name);
    }
    return memory.has_image() ? absl::OkStatus()
                              : CheckBufferSize(path, argument.resource, memory.bytes(), context_);
  }

  absl::Status UseMemory(const Argument& argument) {
    const v1::Resource& resource = kernel_.resources(argument.resource);
    ASSIGN_OR_RETURN(const uint32_t index, MemoryOf(argument));
    worker::Memory& memory = *result_.workload.mutable_memories(index);
    if (owners_[index] != &argument) RETURN_IF_ERROR(CheckSharing(argument, memory));
    const v1::Access given = argument.arg.access();
    if (!v1::Access_IsValid(given)) return BadInput("{}.access: unknown value", argument.path);
    memory.set_access(
        JointAccess(memory.access(), given != v1::ACCESS_UNSPECIFIED ? given : resource.access()));
    // Under robustness a kernel may count on accesses past the end being dropped.
    if (resource.reads_length() || resource.kind() == v1::Resource::UNIFORM_BUFFER ||
        spec_.options().robustness()) {
      memory.set_exact_range(true);
    }
    result_.memories.back().push_back(index);
    return absl::OkStatus();
  }

  absl::Status BindResource(int index) {
    const v1::Resource& resource = kernel_.resources(index);
    const std::vector<Argument>& descriptors = tables_.resources[index];
    const std::vector<uint32_t>& memories = result_.memories.emplace_back();
    for (const Argument& argument : descriptors) {
      if (resource.kind() != v1::Resource::SAMPLER) RETURN_IF_ERROR(UseMemory(argument));
    }
    if (resource.kind() == v1::Resource::ADDRESSED_BUFFER) return AddPointer(index);
    worker::Binding& binding = *result_.workload.add_bindings();
    binding.set_set(resource.set());
    binding.set_binding(resource.binding());
    binding.set_kind(resource.kind());
    binding.set_descriptors(descriptors.size());
    binding.mutable_memories()->Assign(memories.begin(), memories.end());
    const v1::Sampler& sampler =
        resource.has_literal_sampler() ? resource.literal_sampler() : descriptors[0].arg.sampler();
    if (sampler.unnormalized() && sampler.addressing() != v1::Sampler::CLAMP_TO_EDGE &&
        sampler.addressing() != v1::Sampler::CLAMP_TO_BORDER) {
      return BadInput("{}.sampler: unnormalized coordinates cannot repeat; clamp them",
                      descriptors[0].path);
    }
    for (const Argument& argument : descriptors) {
      if (argument.arg.sampler().SerializeAsString() !=
          descriptors[0].arg.sampler().SerializeAsString()) {
        return BadInput("{}.sampler: an array has one sampler; set it for the whole array",
                        argument.path);
      }
    }
    *binding.mutable_sampler() = sampler;
    return absl::OkStatus();
  }

  absl::Status AddPointer(int index) {
    const v1::Resource::Address& address = kernel_.resources(index).address();
    worker::Pointer pointer;
    pointer.set_target(result_.memories[index][0]);
    pointer.set_offset(address.offset());
    if (!address.has_holder()) {
      *result_.workload.add_pointers() = pointer;
      return absl::OkStatus();
    }
    if (kernel_.resources(address.holder()).kind() == v1::Resource::SAMPLER) {
      return BadInput("kernel: it reads an address from a sampler; compile it again");
    }
    for (const Argument& holder : tables_.resources[address.holder()]) {
      ASSIGN_OR_RETURN(const uint32_t memory, MemoryOf(holder));
      const uint64_t end = uint64_t{address.offset()} + SizeOf(v1::ADDRESS);
      if (const uint64_t bytes = result_.workload.memories(memory).bytes(); end > bytes) {
        return BadInput(
            "{}: it has {} bytes, but the kernel reads an address at byte {}; make it larger",
            holder.path, bytes, address.offset());
      }
      pointer.set_holder(memory);
      *result_.workload.add_pointers() = pointer;
    }
    return absl::OkStatus();
  }

  absl::Status SetScalars(Target::Kind kind, int resource, Members& members) const {
    for (const auto& [target, argument] : tables_.others) {
      if (target.kind != kind || target.index != resource) continue;
      RETURN_IF_ERROR(members.Set(argument.path + ".value", argument.key, argument.arg.value(),
                                  context_.parameters.names()));
    }
    return absl::OkStatus();
  }

  absl::Status FillMemory(uint32_t index) {
    const Argument& argument = *owners_[index];
    Members members(kernel_.resources(argument.resource).block(),
                    result_.workload.memories(index).bytes());
    for (const worker::Pointer& pointer : result_.workload.pointers()) {
      if (pointer.has_holder() && pointer.holder() == index) members.Reserve(pointer.offset());
    }
    RETURN_IF_ERROR(members.SetAll(argument.path + ".values", argument.arg.values(),
                                   context_.parameters.names()));
    RETURN_IF_ERROR(SetScalars(Target::Kind::kBlockScalar, argument.resource, members));
    return SetContents(argument, members, index, context_, result_.workload);
  }

  absl::Status SetPush() {
    Members members = PushMembers(kernel_);
    RETURN_IF_ERROR(members.SetAll("push", spec_.push(), context_.parameters.names()));
    RETURN_IF_ERROR(SetScalars(Target::Kind::kPushScalar, 0, members));
    std::string& block = *result_.workload.mutable_push();
    block.assign(kernel_.push_bytes(), '\0');
    for (const Assignment& assignment : members.assignments()) {
      ASSIGN_OR_RETURN(const v1::Patch patch, assignment.PatchFor(context_.coverage.baseline()));
      block.replace(patch.offset(), patch.data().size(), patch.data());
      if (!assignment.value.IsFixed()) context_.inputs.push.push_back(assignment);
    }
    NoteZeros(members.Unset(), kernel_.opencl() ? "args" : "push", context_.notes);
    return absl::OkStatus();
  }

  absl::Status SizeLocal(int index) {
    const v1::Constant& constant = kernel_.constants(index);
    const auto table =
        std::find_if(tables_.others.begin(), tables_.others.end(), [&](const auto& each) {
          return each.first.kind == Target::Kind::kLocal && each.first.index == index;
        });
    const v1::Arg& arg =
        table == tables_.others.end() ? v1::Arg::default_instance() : table->second.arg;
    const std::string path =
        PathOf("args", constant.name()) + (arg.bytes().empty() ? ".count" : ".bytes");
    const bool given = !arg.count().empty() || !arg.bytes().empty();
    if (context_.parameters.Sets(constant.id())) {
      return given ? BadInput("{}: `constants` or `space` sets this length already; keep one", path)
                   : absl::OkStatus();
    }
    if (!arg.count().empty() && !arg.bytes().empty()) {
      return BadInput("{}: give `count` or `bytes`, not both", path);
    }
    std::string text = given ? arg.count() + arg.bytes() : "local_x * local_y * local_z";
    ASSIGN_OR_RETURN(const Count count, Count::Parse(path, text, context_.parameters.names()));
    RETURN_IF_ERROR(count.Value(context_.coverage.baseline()).status());
    if (!given) {
      context_.notes.push_back(
          fmt::format("Assumed {} = \"{}\", one element per invocation.", path, text));
    } else if (!arg.bytes().empty()) {
      text = fmt::format("ceil_div({}, {})", text, constant.local_element_bytes());
    }
    ASSIGN_OR_RETURN(Number length,
                     Number::Parse(path, text, constant.type(), context_.parameters.names()));
    context_.inputs.constants.push_back({constant, std::move(length)});
    return absl::OkStatus();
  }

  const v1::JobSpec& spec_;
  const ArgumentContext& context_;
  const v1::Kernel& kernel_;
  const ArgumentTables tables_;
  // For each memory, the argument that describes it.
  std::vector<const Argument*> owners_;
  BoundArguments result_;
};

}  // namespace

Members PushMembers(const v1::Kernel& kernel) {
  Members members({kernel.push().begin(), kernel.push().end()});
  for (const v1::Resource& resource : kernel.resources()) {
    if (resource.kind() == v1::Resource::ADDRESSED_BUFFER && !resource.address().has_holder()) {
      members.Reserve(resource.address().offset());
    }
  }
  return members;
}

absl::StatusOr<BoundArguments> BindArguments(const v1::JobSpec& spec,
                                             const ArgumentContext& context) {
  ASSIGN_OR_RETURN(ArgumentTables tables, MatchArguments(spec, context));
  return Binder(spec, context, std::move(tables)).Bind();
}

}  // namespace wgtune::plan
