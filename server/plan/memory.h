#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

#include "server/plan/formats.h"
#include "server/plan/launcher.h"

namespace wgtune::plan {

// What reading a job's arguments draws on, and where it leaves what is not part of the workload.
struct ArgumentContext {
  const v1::Kernel& kernel;
  const v1::Limits& limits;
  const Parameters& parameters;
  const Coverage& coverage;
  // Candidates that stand for the space.
  std::function<const std::vector<Choice>&()> sample;
  CandidateInputs& inputs;
  std::vector<std::string>& notes;
};

// One descriptor of a resource, or an addressed buffer, and what the job says of it.
struct Argument {
  // An index into Kernel.resources.
  int resource = 0;
  std::string key;
  // Of the job's table for it, whether or not there is one.
  std::string path;
  v1::Arg arg;
};

bool IsImage(v1::Resource::Kind kind);
bool IsTexelBuffer(v1::Resource::Kind kind);

// A memory with its name, size, layout, image type and format, but no contents.
absl::StatusOr<worker::Memory> SizeMemory(const Argument& argument, const ArgumentContext& context);

// Whether a buffer of `bytes` bytes is enough for a resource, and not too much for the device.
absl::Status CheckBufferSize(const std::string& path, int resource, uint64_t bytes,
                             const ArgumentContext& context);

// Null for a plain buffer.
const Format* FormatOf(const worker::Memory& memory);

// The types of a layout's scalars, each once.
std::vector<v1::Scalar> ScalarsOf(const v1::BlockLayout& layout);

// How many elements the array of a memory has; 0 if it has none.
uint64_t ElementsOf(const worker::Memory& memory);

}  // namespace wgtune::plan
