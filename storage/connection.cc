#include "storage/connection.h"

#include <sqlite3.h>

namespace wgtune::storage {
namespace {

// Only another program, such as a backup, can make a connection wait.
constexpr int kBusyTimeoutMs = 10'000;

}  // namespace

void Rows::Parse(const SQLite::Column& column, google::protobuf::MessageLite& message) {
  const void* data = column.getBlob();
  if (!message.ParseFromArray(data, column.getBytes())) {
    throw SQLite::Exception("a stored " + message.GetTypeName() + " is unreadable", SQLITE_CORRUPT);
  }
}

Connection::Connection(const std::filesystem::path& path)
    : database_(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, kBusyTimeoutMs) {
  // Closing must not write to a database that is being refused; Store checkpoints a sound one.
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

SQLite::Statement& Connection::Prepared(const char* sql) {
  return statements_.try_emplace(sql, database_, sql).first->second;
}

}  // namespace wgtune::storage
