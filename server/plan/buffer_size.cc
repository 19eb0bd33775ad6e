#include "server/plan/buffer_size.h"

#include <algorithm>

#include "kernel/status/errors.h"
#include "server/plan/argument_names.h"
#include "server/plan/image_size.h"
#include "server/plan/memory.h"

namespace wgtune::plan {
namespace {

uint64_t LeastBytes(const v1::BlockLayout& block) {
  return block.array_offset() + uint64_t{block.array_stride()} * std::max(block.array_length(), 1U);
}

uint64_t MostBytes(v1::Resource::Kind kind, const v1::Limits& limits) {
  return kind == v1::Resource::UNIFORM_BUFFER ? limits.max_uniform_buffer_bytes()
                                              : limits.max_storage_buffer_bytes();
}

// The value of `count` or `bytes`; if it differs between candidates, the largest up to `most`.
absl::StatusOr<int64_t> LargestNeed(const std::string& path, const std::string& text, int64_t most,
                                    const ArgumentContext& context) {
  // So that no size in bytes overflows.
  constexpr int64_t kMostCounted = int64_t{1} << 40;
  ASSIGN_OR_RETURN(Count count,
                   Count::Parse(path, text, context.parameters.names(), 1, kMostCounted));
  ASSIGN_OR_RETURN(int64_t largest, count.Value(context.coverage.baseline()));
  if (count.expression().IsFixed()) return largest;
  for (const Choice& choice : context.sample()) {
    const int64_t need = count.expression().TryEvaluate(choice).value_or(0);
    if (need <= most) largest = std::max(largest, need);
  }
  AddNote(fmt::format("{} depends on the candidate: it may need {}. A pin that changes it is not "
                      "served to the library.",
                      path, largest),
          context.notes);
  context.inputs.needs.push_back({std::move(count), largest});
  return largest;
}

uint64_t BytesOfCount(const v1::BlockLayout& block, uint64_t count) {
  uint64_t bytes = 0;
  const bool overflows = __builtin_mul_overflow(count, block.array_stride(), &bytes) ||
                         __builtin_add_overflow(bytes, block.array_offset(), &bytes);
  return overflows ? UINT64_MAX : bytes;
}

absl::StatusOr<uint64_t> BufferBytes(const Argument& argument, const v1::BlockLayout& block,
                                     const ArgumentContext& context) {
  const v1::Arg& arg = argument.arg;
  const v1::Resource& resource = context.kernel.resources(argument.resource);
  const uint64_t most = MostBytes(resource.kind(), context.limits);
  const std::string path = argument.path + ".count";
  if (!arg.bytes().empty()) {
    if (!arg.count().empty()) return BadInput("{}: give `count` or `bytes`, not both", path);
    return LargestNeed(argument.path + ".bytes", arg.bytes(), most, context);
  }
  if (!arg.count().empty()) {
    if (block.array_stride() == 0) {
      return BadInput("{}: {} has no array to count, and is {} bytes; remove the key", path,
                      Describe(context.kernel, argument.resource), block.array_offset());
    }
    const int64_t room = (static_cast<int64_t>(most) - block.array_offset()) / block.array_stride();
    ASSIGN_OR_RETURN(const int64_t count, LargestNeed(path, arg.count(), room, context));
    const uint64_t bytes = BytesOfCount(block, count);
    if (bytes >= LeastBytes(block)) return bytes;
    return BadInput("{}: {} needs {} bytes, but count = {} gives {}; set count = {}", path,
                    Describe(context.kernel, argument.resource), LeastBytes(block), count, bytes,
                    block.array_length());
  }
  if (const v1::Data* file = SizingFile(arg)) {
    if (block.array_stride() != 0 && file->bytes() > block.array_offset() &&
        (file->bytes() - block.array_offset()) % block.array_stride() != 0) {
      return BadInput("{}: the file's {} bytes are not a whole number of {}-byte elements",
                      argument.path, file->bytes(), block.array_stride());
    }
    return file->bytes();
  }
  if (!resource.constant_data().empty()) {
    return std::max<uint64_t>(resource.constant_data().size(), LeastBytes(block));
  }
  if (block.array_stride() == 0 || block.array_length() != 0) return LeastBytes(block);
  ASSIGN_OR_RETURN(const Dims reach, ReachOf(argument, "count", context));
  const uint64_t bytes = BytesOfCount(block, Volume(reach));
  if (bytes > most) {
    return BadInput(
        "{}: missing, and one element per invocation ({} bytes) is over the device's "
        "limit of {} bytes; set it",
        path, bytes, most);
  }
  NoteAssumed(argument, fmt::format("count = {}, one element per invocation", Volume(reach)),
              context);
  return bytes;
}

}  // namespace

absl::Status SizeBuffer(const Argument& argument, const ArgumentContext& context,
                        worker::Memory& memory) {
  const v1::Resource& resource = context.kernel.resources(argument.resource);
  const v1::Arg& arg = argument.arg;
  v1::BlockLayout& layout = *memory.mutable_layout();
  if (IsTexelBuffer(resource.kind())) {
    RETURN_IF_ERROR(SetFormat(argument, 0, context, memory));
  } else {
    layout = resource.block();
  }
  ASSIGN_OR_RETURN(const uint64_t bytes, BufferBytes(argument, layout, context));
  const char* key = !arg.count().empty() ? ".count" : !arg.bytes().empty() ? ".bytes" : "";
  RETURN_IF_ERROR(CheckBufferSize(argument.path + key, argument.resource, bytes, context));
  if (bytes < LeastBytes(layout)) {
    return BadInput("{}{}: {} bytes are less than one texel", argument.path, key, bytes);
  }
  memory.set_bytes(bytes);
  if (arg.type() != v1::SCALAR_UNSPECIFIED) {
    if (!v1::Scalar_IsValid(arg.type()) || arg.type() == v1::ADDRESS || arg.type() == v1::BOOL) {
      return BadInput("{}.type: give a type of number, such as f16 or u8", argument.path);
    }
    if (layout.array_stride() == 0) layout.Clear();
    SetElement(arg.type(), 1, layout);
  }
  // The array runs to the end of the memory, whatever length the module declares.
  layout.set_array_length(0);
  return absl::OkStatus();
}

absl::Status CheckBufferSize(const std::string& path, int resource, uint64_t bytes,
                             const ArgumentContext& context) {
  const v1::Resource& bound = context.kernel.resources(resource);
  const uint64_t least = std::max<uint64_t>(LeastBytes(bound.block()), 1);
  const uint64_t most = MostBytes(bound.kind(), context.limits);
  if (bytes < least) {
    return BadInput("{}: {} needs {} bytes, but gets {}; make it larger", path,
                    Describe(context.kernel, resource), least, bytes);
  }
  if (bytes > most) {
    return BadInput("{}: {} gets {} bytes, over the device's limit of {}; make it smaller", path,
                    Describe(context.kernel, resource), bytes, most);
  }
  return absl::OkStatus();
}

}  // namespace wgtune::plan
