#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/e2e/harness/daemon.h"

namespace wgtune::e2e {

// Job files, tuned by the command line on a real daemon.
class JobFileTest : public testing::Test {
 protected:
  // Makes this the kernel of the jobs that follow. GLSL is given without its #version.
  void Glsl(const std::string& source);
  void OpenCl(const std::string& source);

  // Writes a raw array whose elements are element(0), element(1), ...
  template <typename T, typename Function>
  std::vector<T> Array(const std::string& name, size_t count, Function element) {
    std::vector<T> array(count);
    for (size_t i = 0; i < count; ++i) array[i] = static_cast<T>(element(i));
    daemon_.folder().Write(name, {reinterpret_cast<const char*>(array.data()), count * sizeof(T)});
    return array;
  }

  // `job` is a job file without its `kernel` key. It is tuned with --exhaustive, so that every
  // legal candidate is checked.
  Finished TryTune(const std::string& job);
  // Throws unless it ends with a result.
  v1::Job Tune(const std::string& job);
  // Runs the command line in the folder of these files.
  Finished Wgtune(std::vector<std::string> words);

  Daemon daemon_;

 private:
  std::string kernel_;
};

// The labels of the candidates that gave the reference's output, and of those with another status.
std::vector<std::string> Right(const v1::Job& job);
std::vector<std::string> WithStatus(const v1::Job& job, v1::Candidate::Status status);

MATCHER_P(IsRightAtEachOf, count, "") {
  return Right(arg).size() == static_cast<size_t>(count) && arg.candidates_size() == count;
}

}  // namespace wgtune::e2e
