#include "server/spirv/shared_overrun.h"

#include <absl/container/flat_hash_set.h>

#include "kernel/launch/module_arithmetic.h"
#include "server/spirv/invocation.h"

namespace wgtune::spirv {
namespace {

// For each invocation. That is a few milliseconds, a part of what so much code takes to compile.
constexpr size_t kMaxOverrunWork = 100'000;
// After so many turns a loop is left, and what it has changed is unknown.
constexpr int kTurnsFollowed = 8;

// One way through the code.
struct Walk {
  struct Loop {
    size_t entered = 0;
    int turns = 0;
  };
  struct Call {
    const Instruction* instruction;
    uint32_t block;
  };

  Invocation invocation;
  // Null once it has ended.
  const Instruction* at = nullptr;
  uint32_t block = 0;
  uint32_t previous_block = 0;
  std::vector<Call> calls;
  // By merge block, those that it is in.
  absl::flat_hash_map<uint32_t, Loop> loops;
  absl::flat_hash_set<const Instruction*> forks;
};

class OverrunFinder {
 public:
  explicit OverrunFinder(const Module& module) : module_(module) {}

  std::optional<SharedOverrun> Find(Invocation invocation, uint32_t function) {
    Enter(waiting_.emplace_back(Walk{std::move(invocation)}), function, {});
    while (!waiting_.empty()) {
      Walk walk = std::move(waiting_.back());
      waiting_.pop_back();
      while (walk.at != nullptr && walk.at != std::to_address(module_.instructions().end())) {
        const Instruction& instruction = *walk.at++;
        work_ += instruction.words.size();
        if (work_ > kMaxOverrunWork) return std::nullopt;
        if (Steer(walk, instruction)) continue;
        if (auto overrun = walk.invocation.Execute(instruction)) return overrun;
      }
    }
    return std::nullopt;
  }

 private:
  // Returns whether the instruction is control flow.
  bool Steer(Walk& walk, const Instruction& instruction) {
    switch (instruction.op) {
      case spv::OpLabel:
        walk.previous_block = std::exchange(walk.block, instruction.id);
        walk.loops.erase(instruction.id);
        return true;
      case spv::OpPhi:
        walk.invocation.Set(instruction.id, Incoming(walk, instruction));
        return true;
      case spv::OpLoopMerge:
        CountTurn(walk, instruction[0]);
        return true;
      case spv::OpBranch:
        Jump(walk, instruction[0]);
        return true;
      case spv::OpBranchConditional:
        Branch(walk, instruction);
        return true;
      case spv::OpSwitch:
        Switch(walk, instruction);
        return true;
      case spv::OpFunctionCall:
        walk.calls.push_back({&instruction, walk.block});
        Enter(walk, instruction[0], instruction.From(1));
        return true;
      case spv::OpReturn:
      case spv::OpReturnValue:
        Return(walk, instruction);
        return true;
      case spv::OpUnreachable:
      case spv::OpFunctionEnd:
        walk.at = nullptr;
        return true;
      default:
        return false;
    }
  }

  static Invocation::Value Incoming(const Walk& walk, const Instruction& phi) {
    for (size_t i = 0; i < phi.operands.size(); i += 2) {
      if (phi[i + 1] == walk.previous_block) return walk.invocation.Get(phi[i]);
    }
    return {};
  }

  void Jump(Walk& walk, uint32_t label) const {
    walk.at = module_.Def(label).op == spv::OpLabel ? &module_.Def(label) : nullptr;
  }

  void CountTurn(Walk& walk, uint32_t merge) {
    Walk::Loop& loop =
        walk.loops.try_emplace(merge, Walk::Loop{walk.invocation.now()}).first->second;
    if (++loop.turns <= kTurnsFollowed) return;
    work_ += walk.invocation.size();
    walk.invocation.ForgetSince(loop.entered);
    Jump(walk, merge);
  }

  void Branch(Walk& walk, const Instruction& branch) {
    const Invocation::Value condition = walk.invocation.Get(branch[0]);
    if (!condition.bits.empty()) return Jump(walk, branch[condition.bits[0] != 0 ? 1 : 2]);
    // It may be the very guard of an access.
    if (condition.sources == Invocation::kLocalId) return Jump(walk, 0);
    // Blocks stand in order, so the later one leads out of a loop or past an `if`.
    const bool ascending = std::less()(&module_.Def(branch[1]), &module_.Def(branch[2]));
    const uint32_t later = branch[ascending ? 2 : 1];
    if (!walk.forks.insert(&branch).second) return Jump(walk, later);
    // Another walk has gone both ways from here.
    if (!forks_.insert(&branch).second) return Jump(walk, 0);
    work_ += walk.invocation.size();
    Jump(waiting_.emplace_back(walk), later);
    Jump(walk, branch[ascending ? 1 : 2]);
  }

  void Switch(Walk& walk, const Instruction& branch) const {
    const Invocation::Value selector = walk.invocation.Get(branch[0]);
    if (WidthOf(module_, module_.Def(branch[0]).type) != 32 ||
        (selector.bits.empty() && selector.sources == Invocation::kLocalId)) {
      return Jump(walk, 0);
    }
    for (size_t i = 2; !selector.bits.empty() && i < branch.operands.size(); i += 2) {
      if (branch[i] == selector.bits[0]) return Jump(walk, branch[i + 1]);
    }
    Jump(walk, branch[1]);
  }

  void Enter(Walk& walk, uint32_t function, std::span<const uint32_t> arguments) const {
    walk.at = nullptr;
    if (module_.Def(function).op != spv::OpFunction) return;
    size_t next = 0;
    for (walk.at = &module_.Def(function);
         walk.at->op != spv::OpLabel && walk.at->op != spv::OpFunctionEnd; ++walk.at) {
      if (walk.at->op != spv::OpFunctionParameter || next == arguments.size()) continue;
      walk.invocation.Set(walk.at->id, walk.invocation.Get(arguments[next++]));
    }
  }

  static void Return(Walk& walk, const Instruction& instruction) {
    walk.at = nullptr;
    if (walk.calls.empty()) return;
    const Walk::Call call = walk.calls.back();
    walk.calls.pop_back();
    walk.invocation.Set(call.instruction->id, walk.invocation.Get(instruction[0]));
    walk.at = call.instruction + 1;
    walk.block = call.block;
  }

  const Module& module_;
  std::vector<Walk> waiting_;
  absl::flat_hash_set<const Instruction*> forks_;
  size_t work_ = 0;
};

}  // namespace

std::optional<SharedOverrun> FindSharedOverrun(const Module& module, uint32_t function,
                                               const Constants& constants, const Dims& local,
                                               uint32_t subgroup) {
  const uint32_t last = Volume(local) - 1;
  // Often only the first lane of each subgroup stores, and the first invocation loads a halo.
  for (const uint32_t index : {last, last - last % subgroup, 0U}) {
    auto overrun =
        OverrunFinder(module).Find({module, constants, local, subgroup, index}, function);
    if (!overrun) continue;
    const std::string name = module.Name(overrun->variable);
    overrun->array = name.empty() ? fmt::format("%{}", overrun->variable) : "`" + name + "`";
    return overrun;
  }
  return std::nullopt;
}

}  // namespace wgtune::spirv
