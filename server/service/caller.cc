#include "server/service/caller.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/grpcpp.h>
#include <unistd.h>

#include <map>
#include <mutex>

namespace wgtune::service {
namespace {

// One for the process, as descriptor numbers are. An entry is never changed or removed.
struct KnownCallers {
  std::mutex mutex;
  std::map<int, Caller> by_descriptor;
  std::map<std::string, Caller> by_certificate;
};

KnownCallers& TheKnownCallers() {
  static KnownCallers known;
  return known;
}

template <typename Key>
Caller FindCaller(const std::map<Key, Caller>& callers, const Key& key) {
  const std::scoped_lock lock(TheKnownCallers().mutex);
  const auto found = callers.find(key);
  return found == callers.end() ? Caller() : found->second;
}

}  // namespace

bool Caller::sees_all() const { return uid == 0 || uid == geteuid(); }

Caller CallerOf(const grpc::ServerContext& context) {
  const std::string peer = context.peer();
  absl::string_view rest = peer;
  if (int number = 0; absl::ConsumePrefix(&rest, "fd:") && absl::SimpleAtoi(rest, &number)) {
    return FindCaller(TheKnownCallers().by_descriptor, number);
  }
  const auto tls = context.auth_context();
  if (!tls || !tls->IsPeerAuthenticated()) return {};
  const auto names = tls->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  if (names.size() != 1) return {};
  return FindCaller(TheKnownCallers().by_certificate,
                    std::string(names[0].begin(), names[0].end()));
}

UniqueFd IntroduceConnection(int connection, const Caller& caller) {
  KnownCallers& known = TheKnownCallers();
  const std::scoped_lock lock(known.mutex);
  for (int lowest = 0;;) {
    UniqueFd copy(fcntl(connection, F_DUPFD_CLOEXEC, lowest));
    if (!copy.valid()) return copy;
    auto entry = known.by_descriptor.try_emplace(copy.get(), caller).first;
    if (entry->second == caller) return copy;
    for (lowest = copy.get();
         entry != known.by_descriptor.end() && entry->first == lowest && entry->second != caller;
         ++entry) {
      ++lowest;
    }
  }
}

void IntroduceCertificate(const std::string& common_name, const Caller& caller) {
  const std::scoped_lock lock(TheKnownCallers().mutex);
  TheKnownCallers().by_certificate.try_emplace(common_name, caller);
}

}  // namespace wgtune::service
