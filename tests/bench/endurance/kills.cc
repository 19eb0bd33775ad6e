#include <SQLiteCpp/Database.h>

#include <csignal>
#include <deque>
#include <random>
#include <thread>
#include <utility>

#include "tests/bench/endurance/endurance.h"
#include "tests/bench/endurance/workload.h"

namespace wgtune::bench {
namespace {

// What the daemon has told a client of one job.
struct Promise {
  uint32_t items = 0;
  uint32_t job_id = 0;
  // Only if the client saw it end.
  std::optional<v1::Job> result;
};

// Tunes one problem after another, and repeats a submit until it is acknowledged.
class PatientClient {
 public:
  PatientClient(std::filesystem::path socket, const Workload& workload, uint32_t first_items)
      : socket_(std::move(socket)), thread_([&, first_items](const std::stop_token& stop) {
          for (uint32_t items = first_items; !stop.stop_requested(); ++items) Tune(workload, items);
        }) {}

  // Needs a daemon that stays up.
  const std::vector<Promise>& Finish() {
    thread_.request_stop();
    thread_.join();
    return promises_;
  }

 private:
  void Tune(const Workload& workload, uint32_t items) {
    v1::SubmitRequest request = workload.ShortJob(items);
    request.set_request_id(request.spec().name());
    e2e::Client client;
    absl::StatusOr<v1::Job> job = absl::UnavailableError("not sent yet");
    const bool answered = e2e::Eventually([&] {
      if (client.Connect(socket_).ok()) job = client.Call(&e2e::Stub::Submit, request);
      return job.ok();
    });
    if (!answered) fmt::print("a submit is refused: {}\n", job.status().ToString());
    Promise& promise = promises_.emplace_back(Promise{items, answered ? job->id() : 0, {}});
    if (auto ended = WatchJob(client, promise.job_id, [](const v1::Job&) {}); ended.ok()) {
      promise.result = *std::move(ended);
    } else {
      // The job is left to the next daemon, and the queue must not grow without end.
      if (!e2e::Eventually([&] { return client.Connect(socket_).ok(); })) return;
      promise.result = WatchAgain(client, promise.job_id);
    }
  }

  static std::optional<v1::Job> WatchAgain(const e2e::Client& client, uint32_t id) {
    auto ended = WatchJob(client, id, [](const v1::Job&) {});
    return ended.ok() ? std::optional(*std::move(ended)) : std::nullopt;
  }

  const std::filesystem::path socket_;
  std::vector<Promise> promises_;
  std::jthread thread_;
};

// Empty if the promise was kept.
std::string BreachOf(const Promise& promise, const absl::StatusOr<v1::Job>& job,
                     const e2e::Client& daemon, const Workload& workload) {
  if (!job.ok()) return MessageOf(job.status());
  if (job->name() != workload.ShortJob(promise.items).spec().name()) return "it is another job now";
  if (promise.result && promise.result->state() != job->state()) return "it has another result now";
  // Three kills of its worker are the one excuse.
  if (job->state() == v1::Job::FAILED && job->error_code() != grpc::ABORTED) return job->error();
  if (job->state() != v1::Job::DONE) return "";
  const v1::Job& told = promise.result ? *promise.result : *job;
  const auto found = e2e::Must(daemon.Call(&e2e::Stub::LookUp, workload.LookUpOf(promise.items)));
  const bool pinned = found.source() == v1::LookUpReply::PIN && found.pin_id() == told.pin_id() &&
                      found.launch().regions(0).local(0) == told.best().local(0);
  return pinned ? "" : "its pin is lost";
}

// On the running daemon's database, so that recovering it is left to the daemon.
std::string AskDatabase(const e2e::Daemon& daemon, const char* sql) {
  return SQLite::Database(daemon.database(), SQLite::OPEN_READONLY, 10'000).execAndGet(sql);
}

}  // namespace

bool RunKills(e2e::Daemon& daemon, int kills) {
  const Workload workload(daemon);
  std::deque<PatientClient> clients;
  for (const uint32_t items : {1'000, 101'000, 201'000}) {
    clients.emplace_back(daemon.socket(), workload, items);
  }
  std::mt19937 random(std::random_device{}());
  int failed_checks = 0;
  for (int done = 0; done < kills; ++done) {
    const pid_t worker = daemon.Status().worker_pid();
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 1'000'000));
    if (done % 2 == 0) {
      daemon.Restart();
      failed_checks += AskDatabase(daemon, "PRAGMA integrity_check") != "ok";
    } else if (worker <= 0 || kill(worker, SIGKILL) != 0 || !e2e::Eventually([&] {
                 return std::cmp_not_equal(daemon.Status().worker_pid(), worker);
               })) {
      throw std::runtime_error(fmt::format("worker {} was not killed and replaced", worker));
    }
  }

  std::map<v1::Job::State, int> states;
  int acknowledged = 0;
  int broken = 0;
  for (PatientClient& client : clients) {
    for (const Promise& promise : client.Finish()) {
      ++acknowledged;
      const auto job = WatchJob(daemon, promise.job_id, [](const v1::Job&) {});
      if (job.ok()) ++states[job->state()];
      const std::string breach = BreachOf(promise, job, daemon, workload);
      if (!breach.empty()) fmt::print("job {}: {}\n", promise.job_id, breach);
      broken += !breach.empty();
    }
  }
  failed_checks += AskDatabase(daemon, "PRAGMA integrity_check") != "ok";
  const int stored = std::stoi(AskDatabase(daemon, "SELECT count(*) FROM jobs"));
  fmt::print("{} kills of the daemon, {} of the worker\n", kills - kills / 2, kills / 2);
  fmt::print("{} jobs acknowledged, {} stored: {} pinned, {} inconclusive, {} failed\n",
             acknowledged, stored, states[v1::Job::DONE], states[v1::Job::INCONCLUSIVE],
             states[v1::Job::FAILED]);
  fmt::print("{} jobs or pins lost, {} integrity checks failed\n", broken, failed_checks);
  return acknowledged > 0 && stored == acknowledged && broken == 0 && failed_checks == 0;
}

}  // namespace wgtune::bench
