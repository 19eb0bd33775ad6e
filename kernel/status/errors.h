#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <string>
#include <utility>

namespace wgtune {

template <typename... Args>
absl::Status Error(absl::StatusCode code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

// An error that the user's input caused.
template <typename... Args>
absl::Status BadInput(fmt::format_string<Args...> format, Args&&... args) {
  return Error(absl::StatusCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

// The same error as "`context`: message". OK stays OK.
inline absl::Status Within(const std::string& context, const absl::Status& status) {
  return status.ok() ? status : Error(status.code(), "{}: {}", context, MessageOf(status));
}

template <typename T>
absl::StatusOr<T> Within(const std::string& context, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Within(context, result.status());
}

}  // namespace wgtune

// Each use has a variable of its own, so that one may stand inside a lambda inside another.
#define WGTUNE_JOIN_TOKENS(a, b) a##b
#define WGTUNE_JOIN(a, b) WGTUNE_JOIN_TOKENS(a, b)
#define WGTUNE_FRESH_NAME WGTUNE_JOIN(wgtune_result_, __COUNTER__)

// NOLINTBEGIN(bugprone-macro-parentheses): `result` and `target` are declared here.
#define WGTUNE_RETURN_IF_ERROR(result, expression)                       \
  do {                                                                   \
    if (absl::Status result = (expression); !result.ok()) return result; \
  } while (false)

#define WGTUNE_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return std::move(result).status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define RETURN_IF_ERROR(expression) WGTUNE_RETURN_IF_ERROR(WGTUNE_FRESH_NAME, expression)
#define ASSIGN_OR_RETURN(target, expression) \
  WGTUNE_ASSIGN_OR_RETURN(WGTUNE_FRESH_NAME, target, expression)
