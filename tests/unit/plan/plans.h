#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <vector>

#include "server/plan/plan.h"

// Plans of real, reflected kernels. A job is the text format of a JobSpec.
namespace wgtune::plan {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

v1::Kernel GlslKernel(const std::string& source);
// Copies `src` to `dst`, with a size that `layout` gives.
v1::Kernel CopyKernel(
    const std::string& layout = "local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2");

// Throws if the job is refused.
Plan PlanOf(const v1::Kernel& kernel, const std::string& job);
// The message with which Make or CheckTunable refuses a job as InvalidArgument, or empty.
std::string Refused(const v1::Kernel& kernel, const std::string& job);

// One entry of a map field, in text format.
std::string Arg(const std::string& key, const std::string& body);
std::string Entry(const std::string& field, const std::string& key,
                  const std::vector<std::string>& values);

v1::Candidate CandidateOf(const std::string& text);
// The labels of a space's candidates.
std::vector<std::string> Labels(const Plan& plan);
// "0=64 3=4": the constants of a candidate's first region.
std::string ConstantsOf(const Plan& plan, const v1::Candidate& candidate);
const worker::Memory& MemoryOf(const Plan& plan, std::string_view name);
// What the patches of a memory make of zeros.
std::string Patched(const worker::Memory& memory);

template <typename T>
T At(const std::string& bytes, size_t offset) {
  T value;
  std::memcpy(&value, &bytes.at(offset + sizeof(T) - 1) + 1 - sizeof(T), sizeof(T));
  return value;
}

}  // namespace wgtune::plan
