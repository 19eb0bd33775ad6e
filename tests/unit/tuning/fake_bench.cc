#include "tests/unit/tuning/fake_bench.h"

#include "kernel/launch/candidate.h"
#include "tests/text_message.h"

namespace wgtune::tuning {

plan::Plan FakePlan(const std::string& spec_text) {
  const auto kernel = Parse<v1::Kernel>(R"(
      module_sha256: "fake" entry: "main"
      geometry { declared: [1, 1, 1] size_ids: [0, 1, -1] }
      constants { id: 0 type: U32 default_bits: 1 } constants { id: 1 type: U32 default_bits: 1 }
      constants { id: 2 name: "a" type: U32 default_bits: 1 }
      constants { id: 3 name: "b" type: U32 default_bits: 1 }
      constants { id: 4 name: "c" type: U32 default_bits: 1 }
      constants { id: 5 name: "d" type: U32 default_bits: 1 }
      resources { names: "dst" kind: STORAGE_BUFFER descriptors: 1 access: OUT
                  block { element { type: F32 components: 1 count: 1 } array_stride: 4 } })");
  const auto limits = Parse<v1::Limits>(R"(
      max_local: [1024, 1024, 64] max_invocations: 1024 max_groups: [65535, 65535, 65535]
      max_push_bytes: 128 max_storage_buffer_bytes: 1000000000 subgroup_size: 32)");
  return plan::Plan::Make(Parse<v1::JobSpec>(spec_text), kernel, limits).value();
}

FakeBench::FakeBench(const plan::Plan& plan, std::function<double(const Run&)> time_us,
                     uint32_t seed)
    : time_us_(std::move(time_us)), random_(seed), compiling_{0} {
  regions_[0] = plan.VariantOf(plan.baseline())->launch().regions(0);
}

absl::StatusOr<worker::CompileReply> FakeBench::Compile(worker::CompileRequest request) {
  for (const worker::Variant& variant : request.add()) {
    regions_[variant.id()] = variant.launch().regions(0);
    ++compiles[ToDims(variant.launch().regions(0).local())];
    compiling_.push_back(variant.id());
  }
  for (const uint32_t id : request.drop()) regions_.erase(id);
  // A few at a time, as from a pool of threads.
  worker::CompileReply reply;
  while (!compiling_.empty() && reply.results_size() < 8) {
    reply.add_results()->set_id(compiling_.front());
    compiling_.erase(compiling_.begin());
  }
  return reply;
}

float FakeBench::Sample(uint32_t id, const google::protobuf::RepeatedField<uint32_t>& slice) {
  const v1::Region& region = regions_.at(id);
  Run run = {.local = ToDims(region.local()), .share = 1, .earlier = runs_[id]++};
  for (const v1::ConstantValue& constant : region.constants()) {
    run.constants[constant.id()] = constant.bits();
  }
  if (!slice.empty()) {
    run.share = static_cast<double>(Volume(ToDims(slice))) /
                static_cast<double>(Volume(ToDims(region.groups())));
  }
  const double time_us = time_us_(run) * std::lognormal_distribution<double>(0, noise)(random_);
  busy_us += time_us;
  return static_cast<float>(time_us);
}

absl::StatusOr<worker::ReferenceReply> FakeBench::MakeReference(uint32_t id) {
  worker::ReferenceReply reply;
  for (int run = 0; run < 2; ++run) reply.add_samples_us(Sample(id, {}));
  if (wrong(ToDims(regions_.at(id).local()))) reply.set_mismatch("made to differ");
  return reply;
}

absl::StatusOr<worker::MeasureReply> FakeBench::Measure(worker::MeasureRequest request) {
  worker::MeasureReply reply;
  for (const worker::Trial& trial : request.trials()) {
    const bool differs = trial.check() && wrong(ToDims(regions_.at(trial.id()).local()));
    reply.add_results()->set_mismatch(differs ? "made to differ" : "");
  }
  const double busy_before = busy_us;
  for (uint32_t round = 0; round < request.rounds(); ++round) {
    for (int i = 0; i < request.trials_size(); ++i) {
      reply.mutable_results(i)->add_samples_us(
          Sample(request.trials(i).id(), request.trials(i).slice()));
    }
  }
  reply.set_cost_us(busy_us - busy_before);
  return reply;
}

absl::StatusOr<worker::Blob> FakeBench::GetBlob(uint32_t id) {
  worker::Blob blob;
  blob.set_data(ToText(ToDims(regions_.at(id).local())));
  return blob;
}

absl::Status FakeBench::OnRound(const v1::Progress& /*progress*/,
                                const std::vector<v1::Candidate>& changed) {
  ++rounds;
  for (const v1::Candidate& candidate : changed) reported[LabelOf(candidate)] = candidate;
  return absl::OkStatus();
}

}  // namespace wgtune::tuning
