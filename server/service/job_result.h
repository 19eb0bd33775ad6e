#pragma once

#include "server/plan/plan.h"
#include "server/tuning/tune.h"
#include "storage/jobs.h"

// What the end of a job does to the store. Each is a part of one transaction.
namespace wgtune::service {

void MarkFailed(v1::Job& job, const absl::Status& error);

// Stores a job, without spec and candidates, whose state says how it has ended. An imported pin
// that still awaits its check is withdrawn.
absl::Status CloseJob(storage::Connection& db, v1::Job& job);

// Pins the best candidate of record.job, which is DONE, and sets its pin_id.
absl::Status PinWinner(storage::Connection& db, storage::JobRecord& record, const plan::Plan& plan,
                       const v1::DeviceKey& device, const worker::Blob& blob);

// Takes a pin out of service, and returns it. NotFound if it is not in service.
absl::StatusOr<v1::Pin> Unpin(storage::Connection& db, uint32_t pin_id);

}  // namespace wgtune::service
