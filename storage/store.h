#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include "kernel/endpoint/unique_fd.h"
#include "kernel/status/errors.h"
#include "storage/connection.h"

namespace wgtune::storage {

// Whether an error of the store is that of a full disk.
bool IsDiskFull(const absl::Status& status);

// The database. Thread-safe: one transaction writes at a time, and readers never wait for it.
//
// Read and Write call `body(connection, arguments...)` in a transaction, and return its result as
// a Status or StatusOr. The other headers of this folder hold the queries to pass or to combine:
//
//   ASSIGN_OR_RETURN(v1::Pin pin, store.Read(storage::GetPin, id));
//
// A full disk is ResourceExhausted. Damage is DataLoss, and nothing is written after it is found.
class Store {
 public:
  // Creates or migrates the database, and holds it against other daemons. One that is damaged,
  // newer or another program's is refused, and left as it is.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& path);
  ~Store();

  const std::filesystem::path& path() const { return path_; }

  template <typename Body, typename... Arguments>
  auto Read(Body&& body, const Arguments&... arguments) {
    return Run(&Store::Reading, [&](Connection& db) { return body(db, arguments...); });
  }

  // Rolls back if `body` returns an error. What it commits survives the end of the process.
  template <typename Body, typename... Arguments>
  auto Write(Body&& body, const Arguments&... arguments) {
    return Run(&Store::Writing, [&](Connection& db) { return body(db, arguments...); });
  }

  // Makes all that has been committed survive a loss of power. It holds up no transaction.
  absl::Status Sync();

  // Folds a long write-ahead log into the database, so that no commit has to.
  absl::Status Checkpoint();

 private:
  using Transaction = absl::FunctionRef<absl::Status(Connection&)>;

  template <typename T>
  static absl::StatusOr<T> Lift(absl::StatusOr<T>*);
  template <typename T>
  static absl::StatusOr<T> Lift(T*);

  template <typename Body>
  auto Run(absl::Status (Store::*transact)(Transaction), Body body) {
    using Value = std::invoke_result_t<Body, Connection&>;
    if constexpr (std::is_void_v<Value>) {
      return (this->*transact)([&](Connection& db) {
        body(db);
        return absl::OkStatus();
      });
    } else if constexpr (std::is_same_v<Value, absl::Status>) {
      return (this->*transact)(body);
    } else {
      using Result = decltype(Lift(static_cast<Value*>(nullptr)));
      std::optional<Result> result;
      const absl::Status status =
          (this->*transact)([&](Connection& db) { return result.emplace(body(db)).status(); });
      return status.ok() ? *std::move(result) : Result(status);
    }
  }

  Store(std::filesystem::path path, UniqueFd lock);

  absl::Status Start();
  absl::Status Reading(Transaction body);
  absl::Status Writing(Transaction body);
  absl::Status Borrowing(Transaction body);
  absl::Status Catching(absl::FunctionRef<absl::Status()> body);

  const std::filesystem::path path_;
  // Outlives the connections: closing any descriptor of a file drops SQLite's locks on it.
  const UniqueFd lock_;
  UniqueFd log_;
  std::atomic<int> log_pages_ = 0;
  std::atomic<bool> damaged_ = false;

  std::mutex writer_mutex_;
  std::unique_ptr<Connection> writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> readers_;
};

}  // namespace wgtune::storage
