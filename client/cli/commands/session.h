#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "client/cli/daemon/connection.h"

namespace wgtune::cli {

enum ExitStatus { kDone = 0, kJobFailed = 1, kBadInput = 2, kNoDaemon = 3 };

// One line, with the field names of the .proto. Fields at their default are left out if `brief`.
std::string ToJson(const google::protobuf::Message& message, bool brief = false);

// What every command has: the daemon, the form of its output and the exit status so far.
class Session {
 public:
  Session(std::string socket, bool json) : daemon_(std::move(socket)), json_(json) {}

  Connection& daemon() { return daemon_; }
  bool json() const { return json_; }
  ExitStatus exit_status() const { return exit_status_; }

  // To standard output: the reply with --json, else `text`, whose data is already printable.
  void Print(const google::protobuf::Message& reply, const std::string& text);
  // To standard output, as it is.
  void Write(std::string_view bytes);
  // A line for standard error.
  static void Tell(const std::string& message);
  // Tells an error, if it is one. The gravest of a command's errors sets the exit status.
  void Fail(const absl::Status& error);

 private:
  Connection daemon_;
  bool json_;
  bool output_failed_ = false;
  ExitStatus exit_status_ = kDone;
};

}  // namespace wgtune::cli
