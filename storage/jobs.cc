#include "storage/jobs.h"

#include "kernel/launch/candidate.h"
#include "kernel/status/errors.h"
#include "storage/uploads.h"

namespace wgtune::storage {
namespace {

// From a row that starts with `id, job`.
v1::Job JobIn(const Rows& row) {
  auto job = row.Get<v1::Job>(1);
  job.set_id(row.Get<uint32_t>(0));
  return job;
}

int64_t LastTurn(Connection& db) { return *db.One<int64_t>("SELECT max(turn) FROM jobs"); }

void PutCandidate(Connection& db, uint32_t job_id, int place, const v1::Candidate& candidate) {
  db.Execute("INSERT OR REPLACE INTO candidates VALUES (?, ?, ?, ?)", job_id, LabelOf(candidate),
             place, candidate);
}

}  // namespace

absl::StatusOr<uint32_t> AddJob(Connection& db, const JobRecord& record,
                                const std::set<std::string>& uploads) {
  const uint32_t id = *db.One<uint32_t>(
      "INSERT INTO jobs (name, state, origin, owner, device, model, turn, request_id, "
      "request_key, workload_key, job, submit_request) "
      "VALUES (?, 0, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?) RETURNING id",
      record.job.name(), record.origin, record.job.owner(), record.device, record.model,
      LastTurn(db) + 1, record.request.request_id(), record.keys.request, record.keys.workload,
      record.job, record.request);
  RETURN_IF_ERROR(HoldUploads(db, id, uploads));
  return id;
}

absl::Status HoldUploads(Connection& db, uint32_t job_id, const std::set<std::string>& uploads) {
  for (const std::string& sha256 : uploads) {
    RETURN_IF_ERROR(UploadSize(db, sha256).status());
    db.Execute("INSERT OR IGNORE INTO job_uploads VALUES (?, ?)", job_id, sha256);
  }
  return absl::OkStatus();
}

bool HoldsUploads(Connection& db, uint32_t job_id, const std::set<std::string>& uploads) {
  return std::ranges::all_of(uploads, [&](const std::string& sha256) {
    return db.One<int>("SELECT 1 FROM job_uploads WHERE job = ? AND sha256 = ?", job_id, sha256)
        .has_value();
  });
}

void SetJobKeys(Connection& db, uint32_t job_id, const JobKeys& keys) {
  db.Execute("UPDATE jobs SET request_key = ?, workload_key = ? WHERE id = ?", keys.request,
             keys.workload, job_id);
}

void UpdateJob(Connection& db, const v1::Job& job) {
  db.Execute("UPDATE jobs SET state = ?, job = ? WHERE id = ?", job.state(), job, job.id());
}

void SetWallTime(Connection& db, uint32_t job_id, double wall_ms) {
  v1::Job job = db.One<v1::Job>("SELECT job FROM jobs WHERE id = ?", job_id).value_or(v1::Job());
  job.set_wall_ms(wall_ms);
  UpdateJob(db, job);
}

void ReleaseJob(Connection& db, uint32_t job_id) {
  if (db.Execute("UPDATE jobs SET held = 0 WHERE id = ?1 AND state != 0 AND NOT EXISTS "
                 "(SELECT 1 FROM pins WHERE pins.job = ?1 AND pins.state < 3)",
                 job_id) > 0) {
    db.Execute("DELETE FROM job_uploads WHERE job = ?", job_id);
  }
}

void InterruptJob(Connection& db, uint32_t job_id, int64_t searched_ms, bool yielded) {
  db.Execute("UPDATE jobs SET searched_ms = ifnull(searched_ms, 0) + ? WHERE id = ?", searched_ms,
             job_id);
  if (yielded) db.Execute("UPDATE jobs SET turn = ? WHERE id = ?", LastTurn(db) + 1, job_id);
}

uint32_t CountCrash(Connection& db, uint32_t job_id) {
  return *db.One<uint32_t>("UPDATE jobs SET crashes = crashes + 1 WHERE id = ? RETURNING crashes",
                           job_id);
}

void PutCandidates(Connection& db, uint32_t job_id, std::span<const v1::Candidate> candidates) {
  for (const v1::Candidate& candidate : candidates) PutCandidate(db, job_id, 0, candidate);
}

void SetCandidates(Connection& db, uint32_t job_id,
                   const google::protobuf::RepeatedPtrField<v1::Candidate>& candidates) {
  db.Execute("DELETE FROM candidates WHERE job = ?", job_id);
  int place = 0;
  for (const v1::Candidate& candidate : candidates) PutCandidate(db, job_id, place++, candidate);
}

std::vector<v1::Candidate> GetCandidates(Connection& db, uint32_t job_id) {
  return db.All<v1::Candidate>("SELECT candidate FROM candidates WHERE job = ? ORDER BY place",
                               job_id);
}

absl::StatusOr<JobRecord> GetJobRecord(Connection& db, uint32_t job_id) {
  Rows row = db.Query(
      "SELECT id, job, submit_request, origin, request_key, workload_key, device, model, "
      "searched_ms FROM jobs WHERE id = ?",
      job_id);
  if (!row.Next()) return Error(absl::StatusCode::kNotFound, "there is no job {}", job_id);
  return JobRecord{JobIn(row),           row.Get<v1::SubmitRequest>(2),
                   row.Get<Origin>(3),   {row.Get<std::string>(4), row.Get<std::string>(5)},
                   row.Get<uint32_t>(6), row.Get<std::string>(7),
                   row.Get<int64_t>(8)};
}

absl::StatusOr<v1::Job> GetJob(Connection& db, uint32_t job_id) {
  ASSIGN_OR_RETURN(JobRecord record, GetJobRecord(db, job_id));
  record.job.mutable_spec()->Swap(record.request.mutable_spec());
  for (v1::Candidate& candidate : GetCandidates(db, job_id)) {
    *record.job.add_candidates() = std::move(candidate);
  }
  return std::move(record.job);
}

std::vector<v1::Job> ListJobs(Connection& db, const Page& page) {
  Rows rows =
      page.name.empty()
          ? db.Query("SELECT id, job FROM jobs WHERE id < ? ORDER BY id DESC LIMIT ?", page.before,
                     page.size)
          : db.Query("SELECT id, job FROM jobs WHERE name = ? AND id < ? ORDER BY id DESC LIMIT ?",
                     page.name, page.before, page.size);
  std::vector<v1::Job> jobs;
  while (rows.Next()) jobs.push_back(JobIn(rows));
  return jobs;
}

std::optional<uint32_t> NextJob(Connection& db, uint32_t device) {
  return db.One<uint32_t>(
      "SELECT id FROM jobs WHERE state = 0 AND device = ? ORDER BY origin, turn LIMIT 1", device);
}

bool HasWaitingNewcomer(Connection& db, const JobRecord& running) {
  return db
      .One<int>(
          "SELECT 1 FROM jobs WHERE state = 0 AND device = ? AND origin <= ? AND id != ? AND "
          "searched_ms IS NULL LIMIT 1",
          running.device, running.origin, running.job.id())
      .has_value();
}

bool PlaceJobs(Connection& db, const std::vector<std::string>& models,
               const std::set<uint32_t>& busy) {
  std::vector<std::pair<uint32_t, std::string>> queues;
  for (Rows rows = db.Query("SELECT DISTINCT device, model FROM jobs WHERE state = 0");
       rows.Next();) {
    queues.emplace_back(rows.Get<uint32_t>(0), rows.Get<std::string>(1));
  }
  bool moved = false;
  for (const auto& queue : queues) {
    const auto suits = [&](const std::string& model) {
      return queue.second.empty() || queue.second == model;
    };
    const uint32_t from = queue.first;
    if (busy.contains(from) || (from < models.size() && suits(models[from]))) continue;
    const auto first = std::ranges::find_if(models, suits);
    const uint32_t to = first == models.end() ? kNoDevice : first - models.begin();
    if (to == from) continue;
    db.Execute("UPDATE jobs SET device = ? WHERE state = 0 AND device = ? AND model = ?", to, from,
               queue.second);
    moved = true;
  }
  return moved;
}

std::optional<uint32_t> JobWithRequestId(Connection& db, uint32_t owner, const std::string& id) {
  return db.One<uint32_t>("SELECT id FROM jobs WHERE owner = ? AND request_id = ?", owner, id);
}

uint32_t CountUnfinishedJobs(Connection& db, Origin origin) {
  return *db.One<uint32_t>("SELECT count(*) FROM jobs WHERE state = 0 AND origin = ?", origin);
}

std::optional<uint32_t> NewestJobWithRequest(Connection& db, const std::string& key,
                                             v1::Job::State state) {
  return db.One<uint32_t>(
      "SELECT id FROM jobs WHERE request_key = ? AND state = +? ORDER BY id DESC LIMIT 1", key,
      state);
}

std::vector<uint32_t> JobsWithWorkload(Connection& db, const std::string& key, uint32_t count) {
  return db.All<uint32_t>(
      "SELECT id FROM jobs WHERE workload_key = ? AND EXISTS "
      "(SELECT 1 FROM candidates WHERE candidates.job = id) ORDER BY id DESC LIMIT ?",
      key, count);
}

void EvictJobs(Connection& db, uint64_t count) {
  db.Execute(
      "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE held = 0 ORDER BY id LIMIT ?)",
      count);
}

}  // namespace wgtune::storage
