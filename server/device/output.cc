#include "server/device/output.h"

namespace wgtune::device {
namespace {

// For 16-, 32- and 64-bit floats: room for sums taken in another order, and little more.
constexpr std::array<double, 3> kDefaultRelative = {1e-2, 1e-4, 1e-9};
// A few units in the last place, for a kernel that only nudges its values: the usual tolerance
// would pass a candidate that left them as they were.
constexpr std::array<double, 3> kNudgedRelative = {2e-3, 5e-7, 1e-15};

// Rounding errors follow the size of the operands, so a result near zero needs an absolute
// allowance. A fixed one would pass anything in an output of small numbers.
constexpr double kAbsoluteShare = 0.1;

bool StartsFromPoison(const worker::Memory& spec) {
  // An expected output may count on the job's own fill for the parts that the kernel leaves.
  const bool fill_is_expected = !spec.expect_sha256().empty() &&
                                spec.contents().kind_case() != worker::Contents::KIND_NOT_SET;
  return spec.access() == v1::OUT && !fill_is_expected;
}

}  // namespace

Output::Output(const Engine& engine, Memory& memory, Start start)
    : engine_(engine), memory_(memory), comparison_(memory.Whole()) {
  const uint64_t bytes = uint64_t{memory.words()} * 4;
  if (start == Start::kAsFilled || !StartsFromPoison(memory.spec())) {
    initial_.emplace(engine.gpu, bytes, vk::BufferUsageFlags());
  }
  if (memory.spec().access() != v1::SCRATCH) {
    reference_.emplace(engine.gpu, bytes, vk::BufferUsageFlagBits::eStorageBuffer);
    against_reference_ = memory.OperandsWith(*reference_);
  }
}

void Output::CopyWords(Batch& batch, const Buffer& from, const Buffer& to) const {
  batch.commands().copyBuffer(*from, *to, vk::BufferCopy(0, 0, uint64_t{memory_.words()} * 4));
  batch.Barrier();
}

void Output::Initialize(Batch& batch, const Buffer& buffer) const {
  if (initial_) {
    CopyWords(batch, *initial_, buffer);
  } else {
    batch.commands().fillBuffer(*buffer, 0, uint64_t{memory_.words()} * 4, kPoison);
    batch.Barrier();
  }
}

void Output::KeepInitial(Batch& batch) {
  if (initial_) CopyWords(batch, memory_.buffer(), *initial_);
}

void Output::Reset(Batch& batch, bool checked) {
  if (!checked && memory_.spec().access() == v1::OUT) return;
  Initialize(batch, memory_.buffer());
  memory_.Publish(batch);
  // An unchecked run may have left marks, for which this one must not be blamed.
  if (checked) memory_.RestoreGuard(batch);
}

void Output::Adopt(Batch& batch, uint32_t slot) {
  memory_.CheckGuard(batch, slot);
  if (!compared()) return;
  memory_.Collect(batch);
  Initialize(batch, *reference_);
  WordKernels::Parameters survey = memory_.Whole();
  survey.slot = slot;
  engine_.kernels.Record(batch, WordKernels::kSurvey, *against_reference_, survey);
  CopyWords(batch, memory_.buffer(), *reference_);
}

void Output::SetTolerance(const v1::Tolerance& tolerance, const Findings& survey) {
  const auto& defaults = survey.nudged > survey.written / 2 ? kNudgedRelative : kDefaultRelative;
  comparison_.exact_subnormals = tolerance.has_abs() ? 0 : 1;
  for (size_t width = 0; width < defaults.size(); ++width) {
    const double relative = tolerance.has_rel() ? tolerance.rel() : defaults[width];
    comparison_.relative[width] = static_cast<float>(relative);
    comparison_.absolute[width] = static_cast<float>(
        tolerance.has_abs() ? tolerance.abs()
                            : kAbsoluteShare * relative * TypicalMagnitude(survey));
  }
}

void Output::ReplaceReference(Batch& batch, std::string_view expected) {
  batch.Write(*reference_, 0, expected);
  batch.Barrier();
}

void Output::Judge(Batch& batch, uint32_t slot) const {
  memory_.CheckGuard(batch, slot);
  if (!compared()) return;
  memory_.Collect(batch);
  WordKernels::Parameters comparison = comparison_;
  comparison.slot = slot;
  engine_.kernels.Record(batch, WordKernels::kCompare, *against_reference_, comparison);
}

}  // namespace wgtune::device
