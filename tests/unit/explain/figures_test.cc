#include <gmock/gmock.h>

#include "server/explain/launch_figures.h"
#include "server/explain/pm4.h"
#include "tests/text_message.h"

namespace wgtune::explain {
namespace {

using testing::ElementsAre;

const char kEightGroups[] = "regions { local: [128, 1, 1] groups: [8, 1, 1] }";
// 1920x1080 at 16x16.
const char kBodyAndTail[] = R"(
    regions { local: [16, 16, 1] groups: [120, 67, 1] }
    regions { local: [16, 8, 1] groups: [120, 1, 1] push { offset: 4 data: "\x30\x04\0\0" } })";

std::vector<v1::Pm4Packet> Packets(const std::string& kernel, const std::string& launch,
                                   const std::string& push = "", uint32_t width = 64) {
  return PacketsOf(Parse<v1::Kernel>(kernel), Parse<v1::Launch>(launch), push, width);
}

std::vector<std::string> Hex(const std::vector<v1::Pm4Packet>& packets) {
  std::vector<std::string> lines;
  for (const v1::Pm4Packet& packet : packets) {
    std::string& line = lines.emplace_back();
    for (const auto& word : packet.words()) line += fmt::format("{:08X} ", word.value());
    line.pop_back();
  }
  return lines;
}

TEST(Pm4, SetsTheSizeAndDispatches) {
  EXPECT_THAT(Hex(Packets("", kEightGroups)),
              ElementsAre("C0037600 00000207 00000080 00000001 00000001",
                          "C0031502 00000008 00000001 00000001 00000045"));
  EXPECT_EQ(Hex(Packets("", kEightGroups, "", 32))[1],
            "C0031502 00000008 00000001 00000001 00008045");
}

TEST(Pm4, DecodesEachWord) {
  const auto packets = Packets("", kEightGroups, "", 32);
  EXPECT_EQ(packets[0].opcode(), "SET_SH_REG");
  EXPECT_EQ(packets[0].words(0).meaning(), "type 3, count 3, opcode 0x76");
  EXPECT_EQ(packets[0].words(1).meaning(), "from register 0xB81C on");
  EXPECT_EQ(packets[0].words(2).name(), "COMPUTE_NUM_THREAD_X");
  EXPECT_EQ(packets[0].words(2).meaning(), "NUM_THREAD_FULL = 128");
  EXPECT_EQ(packets[1].opcode(), "DISPATCH_DIRECT");
  EXPECT_EQ(packets[1].words(4).meaning(),
            "COMPUTE_SHADER_EN, FORCE_START_AT_000, ORDER_MODE, CS_W32_EN");
}

TEST(Pm4, LoadsSetsPushConstantsAndGroupCountsForEachRegion) {
  const auto packets = Packets(R"(
      resources { kind: STORAGE_BUFFER access: IN binding: 0 }
      resources { kind: STORAGE_BUFFER access: OUT binding: 1 }
      resources { kind: STORAGE_BUFFER access: UNUSED set: 1 }
      push { name: "scale" } reads_group_count: true)",
                               kBodyAndTail, std::string("\0\0\x20\x40\0\0\0\0", 8));
  EXPECT_THAT(Hex(packets),
              ElementsAre("C0037600 00000207 00000010 00000010 00000001",
                          "C0017600 00000242 00000000", "C0027600 00000243 40200000 00000000",
                          "C0037600 00000245 00000078 00000043 00000001",
                          "C0031502 00000078 00000043 00000001 00000045",
                          "C0037600 00000207 00000010 00000008 00000001",
                          "C0017600 00000242 00000000", "C0027600 00000243 40200000 00000430",
                          "C0037600 00000245 00000078 00000001 00000001",
                          "C0031502 00000078 00000001 00000001 00000045"));
  EXPECT_EQ(packets[2].words(2).name(), "COMPUTE_USER_DATA_3");
  EXPECT_EQ(packets[2].words(2).meaning(), "push constant `scale`");
  EXPECT_EQ(packets[5].region(), 1);
}

TEST(Pm4, PushConstantsPastSixteenRegistersStayInMemory) {
  const char* kernel = "resources { kind: STORAGE_BUFFER access: OUT }";
  const auto fitting = Packets(kernel, kEightGroups, std::string(52, '\1'));
  ASSERT_EQ(fitting.size(), 4);
  EXPECT_EQ(fitting[2].words().rbegin()->name(), "COMPUTE_USER_DATA_15");

  const auto spilled = Packets(kernel, kEightGroups, std::string(56, '\1'));
  ASSERT_EQ(spilled.size(), 5);
  EXPECT_THAT(Hex(spilled)[2], testing::StartsWith("C0087600 00000244 01010101"));
  EXPECT_EQ(Hex(spilled)[3], "C0017600 00000243 00000000");
}

TEST(LaunchFigures, CountsLanesThatNoGroupFills) {
  const v1::LaunchFigures figures = FiguresOf(
      Parse<v1::Launch>("regions { local: [48, 1, 1] groups: [10, 1, 1] }"), {{480, 1, 1}}, 32, 40);
  EXPECT_EQ(figures.waves_per_group(), 2);
  EXPECT_EQ(figures.empty_lanes(), 160);
  EXPECT_EQ(figures.surplus_invocations(), 0);
  EXPECT_DOUBLE_EQ(figures.idle_share(), 0.25);
  EXPECT_DOUBLE_EQ(figures.groups_per_unit(), 0.25);
}

TEST(LaunchFigures, CountsInvocationsPastAKnownRange) {
  const auto launch = Parse<v1::Launch>(kEightGroups);
  const v1::LaunchFigures figures = FiguresOf(launch, {{1000, 1, 1}}, 64, 0);
  EXPECT_EQ(figures.surplus_invocations(), 24);
  EXPECT_DOUBLE_EQ(figures.idle_share(), 24 / 1024.0);
  EXPECT_FALSE(figures.has_groups_per_unit());
  EXPECT_EQ(FiguresOf(launch, std::nullopt, 64, 0).idle_share(), 0);
}

TEST(LaunchFigures, SumsBodyAndTail) {
  const v1::LaunchFigures figures =
      FiguresOf(Parse<v1::Launch>(kBodyAndTail), {{1920, 1080, 1}}, 64, 0);
  EXPECT_EQ(figures.groups(), 120 * 68);
  EXPECT_EQ(figures.waves(), 120 * 67 * 4 + 120 * 2);
  EXPECT_EQ(figures.invocations(), 1920 * 1080);
  EXPECT_EQ(figures.idle_share(), 0);
}

}  // namespace
}  // namespace wgtune::explain
