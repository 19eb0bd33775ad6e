#pragma once

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/daemon/find.h"
#include "client/cli/terminal/table.h"

namespace wgtune::cli {

// Prints a list of `rows` ("jobs" or "pins"): the newest page as a table of `cells`, or all of it
// as one JSON reply, unless the arguments say how much. It says when there is more.
template <typename List, typename Cells>
absl::Status PrintListing(Session& session, const Arguments& arguments, const std::string& rows,
                          List list, Table table, Cells cells) {
  constexpr uint32_t kDefaultRows = 40;
  uint32_t limit = arguments.limit;
  if (limit == 0 && !arguments.all && !session.json()) limit = kDefaultRows;
  v1::ListRequest request;
  request.set_name(arguments.subject);
  request.set_page_token(arguments.page_token);

  // JSON goes out as it comes, since a whole store of it would not fit in memory.
  std::string json = fmt::format("{{\"{}\":[", rows);
  const char* separator = "";
  const auto take = [&](const auto& row) {
    if (!session.json()) return table.Add(cells(row));
    json += std::exchange(separator, ",") + ToJson(row);
    if (json.size() > 1 << 16) session.Write(std::exchange(json, ""));
  };
  ASSIGN_OR_RETURN(const std::string rest,
                   ForEachRow(session.daemon(), list, request, limit, take));
  if (session.json()) {
    session.Write(fmt::format("{}],\"next_page_token\":\"{}\"}}\n", json, rest));
  } else if (table.empty()) {
    session.Write(fmt::format("no {}{}\n", rows, request.name().empty() ? "" : " of that name"));
  } else {
    session.Write(table.Render());
  }
  if (!rest.empty()) {
    Session::Tell(
        fmt::format("there are more {}: --all lists them, --page-token {} the next", rows, rest));
  }
  return absl::OkStatus();
}

}  // namespace wgtune::cli
