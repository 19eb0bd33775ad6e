#include "server/service/look_up_cache.h"

namespace wgtune::service {
namespace {

constexpr size_t kMaxCachedBytes = 1024;

}  // namespace

absl::Status LookUpCache::LookUp(const v1::LookUpRequest& request, v1::LookUpReply& reply) {
  // Taken before the store is read, so that a change meanwhile outdates the entry.
  Entry entry = {.generation = feed_.generation()};
  if (!request.has_device()) {
    entry.devices = supervisor_.Known(absl::ZeroDuration()).value_or(nullptr);
  }
  const std::string key = request.SerializeAsString();
  if (const std::optional<Entry> known = recent_.Find(key);
      known && known->generation == entry.generation && known->devices == entry.devices) {
    reply.ParseFromString(known->reply);
    hits_.Count(true);
    return absl::OkStatus();
  }
  hits_.Count(false);
  ASSIGN_OR_RETURN(Answer answer, finder_.Find(request));
  reply.Swap(&answer.reply);
  if (reply.source() == v1::LookUpReply::PIN && (request.has_device() || entry.devices)) {
    entry.reply = reply.SerializeAsString();
    if (key.size() + entry.reply.size() <= kMaxCachedBytes) recent_.Put(key, std::move(entry));
  }
  return absl::OkStatus();
}

}  // namespace wgtune::service
