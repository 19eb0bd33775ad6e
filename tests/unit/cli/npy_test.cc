#include "client/cli/job/npy.h"

#include <gmock/gmock.h>

#include "tests/e2e/harness/client.h"
#include "tests/e2e/harness/temp_folder.h"

namespace wgtune::cli {
namespace {

using e2e::Must;
using testing::HasSubstr;

std::string NpyFile(const std::string& descr, const std::string& shape, size_t data_bytes,
                    const std::string& fortran = "False", char version = 1) {
  const std::string text =
      "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  std::string file = std::string("\x93NUMPY") + version + '\0' + static_cast<char>(text.size());
  file.append(version == 1 ? 1 : 3, '\0');
  return file + text + std::string(data_bytes, '\1');
}

absl::StatusOr<ArrayExtent> ArrayIn(const std::string& content, const char* name = "a.npy") {
  return FindArray(e2e::TempFolder().Write(name, content));
}

std::string RefusalOf(const std::string& content) { return MessageOf(ArrayIn(content).status()); }

TEST(NpyTest, FindsTheDataInEveryVersion) {
  for (const char version : {1, 2, 3}) {
    const std::string file = NpyFile("'<f2'", "(2, 3)", 12, "False", version);
    const ArrayExtent array = Must(ArrayIn(file));
    EXPECT_EQ(array.offset, file.size() - 12);
    EXPECT_EQ(array.bytes, 12);
    EXPECT_EQ(array.type, v1::F16);
  }
}

TEST(NpyTest, ReadsWhatAKernelCanTake) {
  EXPECT_EQ(Must(ArrayIn(NpyFile("'|b1'", "(3,)", 3))).type, v1::U8);
  EXPECT_EQ(Must(ArrayIn(NpyFile("'<i8'", "()", 8))).type, v1::I64);
  EXPECT_EQ(Must(ArrayIn(NpyFile("'<c8'", "(2,)", 16))).type, v1::F32);
  EXPECT_EQ(Must(ArrayIn(NpyFile("'<u4'", "(1, 5)", 20, "True"))).type, v1::U32);
  const ArrayExtent records =
      Must(ArrayIn(NpyFile("[('pos', '<f4', (3,)), ('', '|V2'), ('id', '<u2')]", "(2,)", 32)));
  EXPECT_EQ(records.bytes, 32);
  EXPECT_EQ(records.type, v1::SCALAR_UNSPECIFIED);
}

TEST(NpyTest, TakesAnyOtherFileAsRawBytes) {
  const ArrayExtent array = Must(ArrayIn("abcdef", "a.bin"));
  EXPECT_EQ(array.offset, 0);
  EXPECT_EQ(array.bytes, 6);
  EXPECT_EQ(array.type, v1::SCALAR_UNSPECIFIED);
}

TEST(NpyTest, RefusesWhatAKernelWouldMisread) {
  EXPECT_THAT(RefusalOf(NpyFile("'>f4'", "(2,)", 8)), HasSubstr("big-endian"));
  EXPECT_THAT(RefusalOf(NpyFile("'<f4'", "(2, 2)", 16, "True")), HasSubstr("Fortran order"));
  EXPECT_THAT(RefusalOf(NpyFile("'|O'", "(2,)", 8)), HasSubstr("dtype '|O'"));
  EXPECT_THAT(RefusalOf(NpyFile("'<U2'", "(1,)", 8)), HasSubstr("dtype '<U2'"));
  EXPECT_THAT(RefusalOf(NpyFile("'<f4'", "(3,)", 8)), HasSubstr("takes 12 bytes, but it holds 8"));
  EXPECT_THAT(RefusalOf(NpyFile("'<f4'", "(1,)", 8)), HasSubstr("too long"));
  EXPECT_THAT(RefusalOf(NpyFile("'<f4'", "(0,)", 0)), HasSubstr("holds no data"));
  EXPECT_THAT(RefusalOf(NpyFile("'<f4'", "(4611686018427387906,)", 8)), HasSubstr("damaged"));
  EXPECT_THAT(RefusalOf("1.0, 2.0\n"), HasSubstr("not a NumPy array"));
}

TEST(NpyTest, RefusesEveryTruncation) {
  const std::string file = NpyFile("'<f4'", "(2,)", 8);
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_EQ(ArrayIn(file.substr(0, size)).status().code(), absl::StatusCode::kInvalidArgument)
        << size;
  }
}

TEST(NpyTest, WritesTheHeaderThatNumPyWrites) {
  const std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }";
  EXPECT_EQ(NpyHeader(v1::F32, {2, 3}, 24), std::string("\x93NUMPY\x01\x00\x76\x00", 10) + text +
                                                std::string(117 - text.size(), ' ') + "\n");
  EXPECT_THAT(NpyHeader(v1::I16, {}, 24),
              HasSubstr("'<i2', 'fortran_order': False, 'shape': (12,)"));
  EXPECT_THAT(NpyHeader(v1::SCALAR_UNSPECIFIED, {2}, 24),
              HasSubstr("'|u1', 'fortran_order': False, 'shape': (24,)"));
}

}  // namespace
}  // namespace wgtune::cli
