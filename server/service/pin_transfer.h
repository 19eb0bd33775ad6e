#pragma once

#include <absl/functional/function_ref.h>

#include "server/service/caller.h"
#include "server/service/parts.h"

// Moves pins between daemons, as a stream of v1::ExportRecord.
namespace wgtune::service {

// Fails at a pin whose inputs the caller may not read.
absl::Status ExportPins(storage::Store& store, const Caller& caller,
                        const v1::ExportRequest& request,
                        absl::FunctionRef<bool(const v1::ExportRecord&)> send);

// Submits a job to check each pin, once the whole export has arrived; a damaged one imports no pin.
// Of a pin it takes only the spec and the candidate, and it hashes uploads itself.
absl::StatusOr<v1::ImportReply> ImportPins(Parts& parts, const Caller& caller,
                                           absl::FunctionRef<bool(v1::ExportRecord*)> receive);

}  // namespace wgtune::service
