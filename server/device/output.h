#pragma once

#include <optional>

#include "server/device/memory.h"

namespace wgtune::device {

// A memory that the kernel writes, with what it takes to start each run alike and to judge the
// result. Methods that record end with a barrier.
class Output {
 public:
  // What a checked run finds in memory that the kernel only stores to.
  enum class Start { kPoisoned, kAsFilled };

  // Takes the memory's present contents as those that a run starts from. `engine` and `memory`
  // must outlive it.
  Output(const Engine& engine, Memory& memory, Start start);

  const Memory& memory() const { return memory_; }
  // False for scratch memory, which is only restored and guarded.
  bool compared() const { return reference_.has_value(); }

  // Call once, before the first run.
  void KeepInitial(Batch& batch);
  // Before a run. What the kernel only stores to is poisoned only if the run will be `checked`.
  void Reset(Batch& batch, bool checked);

  // After the baseline's first run: counts what it wrote into `slot`, and makes it the reference.
  void Adopt(Batch& batch, uint32_t slot);
  // Scales the default tolerance to what Adopt found.
  void SetTolerance(const v1::Tolerance& tolerance, const Findings& survey);
  void ReplaceReference(Batch& batch, std::string_view expected);

  // After a run: compares with the reference and checks the guard band, into `slot`.
  void Judge(Batch& batch, uint32_t slot) const;

 private:
  void CopyWords(Batch& batch, const Buffer& from, const Buffer& to) const;
  // Gives `buffer` the contents that a checked run starts from.
  void Initialize(Batch& batch, const Buffer& buffer) const;

  const Engine& engine_;
  Memory& memory_;
  // Unset where a run starts from poison.
  std::optional<Buffer> initial_;
  std::optional<Buffer> reference_;
  std::optional<WordKernels::Operands> against_reference_;
  WordKernels::Parameters comparison_;
};

}  // namespace wgtune::device
