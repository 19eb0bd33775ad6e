#include "server/plan/argument.h"

#include <algorithm>

#include "kernel/status/errors.h"
#include "server/plan/argument_names.h"

namespace wgtune::plan {

const v1::Data* SizingFile(const v1::Arg& arg) {
  if (arg.fill().has_data()) return &arg.fill().data();
  return arg.has_expect() ? &arg.expect() : nullptr;
}

absl::StatusOr<Dims> ReachOf(const Argument& argument, const char* key,
                             const ArgumentContext& context) {
  if (context.kernel.resources(argument.resource).access() == v1::UNUSED) return Dims{1, 1, 1};
  if (!context.coverage.range()) {
    return BadInput(
        "{}.{}: missing; a job with `groups` gives no range to take the size of {} from",
        argument.path, key, Describe(context.kernel, argument.resource));
  }
  Dims reach = *context.coverage.range();
  for (size_t axis = 0; axis < 3; ++axis) reach[axis] += context.coverage.offset()[axis];
  return reach;
}

void AddNote(std::string note, std::vector<std::string>& notes) {
  if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(std::move(note));
}

void NoteAssumed(const Argument& argument, const std::string& what,
                 const ArgumentContext& context) {
  if (context.kernel.resources(argument.resource).access() == v1::UNUSED) return;
  AddNote(fmt::format("Assumed {}.{}.", argument.path, what), context.notes);
}

}  // namespace wgtune::plan
