#pragma once

#include <absl/status/status.h>

#include <string>

#include "server/service/caller.h"
#include "storage/connection.h"
#include "wgtune/v1/tuner.pb.h"

// Keeps each user's uploaded inputs from the others. Knowing a hash gives no access, and an upload
// that a caller may not read looks to them like one that is not there. Modules are shared.
namespace wgtune::service {

bool MayRead(storage::Connection& db, const Caller& caller, const std::string& sha256);

// These are NotFound unless the caller may read the upload, or all that the job names.
absl::Status CheckReadable(storage::Connection& db, const Caller& caller,
                           const std::string& sha256);
absl::Status CheckOwnInputs(storage::Connection& db, const Caller& caller, const v1::JobSpec& spec);

// PermissionDenied unless the caller may read the inputs of `spec`, the job of `pin`.
absl::Status CheckPinInputs(storage::Connection& db, const Caller& caller, const v1::Pin& pin,
                            const v1::JobSpec& spec);

// The Forget call.
void ForgetInputs(storage::Connection& db, const Caller& caller, const v1::ForgetRequest& request);

// If a job ran on inputs that the caller may not read, takes out their hashes and all text that
// may quote values computed from them. `job` need not have its spec.
void WithholdInputs(storage::Connection& db, const Caller& caller, v1::Job& job);

}  // namespace wgtune::service
