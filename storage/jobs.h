#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "storage/connection.h"
#include "wgtune/v1/tuner.pb.h"

// Jobs and their candidates. A job is stored as QUEUED until it has finished, so whatever was
// running at a crash is simply next again.
namespace wgtune::storage {

// Who wanted a job. Jobs run in this order, then by their turns.
enum class Origin { kUser = 0, kImport = 1, kMiss = 2, kStalePin = 3 };

struct JobKeys {
  // The same for jobs that ask the same of the same device.
  std::string request;
  // The same for jobs that can use each other's measurements.
  std::string workload;
};

// The place of jobs whose device has gone.
inline constexpr uint32_t kNoDevice = UINT32_MAX;

struct JobRecord {
  // Without spec and candidates.
  v1::Job job;
  v1::SubmitRequest request;
  Origin origin = Origin::kUser;
  JobKeys keys;
  // Whose queue it is in: a place in the list of devices, or kNoDevice.
  uint32_t device = 0;
  // ModelOf the device that it is for.
  std::string model;
  // The part of its budget that it had used when it was last interrupted.
  int64_t searched_ms = 0;
};

// Adds an unfinished job and returns its id. It holds `uploads`, and is NotFound if one is missing.
absl::StatusOr<uint32_t> AddJob(Connection& db, const JobRecord& record,
                                const std::set<std::string>& uploads);
absl::Status HoldUploads(Connection& db, uint32_t job_id, const std::set<std::string>& uploads);
bool HoldsUploads(Connection& db, uint32_t job_id, const std::set<std::string>& uploads);
void SetJobKeys(Connection& db, uint32_t job_id, const JobKeys& keys);
// Replaces all of a job but its spec and candidates, which `job` must not have.
void UpdateJob(Connection& db, const v1::Job& job);
void SetWallTime(Connection& db, uint32_t job_id, double wall_ms);
// Lets a finished job and its uploads be evicted, unless a pin needs them.
void ReleaseJob(Connection& db, uint32_t job_id);
// Adds to the time that a job has searched. One that has `yielded` goes to the back of its queue.
void InterruptJob(Connection& db, uint32_t job_id, int64_t searched_ms, bool yielded);
// Notes that a worker died under a job, and returns how often that has happened.
uint32_t CountCrash(Connection& db, uint32_t job_id);

// Adds candidates, replacing those with the same labels.
void PutCandidates(Connection& db, uint32_t job_id, std::span<const v1::Candidate> candidates);
// Replaces all candidates of a job, and keeps their order.
void SetCandidates(Connection& db, uint32_t job_id,
                   const google::protobuf::RepeatedPtrField<v1::Candidate>& candidates);
std::vector<v1::Candidate> GetCandidates(Connection& db, uint32_t job_id);

// Both are NotFound for an unknown job. GetJob includes spec and candidates.
absl::StatusOr<JobRecord> GetJobRecord(Connection& db, uint32_t job_id);
absl::StatusOr<v1::Job> GetJob(Connection& db, uint32_t job_id);
std::vector<v1::Job> ListJobs(Connection& db, const Page& page);

// The unfinished job that should run first on a device.
std::optional<uint32_t> NextJob(Connection& db, uint32_t device);
// Whether a job that has yet to run would be ahead of `running`, if that one yielded.
bool HasWaitingNewcomer(Connection& db, const JobRecord& running);
// `models` has the model at each place. Moves the unfinished jobs whose place has another than
// theirs to the first that has it, or to kNoDevice, unless their place is `busy`. Returns whether
// it moved any.
bool PlaceJobs(Connection& db, const std::vector<std::string>& models,
               const std::set<uint32_t>& busy);
std::optional<uint32_t> JobWithRequestId(Connection& db, uint32_t owner, const std::string& id);
uint32_t CountUnfinishedJobs(Connection& db, Origin origin);
std::optional<uint32_t> NewestJobWithRequest(Connection& db, const std::string& key,
                                             v1::Job::State state);
// The newest `count` that have candidates, newest first.
std::vector<uint32_t> JobsWithWorkload(Connection& db, const std::string& key, uint32_t count);

// Drops the oldest `count` of the jobs that were released, with the pins that were unpinned.
void EvictJobs(Connection& db, uint64_t count);

}  // namespace wgtune::storage
