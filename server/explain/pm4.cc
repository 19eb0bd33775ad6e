#include "server/explain/pm4.h"

#include <absl/strings/str_join.h>

#include <cstring>
#include <set>

#include "kernel/launch/dims.h"

namespace wgtune::explain {
namespace {

constexpr uint32_t kSetShReg = 0x76;
constexpr uint32_t kDispatchDirect = 0x15;

// Byte addresses of registers.
constexpr uint32_t kShRegBase = 0xB000;
constexpr uint32_t kNumThreadX = 0xB81C;
constexpr uint32_t kUserData0 = 0xB900;

// Of the user-data registers, RADV keeps the first two for scratch memory. Push constants that do
// not all fit in the rest are read from memory, except for the first few.
constexpr uint32_t kUserDataCount = 16;
constexpr uint32_t kScratchUserData = 2;
constexpr uint32_t kInlineBesideAddress = 8;

using Word = v1::Pm4Packet::Word;

Word WordOf(uint32_t value, std::string name, std::string meaning) {
  Word word;
  word.set_value(value);
  word.set_name(std::move(name));
  word.set_meaning(std::move(meaning));
  return word;
}

v1::Pm4Packet Type3(uint32_t opcode, const char* purpose, const std::vector<Word>& payload) {
  const bool compute = opcode == kDispatchDirect;
  const uint32_t count = payload.size() - 1;
  v1::Pm4Packet packet;
  packet.set_opcode(compute ? "DISPATCH_DIRECT" : "SET_SH_REG");
  packet.set_purpose(purpose);
  *packet.add_words() = WordOf(3U << 30 | count << 16 | opcode << 8 | (compute ? 2U : 0U), "header",
                               fmt::format("type 3, count {}, opcode 0x{:02X}{}", count, opcode,
                                           compute ? ", compute" : ""));
  packet.mutable_words()->Add(payload.begin(), payload.end());
  return packet;
}

// Sets adjacent registers, from the one at `address` on.
v1::Pm4Packet SetRegisters(uint32_t address, const char* purpose, std::vector<Word> values) {
  values.insert(values.begin(), WordOf((address - kShRegBase) / 4, "offset",
                                       fmt::format("from register 0x{:X} on", address)));
  return Type3(kSetShReg, purpose, values);
}

v1::Pm4Packet SizePacket(const Dims& local) {
  std::vector<Word> words;
  words.reserve(local.size());
  for (size_t axis = 0; axis < local.size(); ++axis) {
    words.push_back(WordOf(local[axis], fmt::format("COMPUTE_NUM_THREAD_{}", "XYZ"[axis]),
                           fmt::format("NUM_THREAD_FULL = {}", local[axis])));
  }
  return SetRegisters(kNumThreadX, "workgroup size", words);
}

std::vector<Word> GroupCountWords(const Dims& groups) {
  std::vector<Word> words;
  words.reserve(groups.size());
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    words.push_back(WordOf(groups[axis], fmt::format("DIM_{}", "XYZ"[axis]),
                           fmt::format("groups in {} = {}", kAxisNames[axis], groups[axis])));
  }
  return words;
}

v1::Pm4Packet DispatchPacket(const Dims& groups, bool wave32) {
  std::vector<std::pair<int, const char*>> bits = {
      {0, "COMPUTE_SHADER_EN"}, {2, "FORCE_START_AT_000"}, {6, "ORDER_MODE"}};
  if (wave32) bits.emplace_back(15, "CS_W32_EN");
  uint32_t initiator = 0;
  std::vector<std::string> names;
  for (const auto& [bit, name] : bits) {
    initiator |= 1U << bit;
    names.emplace_back(name);
  }
  std::vector<Word> words = GroupCountWords(groups);
  words.push_back(WordOf(initiator, "DISPATCH_INITIATOR", absl::StrJoin(names, ", ")));
  return Type3(kDispatchDirect, "group counts", words);
}

// What the four bytes at `offset` of the push constants hold.
std::string PushMeaning(const v1::Kernel& kernel, uint32_t offset) {
  const v1::Field* holder = nullptr;
  for (const v1::Field& field : kernel.push()) {
    if (field.offset() == offset && !field.name().empty()) holder = &field;
  }
  return holder == nullptr ? fmt::format("push constant at byte {}", offset)
                           : fmt::format("push constant `{}`", holder->name());
}

// The packets that fill the user-data registers, in RADV's order.
std::vector<v1::Pm4Packet> ArgumentPackets(const v1::Kernel& kernel, const v1::Region& region,
                                           std::string push) {
  std::vector<v1::Pm4Packet> packets;
  uint32_t next = kScratchUserData;
  const auto load = [&](const char* purpose, std::vector<Word> words) {
    if (words.empty()) return;
    const uint32_t address = kUserData0 + 4 * next;
    for (Word& word : words) word.set_name(fmt::format("COMPUTE_USER_DATA_{}", next++));
    packets.push_back(SetRegisters(address, purpose, std::move(words)));
  };
  const auto address_of = [](const std::string& what) {
    return WordOf(0, "", fmt::format("stands for the address of {}", what));
  };
  const uint32_t end = kUserDataCount - (kernel.reads_group_count() ? 3 : 0);

  std::set<uint32_t> sets;
  for (const v1::Resource& resource : kernel.resources()) {
    if (resource.kind() != v1::Resource::ADDRESSED_BUFFER && resource.access() != v1::UNUSED) {
      sets.insert(resource.set());
    }
  }
  std::vector<Word> words;
  words.reserve(sets.size());
  for (const uint32_t set : sets) words.push_back(address_of(fmt::format("set {}", set)));
  if (next + sets.size() + (push.empty() ? 0 : 1) > end) words = {address_of("a table of sets")};
  load("descriptor sets", std::exchange(words, {}));

  for (const v1::Patch& patch : region.push()) {
    push.replace(patch.offset(), patch.data().size(), patch.data());
  }
  uint32_t inlined = push.size() / 4;
  const bool all_fit = next + inlined <= end;
  if (!all_fit) {
    load("push constants in memory", {address_of("a copy")});
    inlined = std::min(end - next, kInlineBesideAddress);
  }
  for (uint32_t offset = 0; offset < 4 * inlined; offset += 4) {
    uint32_t value = 0;
    std::memcpy(&value, &push[offset], sizeof(value));
    words.push_back(WordOf(value, "", PushMeaning(kernel, offset)));
  }
  load("push constants", std::move(words));
  // The address has the lower register, but is known only once the copy is made.
  if (!all_fit && inlined != 0) std::swap(packets.back(), packets[packets.size() - 2]);

  if (kernel.reads_group_count()) load("NumWorkgroups", GroupCountWords(ToDims(region.groups())));
  return packets;
}

}  // namespace

std::vector<v1::Pm4Packet> PacketsOf(const v1::Kernel& kernel, const v1::Launch& launch,
                                     const std::string& push, uint32_t wave_width) {
  std::vector<v1::Pm4Packet> packets;
  for (int index = 0; index < launch.regions_size(); ++index) {
    const auto add = [&](v1::Pm4Packet packet) {
      packet.set_region(index);
      packets.push_back(std::move(packet));
    };
    const v1::Region& region = launch.regions(index);
    add(SizePacket(ToDims(region.local())));
    for (v1::Pm4Packet& packet : ArgumentPackets(kernel, region, push)) add(std::move(packet));
    add(DispatchPacket(ToDims(region.groups()), wave_width == 32));
  }
  return packets;
}

}  // namespace wgtune::explain
