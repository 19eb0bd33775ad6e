#include "client/cli/job/load_job.h"

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "kernel/digest/sha256.h"
#include "tests/e2e/harness/client.h"
#include "tests/e2e/harness/temp_folder.h"

namespace wgtune::cli {
namespace {

using e2e::Must;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class LoadJobTest : public testing::Test {
 protected:
  absl::StatusOr<LoadedJob> Load(const std::string& text) {
    return LoadOnlyJob(Must(ReadJobFile(folder_.Write("job.toml", text))));
  }

  absl::StatusOr<std::vector<Sizes>> SizesFor(const std::string& sizes) {
    return SizesOf(Must(ReadJobFile(folder_.Write("job.toml", "kernel = 'k.comp'\n" + sizes))));
  }

  e2e::TempFolder folder_;
};

TEST_F(LoadJobTest, CombinesSizesInTheOrderOfTheirDependence) {
  EXPECT_THAT(Must(SizesFor("sizes = { a = 'z * 2', z = [1, 5] }")),
              ElementsAre(Sizes{{"a", 2}, {"z", 1}}, Sizes{{"a", 10}, {"z", 5}}));
  EXPECT_THAT(MessageOf(SizesFor("sizes = { a = 'b', b = 'a' }").status()),
              HasSubstr("job.toml:2: sizes.a: "));
  const std::string many = "[" + absl::StrJoin(std::vector<int>(40, 1), ",") + "]";
  EXPECT_THAT(MessageOf(SizesFor("sizes = { a = " + many + ", b = " + many + " }").status()),
              HasSubstr("more than 1000 combinations"));
}

TEST_F(LoadJobTest, RefusesWhatIsPastALimitByName) {
  const auto refusal = [&](const std::string& text) {
    return MessageOf(ReadJobFile(folder_.Write("job.toml", text)).status());
  };
  EXPECT_THAT(refusal(std::string((4 << 20) + 1, '#')), HasSubstr("limit of 4 MiB"));
  EXPECT_THAT(refusal("\n" + absl::StrJoin(std::vector<int>(1'000'000, 0), ".") + " = 1"),
              HasSubstr("job.toml:2: a dotted key may have at most 1000 parts"));

  std::string sizes = "[sizes]\n";
  for (int i = 0; i < 256; ++i) sizes += "n" + std::to_string(i) + " = 1\n";
  EXPECT_TRUE(SizesFor(sizes).ok());
  EXPECT_THAT(MessageOf(SizesFor(sizes + "more = 1").status()),
              HasSubstr("job.toml:2: sizes: 257 names are over the limit of 256"));

  std::filesystem::resize_file(folder_.Write("k.spv", ""), (64 << 20) + 1);
  EXPECT_THAT(MessageOf(Load("kernel = 'k.spv'").status()), HasSubstr("limit of 64 MiB"));
  std::filesystem::resize_file(folder_.Write("in.bin", ""), (uint64_t{4} << 30) + 1);
  folder_.Write("k.spv", "");
  EXPECT_THAT(MessageOf(Load("kernel = 'k.spv'\nargs.src.fill.file = 'in.bin'").status()),
              HasSubstr("limit of 4 GiB"));
}

TEST_F(LoadJobTest, EvaluatesDefinesOverSizesAndLeavesOtherText) {
  const std::string source = "#version 450\nshared T x;\nvoid main() { x = T(N); }\n";
  folder_.Write("k.comp", source);
  const LoadedJob job =
      Must(Load("kernel = 'k.comp'\nsizes = { n = 6 }\ndefines = { N = 'n * 7', T = 'uint' }"));
  EXPECT_EQ(job.module, e2e::CompileGlsl(source, {"-DN=42", "-DT=uint"}));
  EXPECT_EQ(job.spec.module_sha256(), Sha256(job.module));
  EXPECT_EQ(job.spec.sizes().at("n"), 6);
  EXPECT_THAT(MessageOf(Load("kernel = 'k.comp'\nsizes.n = 6\ndefines.N = 'n / 0'").status()),
              HasSubstr("job.toml:3: defines.N: "));
}

TEST_F(LoadJobTest, SourcesSavedOnWindowsGiveTheSameModule) {
  const auto module_from = [&](const std::string& start, const std::string& end) {
    folder_.Write("mes noyaux/flou é.comp", start + "#version 450" + end +
                                                "#include \"../a.glsl\"" + end +
                                                "void main() { x = B; }  // é" + end);
    folder_.Write("a.glsl", start + " # include <b.glsl>" + end + "shared int x;" + end);
    folder_.Write("lib/b.glsl", start + "#define B \\" + end + "3" + end);
    return Must(Load("kernel = 'mes noyaux/flou é.comp'\ninclude = 'lib'")).module;
  };
  EXPECT_EQ(module_from("\xEF\xBB\xBF", "\r\n"), module_from("", "\n"));
}

TEST_F(LoadJobTest, ACompileErrorNamesTheUsersFile) {
  const std::string path = folder_.Write("k.comp", "\xEF\xBB\xBF#version 450\nvoid main() { y; }");
  EXPECT_THAT(MessageOf(Load("kernel = 'k.comp'").status()),
              AllOf(HasSubstr("job.toml:1: kernel: glslc cannot compile"),
                    HasSubstr("\n" + path + ":2: error: 'y' : undeclared identifier")));
}

TEST_F(LoadJobTest, CompilesEachLanguage) {
  folder_.Write("k.hlsl", "[numthreads(8, 1, 1)] void Blur() {}");
  folder_.Write("k.glsl",
                "#version 450\n#extension GL_KHR_shader_subgroup_basic : require\n"
                "void main() { subgroupBarrier(); }");
  folder_.Write("k.spvasm", "OpCapability Shader\nOpMemoryModel Logical GLSL450\n");
  folder_.Write("k.cl", "kernel void Blur(global int* a) { a[0] = N; }");
  for (const char* job : {"kernel = 'k.hlsl'\nentry = 'Blur'", "kernel = 'k.glsl'",
                          "kernel = 'k.spvasm'", "kernel = 'k.cl'\ndefines.N = 1"}) {
    EXPECT_THAT(Must(Load(job)).module, testing::StartsWith("\x03\x02\x23\x07")) << job;
  }
}

TEST_F(LoadJobTest, NamesAMissingHlslEntryPoint) {
  folder_.Write("k.hlsl", "[numthreads(8, 1, 1)] void Blur() {}");
  EXPECT_THAT(MessageOf(Load("kernel = 'k.hlsl'").status()), HasSubstr("no function `main`"));
}

TEST_F(LoadJobTest, RefusesDefinesThatWouldDoNothing) {
  folder_.Write("k.spv", "spirv");
  EXPECT_THAT(MessageOf(Load("kernel = 'k.spv'\ndefines.N = 1").status()),
              HasSubstr("already compiled"));
}

TEST_F(LoadJobTest, HashesArraysWithoutTheirHeaders) {
  folder_.Write("k.spv", "spirv");
  const std::string data((3 << 20) + 4, 'x');
  folder_.Write("in.npy", NpyHeader(v1::F32, {}, data.size()) + data);
  folder_.Write("out.bin", "abcd");
  const LoadedJob job =
      Must(Load("kernel = 'k.spv'\nargs.a = { fill.file = 'in.npy', expect = 'out.bin' }"));
  const v1::Arg& arg = job.spec.args().at("a");
  EXPECT_EQ(arg.fill().data().sha256(), Sha256(data));
  EXPECT_EQ(arg.fill().data().bytes(), data.size());
  EXPECT_EQ(arg.fill().data().type(), v1::F32);
  EXPECT_EQ(arg.expect().sha256(), Sha256("abcd"));
  EXPECT_EQ(job.inputs.at(Sha256(data)).path, folder_ / "in.npy");
  EXPECT_THAT(MessageOf(Load("kernel = 'k.spv'\n\nargs.a.expect = 'gone.npy'").status()),
              AllOf(HasSubstr("job.toml:3: args.a.expect: "), HasSubstr("No such file")));
}

}  // namespace
}  // namespace wgtune::cli
