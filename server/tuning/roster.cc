#include "server/tuning/roster.h"

#include "kernel/launch/candidate.h"
#include "kernel/status/errors.h"

namespace wgtune::tuning {

Roster::Roster(const plan::Plan& plan, Bench& bench, Observer& observer)
    : plan_(plan), bench_(bench), observer_(observer) {
  Enter(plan.baseline()).seeded = true;
  unsent_.Clear();
}

Entries Roster::At(Entry::Stage stage) {
  Entries found;
  for (Entry& entry : entries_) {
    if (entry.stage == stage) found.push_back(&entry);
  }
  return found;
}

Entry* Roster::Find(const v1::Candidate& choice) {
  const auto found = by_label_.find(LabelOf(choice));
  return found == by_label_.end() ? nullptr : found->second;
}

Entry& Roster::Append(v1::Candidate candidate) {
  Entry& entry = entries_.emplace_back();
  entry.id = entries_.size() - 1;
  entry.candidate = std::move(candidate);
  by_label_[LabelOf(entry.candidate)] = &entry;
  return entry;
}

Entry& Roster::Enter(const v1::Candidate& choice) {
  if (Entry* known = Find(choice)) return *known;
  Entry& entry = Append(ChoiceOf<v1::Candidate>(choice));
  absl::StatusOr<worker::Variant> variant = plan_.VariantOf(choice);
  if (!variant.ok()) {
    Settle(entry, v1::Candidate::ILLEGAL, MessageOf(variant.status()));
    return entry;
  }
  entry.stage = Entry::Stage::kCompiling;
  entry.launch = variant->launch();
  variant->set_id(entry.id);
  variant->set_label(LabelOf(entry.candidate));
  *unsent_.add_add() = *std::move(variant);
  *unsent_.add_choices() = entry.candidate;
  return entry;
}

Entry& Roster::Record(v1::Candidate result) {
  Entry& entry = Append(std::move(result));
  changed_.insert(entry.id);
  return entry;
}

void Roster::Settle(Entry& entry) {
  if (entry.stage != Entry::Stage::kSettled && !entry.seeded) unsent_.add_drop(entry.id);
  entry.stage = Entry::Stage::kSettled;
}

void Roster::Settle(Entry& entry, v1::Candidate::Status status, std::string reason) {
  entry.candidate.set_status(status);
  entry.candidate.set_reason(std::move(reason));
  changed_.insert(entry.id);
  Settle(entry);
}

absl::Status Roster::Sync(bool wait) {
  unsent_.set_wait(wait);
  ASSIGN_OR_RETURN(const worker::CompileReply reply, bench_.Compile(std::exchange(unsent_, {})));
  for (const worker::CompileReply::Result& result : reply.results()) {
    Entry& entry = entries_.at(result.id());
    entry.candidate.set_compile_ms(result.compile_ms());
    if (entry.stage != Entry::Stage::kCompiling) continue;
    if (result.error().empty()) {
      entry.stage = Entry::Stage::kCompiled;
    } else {
      Settle(entry, result.illegal() ? v1::Candidate::ILLEGAL : v1::Candidate::FAILED,
             result.error());
    }
  }
  return absl::OkStatus();
}

void Roster::AddSamples(Entry& entry, const google::protobuf::RepeatedField<float>& samples,
                        const std::string& mismatch) {
  entry.candidate.mutable_samples_us()->MergeFrom(samples);
  entry.candidate.set_time_us(Median(entry.samples()));
  changed_.insert(entry.id);
  if (!mismatch.empty()) {
    Settle(entry, v1::Candidate::WRONG, mismatch);
  } else if (entry.candidate.status() == v1::Candidate::PENDING) {
    entry.candidate.set_status(v1::Candidate::MEASURED);
    entry.stage = Entry::Stage::kContending;
  }
}

absl::Status Roster::MakeReference() {
  ASSIGN_OR_RETURN(const worker::ReferenceReply reply, bench_.MakeReference(baseline().id));
  AddSamples(baseline(), reply.samples_us(), reply.mismatch());
  return absl::OkStatus();
}

absl::StatusOr<worker::MeasureReply> Roster::Measure(worker::MeasureRequest request) {
  ASSIGN_OR_RETURN(worker::MeasureReply reply, bench_.Measure(std::move(request)));
  last_call_ = {.cost_us = reply.cost_us()};
  for (const worker::MeasureReply::Result& result : reply.results()) {
    for (const float sample : result.samples_us()) last_call_.timed_us += sample;
  }
  return reply;
}

absl::Status Roster::Time(const Entries& entries, uint32_t rounds, bool recheck) {
  worker::MeasureRequest request;
  request.set_rounds(rounds);
  for (const Entry* entry : entries) {
    worker::Trial& trial = *request.add_trials();
    trial.set_id(entry->id);
    trial.set_check(recheck || entry->candidate.status() == v1::Candidate::PENDING);
  }
  ASSIGN_OR_RETURN(const worker::MeasureReply reply, Measure(std::move(request)));
  for (int i = 0; i < reply.results_size(); ++i) {
    AddSamples(*entries[i], reply.results(i).samples_us(), reply.results(i).mismatch());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<float>> Roster::TimeSlices(
    const std::vector<std::pair<Entry*, Dims>>& slices) {
  worker::MeasureRequest request;
  request.set_rounds(1);
  for (const auto& [entry, groups] : slices) {
    worker::Trial& trial = *request.add_trials();
    trial.set_id(entry->id);
    Assign(groups, trial.mutable_slice());
  }
  ASSIGN_OR_RETURN(const worker::MeasureReply reply, Measure(std::move(request)));
  std::vector<float> times;
  for (const worker::MeasureReply::Result& result : reply.results()) {
    times.push_back(result.samples_us(0));
  }
  return times;
}

absl::Status Roster::Report(v1::Progress::Phase phase, uint32_t total, const Entry* leader) {
  if (changed_.empty()) return absl::OkStatus();
  v1::Progress progress;
  progress.set_phase(phase);
  progress.set_done(std::ranges::count_if(entries_, [](const Entry& entry) {
    return entry.candidate.status() != v1::Candidate::PENDING;
  }));
  progress.set_total(std::max<size_t>(total, entries_.size()));
  if (leader != nullptr) {
    *progress.mutable_leader() = leader->candidate;
    progress.mutable_leader()->clear_samples_us();
  }
  std::vector<v1::Candidate> changed;
  for (const uint32_t id : std::exchange(changed_, {})) changed.push_back(entries_[id].candidate);
  return observer_.OnRound(progress, changed);
}

}  // namespace wgtune::tuning
