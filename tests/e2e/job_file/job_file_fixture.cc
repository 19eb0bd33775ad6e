#include "tests/e2e/job_file/job_file_fixture.h"

#include <google/protobuf/util/json_util.h>

#include "kernel/launch/candidate.h"

namespace wgtune::e2e {

void JobFileTest::Glsl(const std::string& source) {
  kernel_ = daemon_.folder().Write("kernel.comp", "#version 450\n" + source).filename();
}

void JobFileTest::OpenCl(const std::string& source) {
  kernel_ = daemon_.folder().Write("kernel.cl", source).filename();
}

Finished JobFileTest::Wgtune(std::vector<std::string> words) {
  words.insert(words.begin(), ProgramPath("wgtune"));
  return RunProgram(
      words, {.environment = daemon_.ClientEnvironment(), .folder = daemon_.folder().path()});
}

Finished JobFileTest::TryTune(const std::string& job) {
  daemon_.folder().Write("job.toml", fmt::format("kernel = '{}'\n{}", kernel_, job));
  return Wgtune({"tune", "job.toml", "--exhaustive", "--json"});
}

v1::Job JobFileTest::Tune(const std::string& job) {
  const Finished finished = TryTune(job);
  v1::Job result;
  // A busy machine may keep the timings from settling, which says nothing of the outputs.
  if (!google::protobuf::util::JsonStringToMessage(finished.out, &result).ok() ||
      (result.state() != v1::Job::DONE && result.state() != v1::Job::INCONCLUSIVE)) {
    throw std::runtime_error(finished.err + result.error());
  }
  return result;
}

std::vector<std::string> WithStatus(const v1::Job& job, v1::Candidate::Status status) {
  std::vector<std::string> labels;
  for (const v1::Candidate& candidate : job.candidates()) {
    if (candidate.status() == status) labels.push_back(LabelOf(candidate));
  }
  return labels;
}

std::vector<std::string> Right(const v1::Job& job) {
  std::vector<std::string> labels;
  for (const auto status : {v1::Candidate::BEST, v1::Candidate::TIED, v1::Candidate::MEASURED}) {
    const std::vector<std::string> more = WithStatus(job, status);
    labels.insert(labels.end(), more.begin(), more.end());
  }
  return labels;
}

}  // namespace wgtune::e2e
