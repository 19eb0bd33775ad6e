#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include <string>
#include <vector>

#include "tests/e2e/harness/daemon.h"

namespace wgtune::e2e {

using Words = std::vector<std::string>;

// dst[i] = src[i] * gain, at a tunable size. Size 1 wastes time.
extern const char kScaleKernel[];
// Tunes that kernel, as scale.comp, over n = 32768 and two sizes: the slow baseline 1, and 64.
extern const char kScaleJob[];

// Runs the real wgtune against a real daemon on SteadyLavapipe, in a folder with scale.comp and
// scale.toml.
class CliTest : public testing::Test {
 protected:
  CliTest();

  ProcessOptions OptionsFor(const Daemon& daemon) const;
  Finished Wgtune(const Words& words) const { return WgtuneOn(daemon_, words); }
  Finished WgtuneOn(const Daemon& daemon, const Words& words) const;
  // The standard output of a command that must succeed.
  std::string Output(const Words& words) const;
  // Writes slow.toml, which runs until it is cancelled.
  void WriteEndlessJob() const;
  // Restarts the daemon on plain lavapipe.
  void UseTrueTimings();

  Daemon daemon_;
  TempFolder folder_;
};

Words WgtuneCommand(Words words);

// Throws unless each line is a whole message.
template <typename Message>
std::vector<Message> JsonLines(const std::string& text) {
  std::vector<Message> messages;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!google::protobuf::util::JsonStringToMessage(line, &messages.emplace_back()).ok()) {
      throw std::runtime_error("not the reply as JSON: " + line);
    }
  }
  return messages;
}

template <typename Message>
Message Json(const std::string& text) {
  const std::vector<Message> messages = JsonLines<Message>(text);
  if (messages.size() != 1) throw std::runtime_error("not one line: " + text);
  return messages[0];
}

// Matches a Finished with that exit status, and that text on standard error.
inline auto Exits(int status, const std::string& error = "") {
  return testing::AllOf(testing::Field("status", &Finished::status, status),
                        testing::Field("err", &Finished::err, testing::HasSubstr(error)));
}

void PrintTo(const Finished& finished, std::ostream* out);

// A NumPy file of floats.
std::string NpyOf(const std::vector<float>& values);

}  // namespace wgtune::e2e
