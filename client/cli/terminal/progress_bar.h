#pragma once

#include <string>

#include "wgtune/v1/job.pb.h"

namespace wgtune::cli {

// One line of standard error that follows a job, and is gone with this object. It draws nothing
// unless that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(const v1::Job& job) const;

 private:
  bool on_terminal_;
};

}  // namespace wgtune::cli
