#pragma once

#include <optional>

#include "server/service/kernel_catalog.h"
#include "server/service/problem_match.h"
#include "server/service/retuner.h"
#include "server/service/supervisor.h"
#include "storage/store.h"

namespace wgtune::service {

struct Answer {
  v1::LookUpReply reply;
  // Null for a module that the daemon has never seen.
  KernelPtr kernel;
  // What the launch runs, unless that is the baseline.
  std::optional<v1::Candidate> choice;
};

// Decides how a problem is to be run. Thread-safe.
class PinFinder {
 public:
  PinFinder(storage::Store& store, Supervisor& supervisor, KernelCatalog& kernels, Retuner& retuner)
      : store_(store), supervisor_(supervisor), kernels_(kernels), retuner_(retuner) {}

  // Fails only for a request at fault or a broken store; whatever else is amiss gives the baseline
  // and a reason. It waits for the device to open only if the request's own has no pin.
  absl::StatusOr<Answer> Find(const v1::LookUpRequest& request);

 private:
  absl::Status AnswerMiss(const v1::LookUpRequest& request, const v1::Problem& problem,
                          const v1::DeviceKey& device, Match match, Answer& answer);

  storage::Store& store_;
  Supervisor& supervisor_;
  KernelCatalog& kernels_;
  Retuner& retuner_;
};

}  // namespace wgtune::service
