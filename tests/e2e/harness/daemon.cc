#include "tests/e2e/harness/daemon.h"

#include <gmock/gmock.h>

#include <csignal>
#include <iostream>

namespace wgtune::e2e {

Daemon::Daemon(DaemonOptions options) : options_(std::move(options)) { Start(); }

Daemon::~Daemon() {
  if (process_) {
    EXPECT_TRUE(process_->Running()) << "the daemon ended by itself";
    process_->Signal(SIGCONT);
    EXPECT_EQ(Stop(), 0);
  }
  const std::string log = Log();
  if (options_.expect_validation) {
    EXPECT_TRUE(ValidationWasActive(log)) << "the validation layer was not loaded";
  }
  EXPECT_THAT(ValidationMessages(log), testing::IsEmpty());
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0) {
    std::cerr << "The daemon's log:\n" << log;
  }
}

void Daemon::Start() {
  std::vector<std::string> command = {ProgramPath("wgtuned"), "--socket", socket(), "--db",
                                      database()};
  command.insert(command.end(), options_.flags.begin(), options_.flags.end());
  process_ = std::make_unique<Process>(
      command, ProcessOptions{.environment = With(ClientEnvironment(), options_.environment)});
  const bool settled = Eventually([&] {
    return !process_->Running() || (Connect(socket()).ok() && Call(&Stub::ListPins, {}).ok());
  });
  if (!settled || !process_->Running()) {
    throw std::runtime_error("the daemon did not start:\n" + Log());
  }
}

int Daemon::End(int signal) {
  if (options_.expect_validation && !ValidationWasActive(Log())) {
    // The layer announces itself as the device opens, which this call waits for.
    process_->Signal(SIGCONT);
    Call(&Stub::ListDevices, {}).IgnoreError();
  }
  process_->Signal(signal);
  const int status = process_->Wait().status;
  earlier_log_ = Log();
  process_.reset();
  return status;
}

void Daemon::Kill() { End(SIGKILL); }

int Daemon::Stop() { return End(SIGTERM); }

void Daemon::Restart() {
  Kill();
  Start();
}

Environment Daemon::ClientEnvironment() const {
  return With(With(HomeIn(folder_.path()), ValidatedLavapipe()), {{"WGTUNE_SOCKET", socket()}});
}

std::string Daemon::Log() const {
  return process_ ? earlier_log_ + process_->out() + process_->err() : earlier_log_;
}

}  // namespace wgtune::e2e
