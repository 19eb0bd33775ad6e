#pragma once

#include "client/cli/commands/session.h"

namespace wgtune::cli {

bool IsFinished(const v1::Job& job);

// Waits for a job to finish, with a progress bar, and returns it whole.
absl::StatusOr<v1::Job> FollowJob(Session& session, const v1::Job& job);

// Submits a job and, unless `detach`, follows it to its end. Ctrl-C cancels it.
absl::StatusOr<v1::Job> SubmitAndFollow(Session& session, const v1::SubmitRequest& request,
                                        bool detach);

// What a finished job means for the exit status: OK only if it is done, and InvalidArgument only
// if the job is at fault.
absl::Status OutcomeOf(const v1::Job& job);

}  // namespace wgtune::cli
