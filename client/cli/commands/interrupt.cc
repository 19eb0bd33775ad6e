#include "client/cli/commands/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace wgtune::cli {
namespace {

std::atomic<bool> interrupted = false;
// Posting a semaphore is one of the few things that a signal handler may do.
sem_t wake_waiter;

void NoteInterrupt(int /*signal*/) {
  interrupted = true;
  sem_post(&wake_waiter);
}

}  // namespace

InterruptTrap::InterruptTrap() {
  sem_init(&wake_waiter, 0, 0);
  struct sigaction action = {};
  action.sa_handler = NoteInterrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, &before_);
}

InterruptTrap::~InterruptTrap() {
  sigaction(SIGINT, &before_, nullptr);
  sem_post(&wake_waiter);
  if (waiter_.joinable()) waiter_.join();
}

void InterruptTrap::OnInterrupt(std::function<void()> action) {
  waiter_ = std::thread([run = std::move(action)] {
    TEMP_FAILURE_RETRY(sem_wait(&wake_waiter));
    if (interrupted) run();
  });
}

bool InterruptTrap::Sprung() { return interrupted; }

}  // namespace wgtune::cli
