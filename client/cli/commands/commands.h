#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

#include "client/cli/job/job_flags.h"

namespace wgtune::cli {

class Session;

// The command line, parsed. Each command reads the part that command_line.cc gives it.
struct Arguments {
  std::string socket;
  bool json = false;

  // Job files or kernels.
  std::vector<std::string> files;
  // A file, a name or an id.
  std::string subject;
  // The names of pins to export, or the parts of a candidate to pin.
  std::vector<std::string> words;
  JobFlags job;
  std::string device;
  bool force = false;
  bool detach = false;
  std::string save_module;
  // Each is NAME=FILE.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  // The workgroup size to explain.
  std::string local;

  // The program to record or run, and its arguments.
  std::vector<std::string> program;
  // The folder for its jobs.
  std::string keep;
  uint32_t max_capture_mib = 1024;

  bool all = false;
  uint32_t limit = 0;
  std::string page_token;
  std::string format = "json";

  // Empty for text.
  std::string show_format;
  std::string report_file;
  bool no_explain = false;
};

// An error ends the command. One that carries on after an error gives it to Session::Fail.
using Command = absl::Status(Session& session, const Arguments& arguments);

// tune.cc
Command Tune, PinCandidate;
// jobs.cc
Command ListJobs, WatchJob, CancelJobs;
// reports.cc
Command ShowJob, WriteReport;
// pins.cc
Command ListPins, ShowHistory, Unpin;
// explain.cc
Command ExplainPins;
// sharing.cc
Command ExportPins, ImportPins;
// kernels.cc
Command InspectKernel, InitJobFile;
// run.cc
Command RunKernel;
// record.cc
Command RecordProgram;
// exec.cc
Command ExecProgram;
// host.cc
Command ListDevices, ShowStatus;

}  // namespace wgtune::cli
