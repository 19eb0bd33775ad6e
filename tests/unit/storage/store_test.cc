#include "storage/store.h"

#include <gmock/gmock.h>
#include <sqlite3.h>

#include <thread>

#include "storage/blobs.h"
#include "storage/jobs.h"
#include "storage/kernels.h"
#include "storage/pin_history.h"
#include "storage/pins.h"
#include "storage/uploads.h"
#include "storage/usage.h"
#include "tests/e2e/harness/client.h"
#include "tests/e2e/harness/temp_folder.h"

namespace wgtune::storage {
namespace {

using e2e::Must;

class StoreTest : public testing::Test {
 protected:
  void Reopen() {
    store_.reset();
    store_ = Must(Store::Open(path_));
  }

  void Do(const std::function<void(Connection&)>& body) {
    const absl::Status status = store_->Write(body);
    ASSERT_TRUE(status.ok()) << status;
  }

  // A finished job that has pinned a range of `n`.
  static v1::Pin Tuned(Connection& db, uint32_t n) {
    const std::string module = PutUpload(db, "module");
    JobRecord record = {.keys = {std::to_string(n), std::to_string(n)}};
    record.job.set_name(std::to_string(n));
    record.job.set_id(Must(AddJob(db, record, {module, PutUpload(db, std::to_string(n))})));
    record.job.set_state(v1::Job::DONE);
    UpdateJob(db, record.job);
    auto pin = Parse<v1::Pin>("local: 8 device { driver_version: 1 }");
    pin.set_name(record.job.name());
    pin.set_job_id(record.job.id());
    pin.mutable_problem()->set_module_sha256(module);
    pin.mutable_problem()->add_global(n);
    pin.set_id(PutPin(db, pin, v1::PinEvent::TUNED));
    PutCandidates(db, pin.job_id(), {{v1::Candidate()}});
    PutBlob(db, {pin.name()}, {}, pin.name());
    AddDispatches(db, {{{pin.id(), 1.0}}});
    return pin;
  }

  e2e::TempFolder folder_;
  const std::filesystem::path path_ = folder_ / "né 100%?.db";
  std::unique_ptr<Store> store_ = Must(Store::Open(path_));
};

TEST_F(StoreTest, AFailedTransactionLeavesNothing) {
  EXPECT_TRUE(
      absl::IsNotFound(store_->Write(AddJob, JobRecord(), std::set<std::string>{"gone"}).status()));
  EXPECT_EQ(Must(store_->Read(NextJob, 0)), std::nullopt);
  EXPECT_EQ(Must(store_->Read(GetUsage)).unfinished_jobs, 0U);
}

TEST_F(StoreTest, AReaderDoesNotWaitForTheWriter) {
  Do([&](Connection& db) {
    Tuned(db, 1);
    std::jthread([&] { EXPECT_EQ(Must(store_->Read(GetUsage)).pins, 0U); }).join();
  });
  EXPECT_EQ(Must(store_->Read(GetUsage)).pins, 1U);
}

TEST_F(StoreTest, AnUploadThatWasCutOffIsDroppedAtTheNextStart) {
  Do([](Connection& db) { AddUploadPart(db, BeginUpload(db), 0, "half"); });
  Reopen();
  Do([](Connection& db) { EXPECT_EQ(db.One<int>("SELECT count(*) FROM upload_parts"), 0); });
}

TEST_F(StoreTest, AFullDiskRefusesWritesAndStillServesReads) {
  Do([](Connection& db) {
    Tuned(db, 1);
    db.Execute("PRAGMA max_page_count = 1");
  });
  EXPECT_TRUE(
      absl::IsResourceExhausted(store_->Write(PutUpload, std::string(1 << 20, 'x')).status()));
  EXPECT_EQ(Must(store_->Read(GetPin, 1)).name(), "1");
  Do([](Connection& db) { db.Execute("PRAGMA max_page_count = 100000"); });
  EXPECT_TRUE(store_->Write(PutUpload, std::string(1 << 20, 'x')).ok());
}

TEST_F(StoreTest, DamageThatIsFoundLateStopsAllWriting) {
  Do([](Connection& db) {
    Tuned(db, 1);
    db.Execute("UPDATE pins SET pin = X'FFFF'");
  });
  Reopen();
  const std::string before = e2e::ReadFile(path_);
  EXPECT_TRUE(absl::IsDataLoss(store_->Read(GetPin, 1).status()));
  EXPECT_TRUE(absl::IsDataLoss(store_->Write(PutUpload, "more").status()));
  store_.reset();
  EXPECT_TRUE(e2e::ReadFile(path_) == before);
}

TEST_F(StoreTest, RunningTotalsMatchTheTables) {
  Do([](Connection& db) {
    for (uint32_t step = 0; step < 60; ++step) {
      v1::Pin pin = Tuned(db, 1 + step * 7 % 25);
      pin.set_state(step % 3 == 0 ? v1::Pin::UNPINNED : v1::Pin::STALE);
      if (step % 2 == 0) PutPin(db, pin, v1::PinEvent::UNPINNED);
      if (step % 10 != 9) continue;
      EvictJobs(db, 3);
      EvictDispatches(db, 2);
      EvictBlob(db);
      EvictUpload(db, 0);
    }
    Must(AddJob(db, {}, {}));
    PutUpload(db, "spare");
    const Usage usage = GetUsage(db);
    for (const auto& [total, sql] : std::initializer_list<std::pair<uint64_t, const char*>>{
             {usage.pins, "SELECT count(*) FROM pins WHERE state < 3"},
             {usage.unfinished_jobs, "SELECT count(*) FROM jobs WHERE state = 0"},
             {usage.old_jobs,
              "SELECT count(*) FROM jobs WHERE state != 0 AND id NOT IN "
              "(SELECT job FROM pins WHERE state < 3)"},
             {usage.spare_upload_bytes,
              "SELECT sum(bytes) FROM uploads WHERE sha256 NOT IN "
              "(SELECT sha256 FROM job_uploads)"},
             {usage.blob_bytes, "SELECT sum(length(data)) FROM blobs"},
             {usage.dispatches, "SELECT count(*) FROM dispatches"}}) {
      EXPECT_GT(total, 0U) << sql;
      EXPECT_EQ(db.One<uint64_t>(sql), total) << sql;
    }
  });
}

TEST_F(StoreTest, QueuedJobsFollowTheirModelsToOtherPlaces) {
  Do([](Connection& db) {
    const auto queued = [&](uint32_t device, const char* model) {
      return Must(AddJob(db, {.device = device, .model = model}, {}));
    };
    const std::vector<uint32_t> ids = {queued(0, "a"), queued(1, "a"), queued(2, "b")};
    const auto places = [&](const std::vector<std::string>& models,
                            const std::set<uint32_t>& busy = {}) {
      PlaceJobs(db, models, busy);
      std::vector<uint32_t> found;
      found.reserve(ids.size());
      for (const uint32_t id : ids) found.push_back(Must(GetJobRecord(db, id)).device);
      return found;
    };
    EXPECT_FALSE(PlaceJobs(db, {"a", "a", "b"}, {}));
    EXPECT_THAT(places({"b", "a"}, {2}), testing::ElementsAre(1, 1, 2));
    EXPECT_THAT(places({"b", "a"}), testing::ElementsAre(1, 1, 0));
    EXPECT_THAT(places({"a", "b"}), testing::ElementsAre(0, 0, 1));
    EXPECT_THAT(places({"b"}), testing::ElementsAre(kNoDevice, kNoDevice, 0));
    EXPECT_FALSE(PlaceJobs(db, {"b"}, {}));
    EXPECT_THAT(places({"c", "b", "a"}), testing::ElementsAre(2, 2, 1));
  });
}

TEST_F(StoreTest, TheFirstSchemaIsMigratedWithItsPinsAndQueuedJobs) {
  v1::Pin pin;
  uint32_t queued = 0;
  Do([&](Connection& db) {
    pin = Tuned(db, 8);
    queued = Must(AddJob(db, {.device = 1}, {}));
    db.database().exec("ALTER TABLE jobs DROP COLUMN model; PRAGMA user_version = 1");
  });
  Reopen();
  Do([&](Connection& db) {
    EXPECT_EQ(Must(GetPin(db, pin.id())).SerializeAsString(), pin.SerializeAsString());
    EXPECT_EQ(Must(GetJob(db, pin.job_id())).candidates_size(), 1);
    EXPECT_FALSE(PlaceJobs(db, {"a", "b"}, {}));
    EXPECT_EQ(NextJob(db, 1), queued);
  });
}

// Runs every query once.
void RunEveryQuery(Connection& db, v1::Pin pin) {
  const v1::Problem& problem = pin.problem();
  v1::Kernel kernel;
  kernel.set_module_sha256(problem.module_sha256());
  PutKernel(db, kernel, "", "");
  FindKernel(db, problem.module_sha256(), "", "");
  Must(ReadUpload(db, problem.module_sha256()));
  DropUnfinishedUploads(db);
  for (const Page& page : {Page{.size = 2}, Page{.name = "9"}}) {
    ListJobs(db, page);
    ListPins(db, page);
  }
  Must(GetJob(db, pin.job_id()));
  SetCandidates(db, pin.job_id(), {});
  SetJobKeys(db, pin.job_id(), {});
  CountCrash(db, pin.job_id());
  NextJob(db, 0);
  HasWaitingNewcomer(db, {});
  PlaceJobs(db, {"model"}, {});
  JobWithRequestId(db, 0, "id");
  CountUnfinishedJobs(db, Origin::kMiss);
  NewestJobWithRequest(db, "9", v1::Job::DONE);
  JobsWithWorkload(db, "9", 2);
  FindPin(db, problem, pin.device());
  FindPinWithSizes(db, problem, pin.device());
  NeighbouringPins(db, problem, pin.device(), 2);
  TunedIdSets(db, problem);
  NewestPins(db, pin.device(), 2);
  PinsOfOtherDrivers(db, pin.device(), 2);
  NextStalePin(db, pin.device(), 0);
  Must(GetPinHistory(db, pin.id()));
  FindBlob(db, {"9"});
  TouchBlob(db, {"9"});
  pin.set_state(v1::Pin::UNPINNED);
  PutPin(db, pin, v1::PinEvent::UNPINNED);
  EvictJobs(db, 1);
  EvictUpload(db, 0);
  EvictBlob(db);
  EvictDispatches(db, 1);
}

TEST_F(StoreTest, NoQueryDoesWorkInProportionToTheStore) {
  static constexpr int kPins = 1000;
  Do([](Connection& db) {
    for (uint32_t n = 1; n <= kPins; ++n) Tuned(db, 2 * n);
  });
  Reopen();
  Do([](Connection& db) {
    RunEveryQuery(db, Tuned(db, kPins + 1));
    int statements = 0;
    sqlite3* handle = db.database().getHandle();
    for (sqlite3_stmt* it = nullptr; (it = sqlite3_next_stmt(handle, it)) != nullptr;
         ++statements) {
      if (std::string_view(sqlite3_sql(it)).starts_with("PRAGMA")) continue;
      EXPECT_LT(sqlite3_stmt_status(it, SQLITE_STMTSTATUS_VM_STEP, 0), kPins) << sqlite3_sql(it);
      EXPECT_EQ(sqlite3_stmt_status(it, SQLITE_STMTSTATUS_REPREPARE, 0), 0) << sqlite3_sql(it);
    }
    EXPECT_GT(statements, 50);
  });
}

}  // namespace
}  // namespace wgtune::storage
