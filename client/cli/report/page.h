#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "wgtune/v1/tuner.pb.h"

namespace wgtune::cli {

// What the API tells of one pin.
struct PinDetails {
  v1::GetPinReply pin;
  v1::Job job;
  v1::Trace trace;
  absl::StatusOr<v1::Kernel> kernel;
  absl::StatusOr<v1::Explanation> explanation;
};

// Builds the HTML report: one file that holds its style, its script and its data. The data is JSON,
// which the script in page/ turns into text nodes, and a pin's is parsed only when it is opened.
class ReportPage {
 public:
  // Lists a pin.
  void AddPin(const v1::Pin& pin);
  // Gives a listed pin its charts.
  void AddDetails(PinDetails details);

  std::string Html() const;

 private:
  std::string rows_;
  std::string details_;
};

}  // namespace wgtune::cli
