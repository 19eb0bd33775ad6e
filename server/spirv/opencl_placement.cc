#include "server/spirv/opencl_placement.h"

#include <algorithm>

#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"
#include "server/spirv/type_layout.h"

namespace wgtune::spirv {
namespace {

bool IsPlainBuffer(const v1::Resource& resource) {
  return resource.kind() == v1::Resource::STORAGE_BUFFER ||
         resource.kind() == v1::Resource::UNIFORM_BUFFER ||
         resource.kind() == v1::Resource::ADDRESSED_BUFFER;
}

bool EndBy(const google::protobuf::RepeatedPtrField<v1::Field>& fields, uint64_t bytes) {
  return std::ranges::all_of(fields, [&](const v1::Field& field) { return EndOf(field) <= bytes; });
}

bool RangeFits(const v1::Geometry::PushOffsets& at, uint64_t bytes) {
  const auto fits = [&](bool present, uint64_t offset) {
    return !present || offset + sizeof(Dims) <= bytes;
  };
  return fits(at.has_global_offset(), at.global_offset()) &&
         fits(at.has_enqueued_local_size(), at.enqueued_local_size()) &&
         fits(at.has_global_size(), at.global_size()) &&
         fits(at.has_group_count(), at.group_count()) &&
         fits(at.has_region_offset(), at.region_offset()) &&
         fits(at.has_region_group_offset(), at.region_group_offset());
}

bool AddressFits(const v1::Kernel& kernel, const v1::Resource::Address& address) {
  const uint64_t end = uint64_t{address.offset()} + SizeOf(v1::ADDRESS);
  if (!address.has_holder()) return end <= kernel.push_bytes();
  // A job decides how large any other holder is.
  const v1::Resource& holder = kernel.resources(address.holder());
  return !holder.holds_arguments() || end <= holder.block().array_offset();
}

}  // namespace

absl::Status CheckPlacement(const v1::Kernel& kernel) {
  const auto misplaced = [](const std::string& what) {
    return Damaged("its OpenCL reflection puts " + what);
  };
  if (!EndBy(kernel.push(), kernel.push_bytes()) ||
      !RangeFits(kernel.geometry().push(), kernel.push_bytes())) {
    return misplaced("a value past the push constants");
  }
  for (const v1::Resource& resource : kernel.resources()) {
    if ((resource.holds_arguments() || !resource.constant_data().empty()) &&
        !IsPlainBuffer(resource)) {
      return misplaced("data in what is no buffer");
    }
    if (!EndBy(resource.block().fields(), resource.block().array_offset()) ||
        (resource.has_address() && !AddressFits(kernel, resource.address()))) {
      return misplaced("an argument past the end of its block");
    }
  }
  return absl::OkStatus();
}

}  // namespace wgtune::spirv
