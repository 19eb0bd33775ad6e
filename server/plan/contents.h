#pragma once

#include <absl/status/status.h>

#include "server/plan/argument.h"
#include "server/plan/members.h"

namespace wgtune::plan {

// Sets what `workload.memories(index)` holds before a run, and what is expected of it after: from
// `fill`, `expect` and the values that `members` has collected. Every memory must have its size and
// access, since what is safe to draw at random depends on them.
absl::Status SetContents(const Argument& argument, const Members& members, uint32_t index,
                         const ArgumentContext& context, worker::Workload& workload);

// Lists members that the job leaves out, if there are any. `table` is where to set them.
void NoteZeros(const std::vector<std::string>& keys, const std::string& table,
               std::vector<std::string>& notes);

}  // namespace wgtune::plan
