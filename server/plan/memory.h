#pragma once

#include <vector>

#include "kernel/launch/formats.h"
#include "wgtune/worker/workload.pb.h"

// What a memory of a workload is made of.
namespace wgtune::plan {

bool IsImage(v1::Resource::Kind kind);
bool IsTexelBuffer(v1::Resource::Kind kind);

// Makes a layout's array one of tightly packed vectors.
void SetElement(v1::Scalar type, uint32_t components, v1::BlockLayout& layout);

// Null for a plain buffer.
const Format* FormatOf(const worker::Memory& memory);

// The types of a layout's scalars, each once.
std::vector<v1::Scalar> ScalarsOf(const v1::BlockLayout& layout);

// How many elements the array of a memory has; 0 if it has none.
uint64_t ElementsOf(const worker::Memory& memory);

}  // namespace wgtune::plan
