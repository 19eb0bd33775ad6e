#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <google/protobuf/message_lite.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

namespace wgtune::storage {

// Binds as a blob, where a string would bind as text.
struct Bytes {
  std::string_view data;
};

// The result of a query, read a row at a time.
class Rows {
 public:
  explicit Rows(SQLite::Statement& statement) : statement_(statement) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { statement_.tryReset(); }

  bool Next() { return statement_.executeStep(); }

  // A column of the current row, as a number, an enum, a string or a message.
  template <typename T>
  T Get(int index) const {
    const SQLite::Column column = statement_.getColumn(index);
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(column.getDouble());
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(column.getInt64());
    } else if constexpr (std::is_same_v<T, std::string>) {
      return column.getString();
    } else {
      T message;
      Parse(column, message);
      return message;
    }
  }

 private:
  static void Parse(const SQLite::Column& column, google::protobuf::MessageLite& message);

  SQLite::Statement& statement_;
};

// A connection to the database, for one thread at a time. `sql` is always a string literal: its
// address names the prepared statement, and values reach it only as parameters. Failures throw
// SQLite::Exception, which Store turns into a status.
class Connection {
 public:
  explicit Connection(const std::filesystem::path& path);

  SQLite::Database& database() { return database_; }

  template <typename... Values>
  Rows Query(const char* sql, const Values&... values) {
    SQLite::Statement& statement = Prepared(sql);
    [[maybe_unused]] int index = 0;
    (Bind(statement, ++index, values), ...);
    return Rows(statement);
  }

  // Returns the number of rows changed.
  template <typename... Values>
  int Execute(const char* sql, const Values&... values) {
    Query(sql, values...).Next();
    return database_.getChanges();
  }

  // The first column of the first row, if there is one.
  template <typename T, typename... Values>
  std::optional<T> One(const char* sql, const Values&... values) {
    Rows rows = Query(sql, values...);
    return rows.Next() ? std::optional<T>(rows.Get<T>(0)) : std::nullopt;
  }

  // The first column of every row.
  template <typename T, typename... Values>
  std::vector<T> All(const char* sql, const Values&... values) {
    std::vector<T> all;
    for (Rows rows = Query(sql, values...); rows.Next();) all.push_back(rows.Get<T>(0));
    return all;
  }

 private:
  SQLite::Statement& Prepared(const char* sql);

  template <typename T>
  static void Bind(SQLite::Statement& statement, int index, const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      statement.bind(index, static_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<T, Bytes>) {
      // A null pointer would bind NULL.
      statement.bind(index, value.data.empty() ? "" : value.data.data(),
                     static_cast<int>(value.data.size()));
    } else if constexpr (std::is_base_of_v<google::protobuf::MessageLite, T>) {
      Bind(statement, index, Bytes{value.SerializeAsString()});
    } else {
      statement.bind(index, value);
    }
  }

  SQLite::Database database_;
  // Not an Abseil map: those break if a constructor throws.
  std::unordered_map<const void*, SQLite::Statement> statements_;
};

// A page of a list that is newest first.
struct Page {
  // Only those with this name, unless it is empty.
  std::string name;
  // Only those with a smaller id.
  int64_t before = INT64_MAX;
  uint32_t size = 100;
};

}  // namespace wgtune::storage
