#include "server/device/workspace.h"

#include "kernel/status/errors.h"

namespace wgtune::device {
namespace {

void Overwrite(std::string& block, size_t offset, std::string_view bytes) {
  if (offset + bytes.size() > block.size())
    throw std::out_of_range("a push constant is past its block");
  block.replace(offset, bytes.size(), bytes);
}

}  // namespace

absl::Status Workspace::CheckSupported(const Gpu& gpu, const worker::Workload& workload) {
  const std::vector<Usage> usages = UsagesOf(workload);
  for (int i = 0; i < workload.memories_size(); ++i) {
    RETURN_IF_ERROR(Memory::CheckSupported(gpu, workload.memories(i), usages[i]));
  }
  return absl::OkStatus();
}

Workspace::Workspace(Engine& engine, const Layout& layout, const worker::Workload& workload,
                     const Uploads& uploads)
    : layout_(layout), workload_(workload), push_(workload.push()) {
  const std::vector<Usage> usages = UsagesOf(workload);
  for (int i = 0; i < workload.memories_size(); ++i) {
    memories_.emplace_back(engine, workload.memories(i), usages[i], i + 1);
  }
  descriptors_.emplace(engine.gpu, layout, workload, memories_);

  Batch batch(engine.queue);
  for (Memory& memory : memories_) {
    const worker::Contents& contents = memory.spec().contents();
    memory.Fill(batch,
                contents.has_sha256() ? std::string_view(uploads.at(contents.sha256())) : "");
    memory.Publish(batch);
  }
  for (const worker::Pointer& pointer : workload.pointers()) {
    const vk::DeviceAddress address =
        engine.gpu.device().getBufferAddress({*memories_.at(pointer.target()).buffer()});
    const std::string_view bytes(reinterpret_cast<const char*>(&address), sizeof(address));
    if (pointer.has_holder()) {
      batch.Write(memories_.at(pointer.holder()).buffer(), pointer.offset(), bytes);
    } else {
      Overwrite(push_, pointer.offset(), bytes);
    }
  }
  batch.Flush();
}

void Workspace::Push(const v1::Patch& patch) { Overwrite(push_, patch.offset(), patch.data()); }

void Workspace::Update(Batch& batch, const Runnable& runnable) {
  for (const worker::Variant::Update& update : runnable.variant.updates()) {
    batch.Write(memories_.at(update.memory()).buffer(), update.patch().offset(),
                update.patch().data());
  }
}

void Workspace::BindRegion(Batch& batch, const Runnable& runnable, int region) const {
  batch.commands().bindPipeline(vk::PipelineBindPoint::eCompute, (*runnable.pipelines)[region]);
  if (region == 0) descriptors_->Bind(batch);
  if (push_.empty()) return;
  std::string push = push_;
  for (const v1::Patch& patch : runnable.variant.launch().regions(region).push()) {
    Overwrite(push, patch.offset(), patch.data());
  }
  batch.commands().pushConstants<char>(*layout_, vk::ShaderStageFlagBits::eCompute, 0, push);
}

void Workspace::Prime(Batch& batch, const Runnable& runnable) {
  for (int region = 0; region < runnable.variant.launch().regions_size(); ++region) {
    BindRegion(batch, runnable, region);
    batch.commands().dispatch(0, 0, 0);
    batch.Barrier();
  }
}

void Workspace::Launch(Batch& batch, const Runnable& runnable, std::optional<Dims> slice) {
  Update(batch, runnable);
  const v1::Launch& launch = runnable.variant.launch();
  batch.Time([&] { BindRegion(batch, runnable, 0); },
             [&] {
               for (int region = 0; region < (slice ? 1 : launch.regions_size()); ++region) {
                 if (region != 0) BindRegion(batch, runnable, region);
                 const Dims groups = slice.value_or(ToDims(launch.regions(region).groups()));
                 batch.commands().dispatch(groups[0], groups[1], groups[2]);
               }
             });
  batch.Barrier();
}

}  // namespace wgtune::device
