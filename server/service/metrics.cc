#include "server/service/metrics.h"

#include <absl/strings/ascii.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <spdlog/spdlog.h>

#include "server/service/status_report.h"
#include "server/service/worker_session.h"
#include "storage/usage.h"

namespace wgtune::service {
namespace {

using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

class Scrape {
 public:
  // Starts a family, which is a counter if its name ends as those of counters do.
  Scrape& Family(const std::string& name, const char* help) {
    using Type = prometheus::MetricType;
    families_.push_back(
        {"wgtune_" + name, help, name.ends_with("_total") ? Type::Counter : Type::Gauge});
    return *this;
  }

  void Add(double value, MetricLabels labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = value;
  }

  std::vector<prometheus::MetricFamily> Take() { return std::move(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void ScrapeStatus(const v1::DaemonStatus& status, Scrape& scrape) {
  scrape.Family("info", "The version and the default device, as labels.")
      .Add(1, {{"version", status.version()}, {"device", status.device()}});
  scrape.Family("uptime_seconds", "Time since the start.").Add(status.uptime_s());
  scrape.Family("device_up", "Whether there is a device.").Add(status.device().empty() ? 0 : 1);
  scrape.Family("jobs_queued", "Jobs that wait.").Add(status.queued_jobs());
  scrape.Family("busy", "Whether a job is running.").Add(status.running_job() == 0 ? 0 : 1);
  scrape.Family("pins", "Pins in the store.").Add(status.pins());
  scrape.Family("dispatch_streams", "Open Dispatch streams.").Add(status.dispatch_streams());
  scrape.Family("compiles_total", "Candidates compiled.").Add(WorkerSession::compiles());
  scrape.Family("worker_restarts_total", "Workers replaced.").Add(status.worker_restarts());
  scrape.Family("cache_used", "How much a cache holds.");
  for (const auto& cache : status.caches()) {
    scrape.Add(cache.used(), {{"cache", cache.name()}, {"unit", cache.unit()}});
  }
  scrape.Family("cache_limit", "How much a cache may hold.");
  for (const auto& cache : status.caches()) {
    scrape.Add(cache.limit(), {{"cache", cache.name()}, {"unit", cache.unit()}});
  }
}

void ScrapeFinishedJobs(storage::Connection& db, Scrape& scrape) {
  scrape.Family("jobs_finished_total", "Jobs that have ended, over the life of the database.");
  for (const v1::Job::State state :
       {v1::Job::DONE, v1::Job::INCONCLUSIVE, v1::Job::FAILED, v1::Job::CANCELLED}) {
    scrape.Add(storage::CountFinishedJobs(db, state),
               {{"state", absl::AsciiStrToLower(v1::Job::State_Name(state))}});
  }
}

void ScrapeHits(const Parts& parts, Scrape& scrape) {
  const std::pair<const char*, const HitCounter&> counters[] = {{"look-ups", parts.look_ups.hits()},
                                                                {"blobs", parts.blobs.hits()},
                                                                {"results", parts.stored_results}};
  scrape.Family("cache_hits_total", "Requests that a cache answered.");
  for (const auto& [name, counter] : counters) scrape.Add(counter.hits, {{"cache", name}});
  scrape.Family("cache_misses_total", "Requests that a cache could not answer.");
  for (const auto& [name, counter] : counters) scrape.Add(counter.misses, {{"cache", name}});
}

class DaemonMetrics final : public prometheus::Collectable {
 public:
  explicit DaemonMetrics(Parts& parts) : parts_(parts) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Scrape scrape;
    const absl::StatusOr<v1::DaemonStatus> status = ReportStatus(parts_);
    if (status.ok()) ScrapeStatus(*status, scrape);
    const absl::Status read =
        parts_.store.Read([&](storage::Connection& db) { ScrapeFinishedJobs(db, scrape); });
    scrape.Family("store_up", "Whether the database can be read.")
        .Add(status.ok() && read.ok() ? 1 : 0);
    ScrapeHits(parts_, scrape);
    return scrape.Take();
  }

 private:
  Parts& parts_;
};

struct MetricsServer {
  explicit MetricsServer(Parts& parts)
      : metrics(std::make_shared<DaemonMetrics>(parts)), exposer(parts.settings.metrics) {
    exposer.RegisterCollectable(metrics);
  }

  const std::shared_ptr<DaemonMetrics> metrics;
  prometheus::Exposer exposer;
};

}  // namespace

absl::StatusOr<std::shared_ptr<void>> ServeMetrics(Parts& parts) {
  const std::string& address = parts.settings.metrics;
  if (address.empty()) return std::shared_ptr<void>();
  try {
    const auto server = std::make_shared<MetricsServer>(parts);
    spdlog::info("serving metrics on port {}", server->exposer.GetListeningPorts().at(0));
    return std::shared_ptr<void>(server);
  } catch (const std::exception&) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "cannot serve metrics on {}; check that this host has that IPv4 address and "
                 "that the port is free",
                 address);
  }
}

}  // namespace wgtune::service
