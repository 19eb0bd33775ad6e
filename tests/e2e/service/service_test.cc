#include "tests/e2e/service/service_test.h"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>
#include <numeric>

namespace wgtune::e2e {

const std::string& ServiceTest::Module() {
  if (module_sha256_.empty()) module_sha256_ = daemon_.Upload(CompileGlsl(kDoubling));
  return module_sha256_;
}

v1::JobSpec ServiceTest::Doubling(int64_t n, const std::vector<int>& sizes) {
  auto spec = Parse<v1::JobSpec>(R"(
    name: "doubling" global: "n" guarded: true baseline { local: "16" }
    args { key: "src" value { count: "n" fill { iota: true } } }
    args { key: "dst" value { count: "n" } }
    push { key: "n" value { values: "n" } })");
  spec.set_module_sha256(Module());
  (*spec.mutable_sizes())["n"] = n;
  for (const int size : sizes) spec.mutable_space()->add_local_x(std::to_string(size));
  return spec;
}

v1::JobSpec ServiceTest::LongDoubling(int count) {
  std::vector<int> sizes(count);
  std::iota(sizes.begin(), sizes.end(), 16);
  v1::JobSpec spec = Doubling(4096, sizes);
  spec.set_budget_ms(300'000);
  return spec;
}

v1::Job ServiceTest::Settled(const v1::SubmitRequest& request) {
  v1::Job job;
  for (int attempt = 0; attempt < 20; ++attempt) {
    job = Must(daemon_.Call(&Stub::Submit, request));
    if (!job.from_store()) job = daemon_.Await(job.id());
    if (job.state() != v1::Job::INCONCLUSIVE) break;
  }
  return job;
}

v1::Job ServiceTest::Settled(const v1::JobSpec& spec) {
  v1::SubmitRequest request;
  *request.mutable_spec() = spec;
  return Settled(request);
}

v1::Pin ServiceTest::PinAt(v1::JobSpec spec, int local) {
  spec.mutable_baseline()->set_local(0, std::to_string(local));
  v1::SubmitRequest request;
  *request.mutable_spec() = spec;
  for (const int size : {local, 1, 1}) request.mutable_pin()->add_local(size);
  const v1::Job job = Settled(request);
  if (job.state() != v1::Job::DONE) throw std::runtime_error("cannot pin: " + job.error());
  return HistoryOf(job.pin_id()).pin();
}

v1::Job ServiceTest::AwaitMeasurements(uint32_t job_id) {
  grpc::ClientContext context;
  const auto reader = daemon_.stub().Watch(&context, WithId<v1::JobRequest>(job_id));
  for (v1::Job job; reader->Read(&job);) {
    if (job.state() == v1::Job::RUNNING && job.progress().done() > 2) {
      context.TryCancel();
      return JobOf(job_id);
    }
  }
  throw std::runtime_error("the job was never seen running: " + JobOf(job_id).error());
}

UniqueFd ServiceTest::HoldGpuLock() {
  // The lock's file exists once the device has been used.
  PinAt(Doubling(64), 16);
  for (const auto& file : std::filesystem::directory_iterator(daemon_.folder().path())) {
    if (!file.path().filename().string().starts_with("wgtune-")) continue;
    UniqueFd lock(open(file.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (flock(lock.get(), LOCK_EX) == 0) return lock;
  }
  throw std::runtime_error("cannot take the GPU's lock");
}

v1::LookUpRequest ServiceTest::LookUpOf(uint32_t n) {
  v1::LookUpRequest request;
  request.mutable_problem()->set_module_sha256(Module());
  request.mutable_problem()->add_global(n);
  return request;
}

v1::LookUpReply ServiceTest::LookUp(const v1::LookUpRequest& request) {
  return Must(daemon_.Call(&Stub::LookUp, request));
}

v1::Job ServiceTest::JobOf(uint32_t id) {
  return Must(daemon_.Call(&Stub::GetJob, WithId<v1::JobRequest>(id)));
}

v1::GetPinReply ServiceTest::HistoryOf(uint32_t pin_id) {
  return Must(daemon_.Call(&Stub::GetPin, WithId<v1::PinRequest>(pin_id)));
}

std::vector<v1::PinEvent::Kind> ServiceTest::EventsOf(uint32_t pin_id) {
  const v1::GetPinReply reply = HistoryOf(pin_id);
  std::vector<v1::PinEvent::Kind> kinds;
  for (const v1::PinEvent& event : reply.history()) kinds.push_back(event.kind());
  return kinds;
}

v1::DaemonStatus::Cache ServiceTest::CacheNamed(const std::string& name) {
  const v1::DaemonStatus status = daemon_.Status();
  for (const v1::DaemonStatus::Cache& cache : status.caches()) {
    if (cache.name() == name) return cache;
  }
  throw std::runtime_error("the status has no cache named " + name);
}

pid_t NewestWorker(const Daemon& daemon) {
  const std::string log = daemon.Log();
  return std::stoi(log.substr(log.rfind(' ', log.rfind(" has opened") - 1)));
}

bool IsAlive(pid_t pid) {
  std::string stat;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat);
  return !stat.empty() && stat.find(") Z") == std::string::npos;
}

}  // namespace wgtune::e2e
