#include "tests/bench/endurance/workload.h"

namespace wgtune::bench {
namespace {

constexpr uint32_t kDoublingWords[] =
#include "doubling.inc"
    ;

}  // namespace

Workload::Workload(const e2e::Client& client)
    : module_sha256_(
          client.Upload({reinterpret_cast<const char*>(kDoublingWords), sizeof(kDoublingWords)})) {}

v1::SubmitRequest Workload::ShortJob(uint32_t items) const {
  auto request = Parse<v1::SubmitRequest>(R"(force: true spec {
    global: "n" guarded: true baseline { local: "32" } space { local_x: ["32", "64"] }
    args { key: "src" value { count: "n" fill { iota: true } } }
    args { key: "dst" value { count: "n" } }
    push { key: "n" value { values: "n" } } })");
  v1::JobSpec& spec = *request.mutable_spec();
  spec.set_name(fmt::format("doubling {}", items));
  spec.set_module_sha256(module_sha256_);
  (*spec.mutable_sizes())["n"] = items;
  return request;
}

v1::SubmitRequest Workload::LongJob() const {
  v1::SubmitRequest request = ShortJob(1 << 16);
  v1::JobSpec& spec = *request.mutable_spec();
  spec.set_budget_ms(60'000);
  v1::Space& space = *spec.mutable_space();
  space.clear_local_x();
  for (int step = 1; step <= 100; ++step) {
    space.add_local_x(std::to_string(8 * step));
    (*space.mutable_constants())["salt"].add_values(std::to_string(step));
  }
  return request;
}

v1::LookUpRequest Workload::LookUpOf(uint32_t items) const {
  v1::LookUpRequest request;
  request.mutable_problem()->set_module_sha256(module_sha256_);
  request.mutable_problem()->add_global(items);
  return request;
}

v1::JobRequest AboutJob(uint32_t id) {
  v1::JobRequest request;
  request.set_id(id);
  return request;
}

absl::StatusOr<v1::Job> WatchJob(const e2e::Client& client, uint32_t id,
                                 absl::FunctionRef<void(const v1::Job&)> seen) {
  grpc::ClientContext context;
  const auto reader = client.stub().Watch(&context, AboutJob(id));
  v1::Job last;
  for (v1::Job job; reader->Read(&job); last = job) seen(job);
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return last;
}

}  // namespace wgtune::bench
