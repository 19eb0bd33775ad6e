#pragma once

#include <string>
#include <vector>

#include "client/cli/daemon/connection.h"

namespace wgtune::cli {

// What the user means by a word: an id if there is such an id, else a name. NotFound if neither.

// The newest job of that name, whole. An empty word means the newest of all.
absl::StatusOr<v1::Job> FindJob(Connection& daemon, const std::string& word);

// The jobs that the word means, newest first and perhaps without specs and candidates.
absl::StatusOr<std::vector<v1::Job>> FindJobs(Connection& daemon, const std::string& word);

// A name can have a pin for each problem size.
absl::StatusOr<std::vector<v1::Pin>> FindPins(Connection& daemon, const std::string& word);

inline const auto& RowsOf(const v1::ListJobsReply& page) { return page.jobs(); }
inline const auto& RowsOf(const v1::ListPinsReply& page) { return page.pins(); }

// Hands the rows of a list to `take`, up to `limit` of them, or all if that is 0. Returns the token
// of the rest, which is empty if there is none.
template <typename Reply, typename Take>
absl::StatusOr<std::string> ForEachRow(Connection& daemon,
                                       grpc::Status (Stub::*list)(grpc::ClientContext*,
                                                                  const v1::ListRequest&, Reply*),
                                       v1::ListRequest request, uint64_t limit, Take take) {
  constexpr uint64_t kLargestPage = 1000;
  uint64_t left = limit == 0 ? UINT64_MAX : limit;
  do {
    request.set_page_size(std::min(left, kLargestPage));
    ASSIGN_OR_RETURN(const Reply page, daemon.Call(list, request));
    for (const auto& row : RowsOf(page)) take(row);
    left -= RowsOf(page).size();
    request.set_page_token(page.next_page_token());
  } while (left > 0 && !request.page_token().empty());
  return request.page_token();
}

// A request that holds only an id.
template <typename Request>
Request RequestFor(uint32_t id) {
  Request request;
  request.set_id(id);
  return request;
}

}  // namespace wgtune::cli
