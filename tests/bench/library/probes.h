#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace wgtune::bench {

// What one fresh client process is to measure. It finds the daemon by WGTUNE_SOCKET.
struct Probe {
  // "blob", "first", "look-up" or "hold"; probes.cc has the variants of each.
  std::string name;
  std::string variant;
  std::string device;
  bool small = false;
  // An index into EmbeddedKernels.
  size_t kernel = 0;
  // The pinned x and y of each kernel in turn, for building the same pipelines without wgtune.
  std::vector<uint32_t> pins;
};

// Prints its figures, or for "blob" a sentence, on one line.
void RunProbe(const Probe& probe);

// The private memory that a process has in RAM.
double AnonymousMegabytes(const std::string& pid);

class Stopwatch {
 public:
  double Milliseconds() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace wgtune::bench
