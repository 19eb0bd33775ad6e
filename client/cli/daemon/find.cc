#include "client/cli/daemon/find.h"

#include <absl/strings/numbers.h>

#include <set>

#include "kernel/launch/nearest_name.h"

namespace wgtune::cli {
namespace {

// `kind` is "job" or "pin"; `get` fetches one by its id.
template <typename Row, typename List, typename Get>
absl::StatusOr<std::vector<Row>> FindRows(Connection& daemon, const char* kind,
                                          const std::string& word, uint64_t limit, List list,
                                          Get get) {
  if (uint32_t id = 0; absl::SimpleAtoi(word, &id)) {
    absl::StatusOr<Row> row = get(id);
    if (row.ok()) return std::vector{*std::move(row)};
    if (!absl::IsNotFound(row.status())) return row.status();
  }
  v1::ListRequest request;
  request.set_name(word);
  std::vector<Row> rows;
  RETURN_IF_ERROR(ForEachRow(daemon, list, request, limit, [&](const Row& row) {
                    rows.push_back(row);
                  }).status());
  if (!rows.empty()) return rows;

  std::set<std::string> recent;
  RETURN_IF_ERROR(ForEachRow(daemon, list, {}, 100, [&](const Row& row) {
                    recent.insert(row.name());
                  }).status());
  if (recent.empty()) {
    return Error(absl::StatusCode::kNotFound, "there is no {} yet; `wgtune tune` makes one", kind);
  }
  const std::string nearest = NearestName(word, {recent.begin(), recent.end()});
  return Error(absl::StatusCode::kNotFound, "no {} has the name or id `{}`; {}", kind, word,
               nearest.empty() ? fmt::format("`wgtune {}s` lists them", kind)
                               : fmt::format("did you mean `{}`?", nearest));
}

absl::StatusOr<v1::Job> JobWithId(Connection& daemon, uint32_t id) {
  return daemon.Call(&Stub::GetJob, RequestFor<v1::JobRequest>(id));
}

absl::StatusOr<std::vector<v1::Job>> NewestJobs(Connection& daemon, const std::string& word,
                                                uint64_t limit) {
  return FindRows<v1::Job>(daemon, "job", word, limit, &Stub::ListJobs,
                           [&](uint32_t id) { return JobWithId(daemon, id); });
}

}  // namespace

absl::StatusOr<v1::Job> FindJob(Connection& daemon, const std::string& word) {
  ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, NewestJobs(daemon, word, 1));
  if (jobs[0].has_spec()) return std::move(jobs[0]);
  return JobWithId(daemon, jobs[0].id());
}

absl::StatusOr<std::vector<v1::Job>> FindJobs(Connection& daemon, const std::string& word) {
  return NewestJobs(daemon, word, 0);
}

absl::StatusOr<std::vector<v1::Pin>> FindPins(Connection& daemon, const std::string& word) {
  const auto get = [&](uint32_t id) -> absl::StatusOr<v1::Pin> {
    ASSIGN_OR_RETURN(const auto reply, daemon.Call(&Stub::GetPin, RequestFor<v1::PinRequest>(id)));
    return reply.pin();
  };
  return FindRows<v1::Pin>(daemon, "pin", word, 0, &Stub::ListPins, get);
}

}  // namespace wgtune::cli
