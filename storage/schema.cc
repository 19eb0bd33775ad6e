#include "storage/schema.h"

#include <sqlite3.h>

#include "kernel/status/errors.h"

namespace wgtune::storage {
namespace {

// "WGTN".
constexpr int kApplicationId = 0x5747544E;
// Reading this many pages through delays the start by a few tens of milliseconds at most.
constexpr int64_t kFullyCheckedPages = 4'096;

// Step N takes a database from version N to N + 1. Add steps; never edit one that has shipped.
// Blobs named for a message of wgtune.v1 hold one, `state` is its enum, and times are Unix seconds.
constexpr const char* kMigrations[] = {R"sql(
CREATE TABLE uploads (
  id INTEGER PRIMARY KEY,
  sha256 TEXT UNIQUE,  -- NULL until the last part has arrived
  bytes INTEGER NOT NULL DEFAULT 0,
  used INTEGER NOT NULL DEFAULT 0,
  holds INTEGER NOT NULL DEFAULT 0  -- its rows in job_uploads
);
CREATE INDEX spare_uploads ON uploads (used) WHERE holds = 0 AND sha256 IS NOT NULL;

CREATE TABLE upload_parts (
  upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
  start INTEGER NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (upload, start)
);

CREATE TABLE uploaders (
  sha256 TEXT NOT NULL REFERENCES uploads (sha256) ON DELETE CASCADE,
  uid INTEGER NOT NULL,
  PRIMARY KEY (sha256, uid)
) WITHOUT ROWID;

CREATE TABLE kernels (
  module TEXT NOT NULL REFERENCES uploads (sha256) ON DELETE CASCADE,
  entry TEXT NOT NULL,  -- as it was asked for, so perhaps empty
  resizable TEXT REFERENCES uploads (sha256) ON DELETE CASCADE,
  build TEXT NOT NULL,  -- of the program that reflected it
  kernel BLOB NOT NULL,
  PRIMARY KEY (module, entry)
);
CREATE INDEX kernels_by_resizable ON kernels (resizable) WHERE resizable IS NOT NULL;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  state INTEGER NOT NULL,  -- 0 until it has finished
  origin INTEGER NOT NULL,
  owner INTEGER NOT NULL,  -- a user id
  held INTEGER NOT NULL DEFAULT 1,  -- it is unfinished, or a pin needs it
  crashes INTEGER NOT NULL DEFAULT 0,
  device INTEGER NOT NULL,  -- its place in the list of devices
  turn INTEGER NOT NULL,  -- its place in the queue
  searched_ms INTEGER,  -- NULL unless it has been interrupted
  request_id TEXT,
  request_key TEXT NOT NULL,
  workload_key TEXT NOT NULL,
  job BLOB NOT NULL,  -- without spec and candidates
  submit_request BLOB NOT NULL
);
CREATE INDEX jobs_by_name ON jobs (name);
CREATE INDEX jobs_by_request ON jobs (request_key, state);
CREATE INDEX jobs_by_workload ON jobs (workload_key);
CREATE UNIQUE INDEX jobs_by_request_id ON jobs (owner, request_id) WHERE request_id IS NOT NULL;
CREATE INDEX unfinished_jobs ON jobs (origin) WHERE state = 0;
CREATE INDEX queued_jobs ON jobs (device, origin, turn) WHERE state = 0;
CREATE INDEX jobs_by_turn ON jobs (turn);
CREATE INDEX old_jobs ON jobs (id) WHERE held = 0;

CREATE TABLE job_uploads (  -- of held jobs only
  job INTEGER NOT NULL,
  sha256 TEXT NOT NULL,
  PRIMARY KEY (job, sha256)
) WITHOUT ROWID;

CREATE TABLE candidates (
  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  label TEXT NOT NULL,
  place INTEGER NOT NULL,
  candidate BLOB NOT NULL,  -- with its status and samples
  PRIMARY KEY (job, label)
) WITHOUT ROWID;

CREATE TABLE traces (
  job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  trace BLOB NOT NULL
);

CREATE TABLE pins (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  family TEXT NOT NULL,  -- the device model and all of the problem but its range and sizes
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,  -- 0 with no range
  sizes TEXT NOT NULL,
  name TEXT NOT NULL,
  state INTEGER NOT NULL,
  model TEXT NOT NULL,
  driver TEXT NOT NULL,
  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  pin BLOB NOT NULL,
  UNIQUE (family, x, y, z, sizes)
);
CREATE INDEX pins_by_name ON pins (name) WHERE state < 3;
CREATE INDEX pins_by_job ON pins (job);
CREATE INDEX pins_by_volume ON pins (family, 1.0 * x * y * z) WHERE state = 0;
CREATE INDEX pins_by_driver ON pins (model, driver) WHERE state = 0;
CREATE INDEX stale_pins ON pins (model) WHERE state = 1;

CREATE TABLE tuned_ids (  -- each distinct Pin.tuned_ids of a kernel
  module TEXT NOT NULL REFERENCES uploads (sha256) ON DELETE CASCADE,
  entry TEXT NOT NULL,
  pin BLOB NOT NULL,  -- with that field alone
  PRIMARY KEY (module, entry, pin)
) WITHOUT ROWID;

CREATE TABLE pin_events (
  pin INTEGER NOT NULL REFERENCES pins ON DELETE CASCADE,
  number INTEGER NOT NULL,
  pin_event BLOB NOT NULL,
  PRIMARY KEY (pin, number)
) WITHOUT ROWID;

CREATE TABLE dispatches (id INTEGER PRIMARY KEY, pin INTEGER NOT NULL, time_us REAL NOT NULL);
CREATE INDEX dispatches_by_pin ON dispatches (pin);

CREATE TABLE blobs (
  pipelines TEXT NOT NULL,  -- their recipes but for the layout, and the device
  layout TEXT NOT NULL,
  reflected INTEGER NOT NULL,  -- the layout is the one that reflection gives
  used INTEGER NOT NULL,
  sha256 TEXT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (pipelines, layout)
);
CREATE INDEX blobs_by_use ON blobs (used);

-- Running totals, since counting rows takes time in proportion to their number.
CREATE TABLE usage (pins, unfinished_jobs, old_jobs, spare_upload_bytes, blob_bytes, dispatches);
INSERT INTO usage VALUES (0, 0, 0, 0, 0, 0);

CREATE TABLE finished_jobs (state INTEGER PRIMARY KEY, count INTEGER NOT NULL);  -- evicted or not
CREATE TRIGGER job_finished AFTER UPDATE OF state ON jobs WHEN old.state = 0 AND new.state != 0 BEGIN
  INSERT INTO finished_jobs VALUES (new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1; END;

CREATE TRIGGER upload_held AFTER INSERT ON job_uploads BEGIN
  UPDATE uploads SET holds = holds + 1 WHERE sha256 = new.sha256; END;
CREATE TRIGGER upload_released AFTER DELETE ON job_uploads BEGIN
  UPDATE uploads SET holds = holds - 1 WHERE sha256 = old.sha256; END;
CREATE TRIGGER upload_changed AFTER UPDATE OF bytes, holds ON uploads BEGIN
  UPDATE usage SET spare_upload_bytes =
    spare_upload_bytes + new.bytes * (new.holds = 0) - old.bytes * (old.holds = 0); END;
CREATE TRIGGER upload_dropped AFTER DELETE ON uploads BEGIN
  UPDATE usage SET spare_upload_bytes = spare_upload_bytes - old.bytes; END;
CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
  UPDATE usage SET unfinished_jobs = unfinished_jobs + (new.state = 0); END;
CREATE TRIGGER job_changed AFTER UPDATE OF state, held ON jobs BEGIN
  UPDATE usage SET unfinished_jobs = unfinished_jobs + (new.state = 0) - (old.state = 0),
                   old_jobs = old_jobs + old.held - new.held; END;
CREATE TRIGGER job_dropped AFTER DELETE ON jobs BEGIN
  UPDATE usage SET old_jobs = old_jobs - 1; END;
CREATE TRIGGER pin_added AFTER INSERT ON pins BEGIN
  UPDATE usage SET pins = pins + (new.state < 3); END;
CREATE TRIGGER pin_changed AFTER UPDATE OF state ON pins BEGIN
  UPDATE usage SET pins = pins + (new.state < 3) - (old.state < 3); END;
CREATE TRIGGER blob_added AFTER INSERT ON blobs BEGIN
  UPDATE usage SET blob_bytes = blob_bytes + length(new.data); END;
CREATE TRIGGER blob_dropped AFTER DELETE ON blobs BEGIN
  UPDATE usage SET blob_bytes = blob_bytes - length(old.data); END;
)sql",
                                       R"sql(
-- Of the job's device. Empty in older jobs, which run on whatever is at their place.
ALTER TABLE jobs ADD COLUMN model TEXT NOT NULL DEFAULT '';
)sql"};

constexpr int kVersion = std::size(kMigrations);

bool IsNew(Connection& db) { return !db.One<int>("SELECT 1 FROM sqlite_schema LIMIT 1"); }

int VersionOf(Connection& db) { return *db.One<int>("PRAGMA user_version"); }

}  // namespace

absl::Status CheckSchema(Connection& db) {
  if (IsNew(db)) return absl::OkStatus();
  if (db.One<int>("PRAGMA application_id") != kApplicationId) {
    return absl::FailedPreconditionError("it is another program's; give --db another file");
  }
  if (const int version = VersionOf(db); version > kVersion) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "it has schema version {}, from a newer wgtune than this one, which knows {}; "
                 "upgrade wgtune, or give --db another file",
                 version, kVersion);
  }
  if (db.One<int64_t>("PRAGMA page_count") <= kFullyCheckedPages &&
      db.One<std::string>("PRAGMA quick_check(1)") != "ok") {
    throw SQLite::Exception("it fails SQLite's quick_check", SQLITE_CORRUPT);
  }
  return absl::OkStatus();
}

void Migrate(Connection& db) {
  for (int version = VersionOf(db); version < kVersion; ++version) {
    db.database().exec(kMigrations[version]);
    db.database().exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                   kApplicationId, version + 1));
  }
}

}  // namespace wgtune::storage
