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

#define RETURN_IF_ERROR(expression)                                       \
  do {                                                                    \
    if (absl::Status wgtune_status = (expression); !wgtune_status.ok()) { \
      return wgtune_status;                                               \
    }                                                                     \
  } while (false)

#define WGTUNE_JOIN_TOKENS(a, b) a##b
#define WGTUNE_JOIN(a, b) WGTUNE_JOIN_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define WGTUNE_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return std::move(result).status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, expression) \
  WGTUNE_ASSIGN_OR_RETURN(WGTUNE_JOIN(wgtune_result_, __LINE__), target, expression)
