#include "tests/e2e/cli/cli_fixture.h"

#include "client/cli/job/npy.h"

namespace wgtune::e2e {

const char kScaleKernel[] = R"(#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Push { float gain; };
void main() {
  float value = src[gl_GlobalInvocationID.x];
  float waste = 0;
  for (int i = 0; gl_WorkGroupSize.x == 1 && i < 200; ++i) waste = fract(waste * value + 0.3);
  dst[gl_GlobalInvocationID.x] = waste > 2 ? 0 : value * gain;
}
)";

const char kScaleJob[] = R"(kernel = "scale.comp"
sizes = { n = 32768 }
global = ["n"]
baseline.local = 1
push = { gain = 2.0 }
space = { local_x = [1, 64] }
exhaustive = true

[args.src]
count = "n"

[args.dst]
count = "n"
)";

CliTest::CliTest() : daemon_({.environment = SteadyLavapipe()}) {
  folder_.Write("scale.comp", kScaleKernel);
  folder_.Write("scale.toml", kScaleJob);
}

ProcessOptions CliTest::OptionsFor(const Daemon& daemon) const {
  return {.environment = daemon.ClientEnvironment(), .folder = folder_.path()};
}

Finished CliTest::WgtuneOn(const Daemon& daemon, const Words& words) const {
  return RunProgram(WgtuneCommand(words), OptionsFor(daemon));
}

std::string CliTest::Output(const Words& words) const {
  const Finished finished = Wgtune(words);
  if (finished.status != 0) throw std::runtime_error(testing::PrintToString(finished));
  return finished.out;
}

void CliTest::WriteEndlessJob() const {
  folder_.Write("slow.comp", R"(#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint a = 0;
layout(constant_id = 2) const uint b = 0;
layout(binding = 0) writeonly buffer Dst { uint dst[]; };
void main() { dst[gl_GlobalInvocationID.x] = min(a + b, 0); }
)");
  std::string values = "0";
  for (int i = 1; i < 40; ++i) values += ", " + std::to_string(i);
  folder_.Write("slow.toml",
                "kernel = 'slow.comp'\nglobal = 32768\nexhaustive = true\n"
                "space = { a = [" +
                    values + "], b = [" + values + "] }\n");
}

void CliTest::UseTrueTimings() {
  daemon_.options().environment = {};
  daemon_.Restart();
}

Words WgtuneCommand(Words words) {
  words.insert(words.begin(), ProgramPath("wgtune"));
  return words;
}

void PrintTo(const Finished& finished, std::ostream* out) {
  *out << "exit status " << finished.status << "\n" << finished.out << finished.err;
}

std::string NpyOf(const std::vector<float>& values) {
  const std::string data(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  return cli::NpyHeader(v1::F32, {}, data.size()) + data;
}

}  // namespace wgtune::e2e
