#include "server/plan/memory.h"

#include <algorithm>

#include "kernel/launch/scalar.h"

namespace wgtune::plan {

bool IsImage(v1::Resource::Kind kind) {
  return kind == v1::Resource::STORAGE_IMAGE || kind == v1::Resource::SAMPLED_IMAGE ||
         kind == v1::Resource::COMBINED_IMAGE_SAMPLER;
}

bool IsTexelBuffer(v1::Resource::Kind kind) {
  return kind == v1::Resource::STORAGE_TEXEL_BUFFER || kind == v1::Resource::UNIFORM_TEXEL_BUFFER;
}

void SetElement(v1::Scalar type, uint32_t components, v1::BlockLayout& layout) {
  layout.clear_element();
  v1::Field& field = *layout.add_element();
  field.set_type(type);
  field.set_components(components);
  field.set_count(1);
  field.set_stride(components * SizeOf(type));
  layout.set_array_stride(field.stride());
}

const Format* FormatOf(const worker::Memory& memory) {
  for (const Format& format : Formats()) {
    if (format.vulkan == memory.format()) return &format;
  }
  return nullptr;
}

std::vector<v1::Scalar> ScalarsOf(const v1::BlockLayout& layout) {
  std::vector<v1::Scalar> types;
  for (const auto* fields : {&layout.fields(), &layout.element()}) {
    for (const v1::Field& field : *fields) {
      if (std::find(types.begin(), types.end(), field.type()) == types.end()) {
        types.push_back(field.type());
      }
    }
  }
  return types;
}

uint64_t ElementsOf(const worker::Memory& memory) {
  const v1::BlockLayout& layout = memory.layout();
  return layout.array_stride() == 0
             ? 0
             : (memory.bytes() - layout.array_offset()) / layout.array_stride();
}

}  // namespace wgtune::plan
