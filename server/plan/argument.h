#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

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

// The file that gives a size where the job does not; null if there is none.
const v1::Data* SizingFile(const v1::Arg& arg);

// How far invocation ids reach on each axis, for a size that the job leaves out. Where the kernel
// decides its groups, the error asks for `key`.
absl::StatusOr<Dims> ReachOf(const Argument& argument, const char* key,
                             const ArgumentContext& context);

// Each note is kept once, since the descriptors of an array share a table.
void AddNote(std::string note, std::vector<std::string>& notes);
// `what` is a key of the argument's table and its value.
void NoteAssumed(const Argument& argument, const std::string& what, const ArgumentContext& context);

}  // namespace wgtune::plan
