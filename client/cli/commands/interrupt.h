#pragma once

#include <csignal>
#include <functional>
#include <thread>

namespace wgtune::cli {

// While one of these lives, the first Ctrl-C is caught; a second ends the process as usual.
// There is at most one at a time.
class InterruptTrap {
 public:
  InterruptTrap();
  InterruptTrap(const InterruptTrap&) = delete;
  InterruptTrap& operator=(const InterruptTrap&) = delete;
  ~InterruptTrap();

  // Runs `action` on another thread when Ctrl-C comes, or at once if it has come. Call once.
  void OnInterrupt(std::function<void()> action);
  // Whether any trap has caught one.
  static bool Sprung();

 private:
  struct sigaction before_ = {};
  std::thread waiter_;
};

}  // namespace wgtune::cli
