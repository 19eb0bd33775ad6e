#include "storage/store.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

#include "storage/schema.h"
#include "storage/uploads.h"

namespace wgtune::storage {
namespace {

constexpr char kDiskFull[] = "the disk is full; free some space for ";
constexpr size_t kIdleReaders = 4;
// In pages of 4 kB: the length of the log at which Checkpoint acts, and at which a commit does.
constexpr int kLongLog = 1'000;
constexpr int kOverlongLog = 16'000;

absl::Status Damage(const std::filesystem::path& path, const char* cause) {
  return Error(absl::StatusCode::kDataLoss,
               "the database {} is damaged ({}); restore a backup, or move it and its -wal file "
               "aside to start afresh",
               path.string(), cause);
}

absl::Status FileError(const char* verb, const std::filesystem::path& path) {
  return Error(absl::StatusCode::kFailedPrecondition, "cannot {} the database {}: {}", verb,
               path.string(), std::strerror(errno));
}

absl::Status Transact(Connection& db, const char* begin,
                      absl::FunctionRef<absl::Status(Connection&)> body) {
  db.Execute(begin);
  const absl::Cleanup roll_back = [&] {
    if (sqlite3_get_autocommit(db.database().getHandle()) == 0) db.database().tryExec("ROLLBACK");
  };
  RETURN_IF_ERROR(body(db));
  db.Execute("COMMIT");
  return absl::OkStatus();
}

int AfterCommit(void* log_pages, sqlite3* db, const char* name, int pages) {
  *static_cast<std::atomic<int>*>(log_pages) = pages;
  if (pages >= kOverlongLog) sqlite3_wal_checkpoint(db, name);
  return SQLITE_OK;
}

}  // namespace

bool IsDiskFull(const absl::Status& status) {
  return absl::IsResourceExhausted(status) && MessageOf(status).starts_with(kDiskFull);
}

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::filesystem::path& path) {
  // The lock is on the file itself, so no other spelling of its path gets past it.
  UniqueFd lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock.valid()) return FileError("open", path);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return FileError("lock", path);
    return Error(absl::StatusCode::kAlreadyExists,
                 "another wgtuned is using the database {}; use that daemon, or give this one "
                 "another --db",
                 path.string());
  }
  std::unique_ptr<Store> store(new Store(std::filesystem::absolute(path), std::move(lock)));
  RETURN_IF_ERROR(store->Catching([&] { return store->Start(); }));
  return store;
}

Store::Store(std::filesystem::path path, UniqueFd lock)
    : path_(std::move(path)), lock_(std::move(lock)) {}

absl::Status Store::Start() {
  writer_ = std::make_unique<Connection>(path_);
  RETURN_IF_ERROR(Within("the database " + path_.string(), CheckSchema(*writer_)));
  SQLite::Database& database = writer_->database();
  database.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
      "PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY");
  // Keeps the log's index between runs, since a full disk would have no room for a new one.
  int persist = 1;
  sqlite3_file_control(database.getHandle(), "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
  sqlite3_wal_hook(database.getHandle(), AfterCommit, &log_pages_);
  RETURN_IF_ERROR(Write([](Connection& db) {
    Migrate(db);
    DropUnfinishedUploads(db);
  }));
  log_ = UniqueFd(open(sqlite3_filename_wal(sqlite3_db_filename(database.getHandle(), "main")),
                       O_RDWR | O_CLOEXEC));
  return log_.valid() ? absl::OkStatus() : FileError("open the log of", path_);
}

Store::~Store() {
  readers_.clear();
  if (log_.valid() && !damaged_) {
    sqlite3_db_config(writer_->database().getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0,
                      nullptr);
  }
}

absl::Status Store::Sync() {
  // A commit is either still in the log, or a checkpoint has synced it into the database.
  return fdatasync(log_.get()) == 0 ? absl::OkStatus() : FileError("sync", path_);
}

absl::Status Store::Checkpoint() {
  if (log_pages_ < kLongLog || damaged_) return absl::OkStatus();
  log_pages_ = 0;
  return Borrowing([](Connection& db) {
    db.Execute("PRAGMA wal_checkpoint(PASSIVE)");
    return absl::OkStatus();
  });
}

absl::Status Store::Reading(Transaction body) {
  return Borrowing([&](Connection& db) { return Transact(db, "BEGIN", body); });
}

absl::Status Store::Writing(Transaction body) {
  if (damaged_) return Damage(path_, "an earlier query found it so");
  const std::lock_guard lock(writer_mutex_);
  return Catching([&] { return Transact(*writer_, "BEGIN IMMEDIATE", body); });
}

absl::Status Store::Borrowing(Transaction body) {
  std::unique_ptr<Connection> reader;
  if (const std::lock_guard lock(readers_mutex_); !readers_.empty()) {
    reader = std::move(readers_.back());
    readers_.pop_back();
  }
  absl::Status status = Catching([&] {
    if (!reader) reader = std::make_unique<Connection>(path_);
    return body(*reader);
  });
  if (const std::lock_guard lock(readers_mutex_); reader && readers_.size() < kIdleReaders) {
    readers_.push_back(std::move(reader));
  }
  return status;
}

absl::Status Store::Catching(absl::FunctionRef<absl::Status()> body) {
  try {
    return body();
  } catch (const SQLite::Exception& exception) {
    const int code = exception.getErrorCode();
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
      damaged_ = true;
      return Damage(path_, exception.what());
    }
    // The second is the log's index, if another program has removed it.
    if (code == SQLITE_FULL || exception.getExtendedErrorCode() == SQLITE_IOERR_SHMSIZE) {
      return absl::ResourceExhaustedError(kDiskFull + path_.string());
    }
    return Error(absl::StatusCode::kInternal, "the database {}: {}", path_.string(),
                 exception.what());
  }
}

}  // namespace wgtune::storage
