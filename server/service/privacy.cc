#include "server/service/privacy.h"

#include "kernel/status/errors.h"
#include "server/service/upload_parts.h"
#include "storage/jobs.h"
#include "storage/kernels.h"
#include "storage/uploaders.h"
#include "storage/uploads.h"

namespace wgtune::service {
namespace {

constexpr char kWithheld[] = "(withheld: the job's inputs are another user's)";

absl::Status CheckArgumentData(storage::Connection& db, const Caller& caller,
                               const v1::Data& data) {
  if (data.sha256() != kWithheld) return CheckReadable(db, caller, data.sha256());
  return BadInput("this input is another user's; submit the job from its own files");
}

absl::Status CheckArguments(storage::Connection& db, const Caller& caller,
                            const v1::JobSpec& spec) {
  for (const auto& [name, arg] : spec.args()) {
    if (arg.fill().has_data()) {
      RETURN_IF_ERROR(
          Within("args." + name + ".fill", CheckArgumentData(db, caller, arg.fill().data())));
    }
    if (arg.has_expect()) {
      RETURN_IF_ERROR(
          Within("args." + name + ".expect", CheckArgumentData(db, caller, arg.expect())));
    }
  }
  return absl::OkStatus();
}

void WithholdReason(v1::Candidate& candidate) {
  if (!candidate.reason().empty()) candidate.set_reason(kWithheld);
}

}  // namespace

bool MayRead(storage::Connection& db, const Caller& caller, const std::string& sha256) {
  return caller.sees_all() || storage::IsUploader(db, sha256, caller.uid) ||
         storage::IsModule(db, sha256);
}

absl::Status CheckReadable(storage::Connection& db, const Caller& caller,
                           const std::string& sha256) {
  return MayRead(db, caller, sha256) ? absl::OkStatus() : storage::NoSuchUpload(sha256);
}

absl::Status CheckOwnInputs(storage::Connection& db, const Caller& caller,
                            const v1::JobSpec& spec) {
  RETURN_IF_ERROR(CheckReadable(db, caller, spec.module_sha256()));
  return CheckArguments(db, caller, spec);
}

absl::Status CheckPinInputs(storage::Connection& db, const Caller& caller, const v1::Pin& pin,
                            const v1::JobSpec& spec) {
  if (CheckArguments(db, caller, spec).ok()) return absl::OkStatus();
  return Error(absl::StatusCode::kPermissionDenied,
               "pin {} (`{}`) needs inputs that another user uploaded; name other pins, or ask "
               "that user or root",
               pin.id(), pin.name());
}

void ForgetInputs(storage::Connection& db, const Caller& caller, const v1::ForgetRequest& request) {
  const std::set<std::string> inputs(request.sha256().begin(), request.sha256().end());
  for (const uint32_t id : request.job_ids()) {
    const absl::StatusOr<storage::JobRecord> record = storage::GetJobRecord(db, id);
    if (!record.ok()) continue;
    for (const std::string& sha256 : UploadsOf(record->request.spec())) {
      if (inputs.contains(sha256)) storage::GiveUpUpload(db, id, sha256, caller.uid);
    }
  }
  for (const std::string& sha256 : inputs) storage::DropOwnUpload(db, sha256, caller.uid);
}

void WithholdInputs(storage::Connection& db, const Caller& caller, v1::Job& job) {
  if (caller.sees_all() || job.owner() == caller.uid) return;
  const absl::StatusOr<storage::JobRecord> record = storage::GetJobRecord(db, job.id());
  if (record.ok() && CheckArguments(db, caller, record->request.spec()).ok()) return;

  if (!job.error().empty()) job.set_error(kWithheld);
  job.clear_notes();
  for (v1::Candidate& candidate : *job.mutable_candidates()) WithholdReason(candidate);
  if (job.has_best()) WithholdReason(*job.mutable_best());
  if (job.has_baseline()) WithholdReason(*job.mutable_baseline());
  if (job.progress().has_leader()) WithholdReason(*job.mutable_progress()->mutable_leader());
  if (!job.has_spec()) return;
  for (auto& [name, arg] : *job.mutable_spec()->mutable_args()) {
    if (arg.fill().has_data()) arg.mutable_fill()->mutable_data()->set_sha256(kWithheld);
    if (arg.has_expect()) arg.mutable_expect()->set_sha256(kWithheld);
  }
}

}  // namespace wgtune::service
