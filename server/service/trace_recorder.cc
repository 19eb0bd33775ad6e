#include "server/service/trace_recorder.h"

#include "kernel/launch/candidate.h"
#include "kernel/status/errors.h"
#include "server/tuning/statistics.h"

namespace wgtune::service {
namespace {

using TraceRound = v1::Trace::Round;
using Milliseconds = std::chrono::duration<double, std::milli>;

// The baseline is variant 0, and the first to be named in the trace.
constexpr uint32_t kBaselineIndex = 0;

void AddTime(const google::protobuf::RepeatedField<float>& samples, TraceRound& round) {
  round.add_times_us(tuning::Median({samples.data(), size_t(samples.size())}));
}

}  // namespace

TraceRecorder::TraceRecorder(tuning::Bench& bench, tuning::Observer& observer,
                             const v1::Candidate& baseline, double elapsed_ms, v1::Trace& trace)
    : bench_(bench),
      observer_(observer),
      submitted_(Clock::now() - duration_cast<Clock::duration>(Milliseconds(elapsed_ms))),
      trace_(trace) {
  trace_.Clear();
  IndexOf(variant_labels_[kBaselineIndex] = LabelOf(baseline));
}

double TraceRecorder::MillisecondsAt(Clock::time_point time) const {
  return Milliseconds(time - submitted_).count();
}

uint32_t TraceRecorder::IndexOf(const std::string& label) {
  const auto [place, fresh] = indices_.try_emplace(label, indices_.size());
  if (fresh) trace_.add_candidates(label);
  return place->second;
}

TraceRound& TraceRecorder::AddRound(TraceRound::Kind kind, Clock::time_point start) {
  TraceRound& round = *trace_.add_rounds();
  round.set_kind(kind);
  round.set_start_ms(MillisecondsAt(start));
  round.set_duration_ms(Milliseconds(Clock::now() - start).count());
  return round;
}

absl::StatusOr<worker::CompileReply> TraceRecorder::Compile(worker::CompileRequest request) {
  for (const worker::Variant& variant : request.add()) {
    variant_labels_[variant.id()] = variant.label();
  }
  ASSIGN_OR_RETURN(worker::CompileReply reply, bench_.Compile(std::move(request)));
  for (const worker::CompileReply::Result& result : reply.results()) {
    if (trace_.compiles_size() == kMaxCompiles) {
      trace_.set_omitted(trace_.omitted() + 1);
      continue;
    }
    v1::Trace::Compile& compile = *trace_.add_compiles();
    compile.set_candidate(IndexOf(variant_labels_[result.id()]));
    compile.set_start_ms(
        MillisecondsAt(Clock::time_point(std::chrono::nanoseconds(result.start_ns()))));
    compile.set_duration_ms(result.compile_ms());
    compile.set_thread(result.thread());
  }
  return reply;
}

absl::StatusOr<worker::ReferenceReply> TraceRecorder::MakeReference(uint32_t id) {
  const Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(worker::ReferenceReply reply, bench_.MakeReference(id));
  TraceRound& round = AddRound(TraceRound::REFERENCE, start);
  round.add_candidates(IndexOf(variant_labels_[id]));
  round.set_samples(reply.samples_us_size());
  AddTime(reply.samples_us(), round);
  if (reply.mismatch().empty()) {
    round.set_leader(round.candidates(0));
    round.set_leader_us(round.times_us(0));
  }
  unreported_ = trace_.rounds_size();
  return reply;
}

absl::StatusOr<worker::MeasureReply> TraceRecorder::Measure(worker::MeasureRequest request) {
  const Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(worker::MeasureReply reply, bench_.Measure(request));
  const bool sliced = std::ranges::any_of(
      request.trials(), [](const worker::Trial& trial) { return !trial.slice().empty(); });
  TraceRound& round = AddRound(sliced ? TraceRound::SCREEN : TraceRound::HEAT, start);
  round.set_samples(request.rounds());
  for (int i = 0; i < reply.results_size(); ++i) {
    round.add_candidates(IndexOf(variant_labels_[request.trials(i).id()]));
    if (!sliced) AddTime(reply.results(i).samples_us(), round);
  }
  runs_ += round.candidates_size();
  return reply;
}

absl::Status TraceRecorder::OnRound(const v1::Progress& progress,
                                    const std::vector<v1::Candidate>& changed) {
  auto& rounds = *trace_.mutable_rounds();
  const int fresh = rounds.size() - unreported_;
  if (progress.phase() == v1::Progress::RACING) {
    for (int i = unreported_; i < rounds.size(); ++i) {
      // The last heat of a search that ran out of budget is reported here too, but only a race
      // has the baseline.
      if (rounds[i].kind() == TraceRound::HEAT &&
          std::ranges::count(rounds[i].candidates(), kBaselineIndex) != 0) {
        rounds[i].set_kind(TraceRound::RACE);
      }
    }
  } else if (runs_ > kMaxRuns) {
    rounds.DeleteSubrange(unreported_, fresh);
    trace_.set_omitted(trace_.omitted() + fresh);
  } else if (fresh > 0 && progress.has_leader()) {
    rounds.rbegin()->set_leader(IndexOf(LabelOf(progress.leader())));
    rounds.rbegin()->set_leader_us(progress.leader().time_us());
  }
  unreported_ = rounds.size();
  return observer_.OnRound(progress, changed);
}

}  // namespace wgtune::service
