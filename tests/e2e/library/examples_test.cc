// The installed package, and the examples that are built on it outside the tree.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/e2e/harness/daemon.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;

class Installed : public testing::Test {
 protected:
  Installed() { Output({WGTUNE_CMAKE, "--install", WGTUNE_BUILD, "--prefix", prefix_}); }

  // What a command that must succeed prints.
  std::string Output(const std::vector<std::string>& command, const Environment& environment = {}) {
    const Finished finished = RunProgram(command, {environment, folder_.path()});
    if (finished.status != 0) {
      throw std::runtime_error(command[0] + " failed:\n" + finished.out + finished.err);
    }
    EXPECT_THAT(ValidationMessages(finished.out), testing::IsEmpty());
    return finished.out;
  }

  static std::vector<std::string> WordsOf(const std::string& text) {
    std::istringstream words(text);
    return {std::istream_iterator<std::string>(words), {}};
  }

  TempFolder folder_;
  const std::filesystem::path prefix_ = folder_ / "prefix";
  const std::filesystem::path libraries_ = prefix_ / WGTUNE_LIBDIR;
};

TEST_F(Installed, TheLibraryExportsItsCApiAlone) {
  EXPECT_THAT(WordsOf(Output({"nm", "-Dj", "--defined-only", libraries_ / "libwgtune.so"})),
              testing::AllOf(testing::Contains("WgtuneAcquireLaunch"),
                             testing::Each(testing::StartsWith("Wgtune"))));
}

TEST_F(Installed, ACProgramBuildsWithPkgConfig) {
  folder_.Write("main.c", R"(#include <stdio.h>
#include <wgtune/wgtune.h>
int main(void) {
  WgtuneContextInfo info = {0};
  WgtuneContext* context;
  return WgtuneCreateContext(&info, &context) == WGTUNE_OK || puts(WgtuneLastError()) < 0;
}
)");
  std::vector<std::string> command =
      WordsOf(WGTUNE_CC " -std=c99 -pedantic -Werror main.c -o main " +
              Output({"pkg-config", "--cflags", "--libs", "wgtune"},
                     {{"PKG_CONFIG_PATH", libraries_ / "pkgconfig"}}));
  Output(command);
  EXPECT_THAT(Output({folder_ / "main"}, {{"LD_LIBRARY_PATH", libraries_}}),
              HasSubstr("needs an instance"));
}

TEST_F(Installed, TheCppExampleRunsTheBaselineAndThenThePin) {
  std::filesystem::copy(SourcePath("examples/cpp"), folder_ / "source");
  Output({WGTUNE_CMAKE, "-G", "Ninja", "-S", "source", "-B", "build",
          "-DCMAKE_PREFIX_PATH=" + prefix_.string()},
         {{"CXX", WGTUNE_CXX}});
  Output({WGTUNE_CMAKE, "--build", "build"});
  const std::vector<std::string> example = {folder_ / "build/brighten", "build/brighten.spv"};
  const std::string right = "230400 of 230400 pixels are right";

  EXPECT_THAT(Output({prefix_ / "bin/wgtuned", "--help"}), HasSubstr("--socket"));
  EXPECT_THAT(Output(example, With(HomeIn(folder_.path()), ValidatedLavapipe())),
              testing::AllOf(HasSubstr("baseline 8x8"), HasSubstr(right)));

  const Daemon daemon;
  ASSERT_TRUE(Eventually([&] {
    RunProgram({prefix_ / "bin/wgtune", "tune", folder_ / "build/brighten.toml"},
               {daemon.ClientEnvironment()});
    return !daemon.Pins().empty();
  }));
  const v1::Pin pin = daemon.Pins().front();
  // The example waits only 40 ms for the daemon, which a loaded machine can miss.
  EXPECT_TRUE(Eventually([&] {
    const std::string output = Output(example, daemon.ClientEnvironment());
    EXPECT_THAT(output, HasSubstr(right));
    return output.find(fmt::format("pin {}x{} ", pin.local(0), pin.local(1))) != std::string::npos;
  }));
}

TEST_F(Installed, ThePythonExampleTunesAndDispatches) {
  std::vector<std::string> protoc = {
      WGTUNE_PROTOC, "-Iprefix/include", "--python_out=.", "--grpc_out=.",
      std::string("--plugin=protoc-gen-grpc=") + WGTUNE_PYTHON_PLUGIN};
  for (const auto& file : std::filesystem::directory_iterator(prefix_ / "include/wgtune/v1")) {
    protoc.push_back(std::filesystem::relative(file, folder_.path()));
  }
  Output(protoc);
  folder_.Write("saxpy.spv", CompileGlsl(ReadFile(SourcePath("examples/python/saxpy.comp"))));

  const Daemon daemon;
  std::string output;
  ASSERT_TRUE(Eventually([&] {
    output = Output(
        {WGTUNE_PYTHON, SourcePath("examples/python/saxpy.py"), daemon.socket(), "saxpy.spv"},
        {{"PYTHONPATH", folder_.path()}});
    return !daemon.Pins().empty();
  }));
  EXPECT_THAT(output, HasSubstr("running the pin"));
  EXPECT_THAT(output, HasSubstr("524288 of 524288 items are right"));
}

}  // namespace
}  // namespace wgtune::e2e
