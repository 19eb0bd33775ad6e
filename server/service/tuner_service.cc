#include "server/service/tuner_service.h"

#include <absl/strings/numbers.h>

#include "kernel/status/grpc_status.h"
#include "server/service/caller.h"
#include "server/service/dispatch_stream.h"
#include "server/service/explain_pin.h"
#include "server/service/job_result.h"
#include "server/service/pin_transfer.h"
#include "server/service/privacy.h"
#include "server/service/status_report.h"
#include "server/service/upload_parts.h"
#include "storage/pins.h"
#include "storage/traces.h"
#include "storage/uploads.h"
#include "wgtune/v1/tuner.grpc.pb.h"

namespace wgtune::service {
namespace {

using Context = grpc::ServerContext;

// A client drops trailers over 8 kB, in which a byte of the message may take three.
constexpr size_t kMaxErrorBytes = 2'500;

// All that a guest may call. Any other method, whenever it is added, is refused.
constexpr std::string_view kGuestMethods[] = {"LookUp", "GetPipeline", "WatchPins"};

grpc::Status Outcome(const absl::Status& status) {
  if (status.message().size() <= kMaxErrorBytes) return ToGrpc(status);
  size_t end = kMaxErrorBytes;
  while (end > 0 && (status.message()[end] & 0xC0) == 0x80) --end;
  return ToGrpc({status.code(), MessageOf(status).substr(0, end) + "..."});
}

template <typename Reply>
grpc::Status Outcome(absl::StatusOr<Reply> result, Reply* reply) {
  if (!result.ok()) return Outcome(result.status());
  *reply = *std::move(result);
  return grpc::Status::OK;
}

// Fills `items` with the page that `list` finds, and returns the token of the next.
template <typename List, typename Items>
absl::StatusOr<std::string> ListPage(storage::Store& store, List list,
                                     const v1::ListRequest& request, Items& items) {
  const uint32_t size = request.page_size() == 0 ? 100 : std::min(request.page_size(), 1000U);
  storage::Page page = {.name = request.name(), .size = size + 1};
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &page.before)) {
    return BadInput("page_token: give the next_page_token of the reply before");
  }
  ASSIGN_OR_RETURN(auto found, store.Read(list, page));
  for (size_t index = 0; index < found.size() && index < size; ++index) {
    items.Add(std::move(found[index]));
  }
  return found.size() > size ? std::to_string(items.rbegin()->id()) : "";
}

class TunerService final : public v1::Tuner::Service {
 public:
  TunerService(Parts& parts, Audience audience)
      : parts_(parts), store_(parts.store), for_guests_(audience == Audience::kGuests) {
    if (for_guests_) CloseToGuests();
  }

  grpc::Status Upload(Context* context, grpc::ServerReader<v1::UploadRequest>* reader,
                      v1::UploadReply* reply) override {
    return Outcome([&]() -> absl::Status {
      UploadWriter upload(store_, CallerOf(*context).uid);
      for (v1::UploadRequest part; reader->Read(&part);) {
        RETURN_IF_ERROR(UploadWriter::CheckSize(part.total_bytes()));
        RETURN_IF_ERROR(upload.Add(part.data()));
      }
      if (context->IsCancelled()) return absl::CancelledError();
      ASSIGN_OR_RETURN(*reply->mutable_sha256(), upload.Finish());
      parts_.janitor.Wake();
      return absl::OkStatus();
    }());
  }

  // The caller is about to use what it does not send, so that counts as just uploaded.
  grpc::Status FindMissing(Context* context, const v1::FindMissingRequest* request,
                           v1::FindMissingReply* reply) override {
    const Caller caller = CallerOf(*context);
    return Outcome(store_.Write([&](storage::Connection& db) {
      for (const std::string& sha256 : request->sha256()) {
        if (!MayRead(db, caller, sha256) || !storage::TouchUpload(db, sha256))
          reply->add_sha256(sha256);
      }
    }));
  }

  grpc::Status Forget(Context* context, const v1::ForgetRequest* request,
                      v1::ForgetReply*) override {
    return Outcome(store_.Write(ForgetInputs, CallerOf(*context), *request));
  }

  grpc::Status Download(Context* context, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::Chunk>* writer) override {
    const absl::Status own = store_.Read(CheckReadable, CallerOf(*context), request->sha256());
    if (!own.ok()) return Outcome(own);
    return Outcome(ForEachPart(store_, request->sha256(), [&](UploadPart part) {
      v1::Chunk chunk;
      chunk.set_data(std::move(part.data));
      return writer->Write(chunk) ? absl::OkStatus() : absl::CancelledError();
    }));
  }

  grpc::Status Inspect(Context* context, const v1::InspectRequest* request,
                       v1::Kernel* reply) override {
    const absl::Status own =
        store_.Read(CheckReadable, CallerOf(*context), request->module_sha256());
    if (!own.ok()) return Outcome(own);
    const auto kernel = parts_.kernels.Get(request->module_sha256(), request->entry());
    if (kernel.ok()) *reply = **kernel;
    return Outcome(kernel.status());
  }

  grpc::Status Submit(Context* context, const v1::SubmitRequest* request, v1::Job* reply) override {
    return Outcome([&]() -> absl::Status {
      const Caller caller = CallerOf(*context);
      RETURN_IF_ERROR(store_.Read(CheckOwnInputs, caller, request->spec()));
      ASSIGN_OR_RETURN(*reply,
                       parts_.admission.Admit(*request, storage::Origin::kUser, caller.uid));
      *reply->mutable_spec() = request->spec();
      parts_.stored_results.Count(reply->from_store());
      return reply->from_store() ? absl::OkStatus() : store_.Sync();
    }());
  }

  grpc::Status Watch(Context* context, const v1::JobRequest* request,
                     grpc::ServerWriter<v1::Job>* writer) override {
    return Outcome(parts_.job_watches.Serve(CallerOf(*context).uid, [&] {
      return parts_.queue.Watch(
          request->id(),
          [&](v1::Job job) { return Withhold(*context, job).ok() && writer->Write(job); },
          [&] { return context->IsCancelled(); });
    }));
  }

  grpc::Status GetJob(Context* context, const v1::JobRequest* request, v1::Job* reply) override {
    return Outcome([&]() -> absl::Status {
      ASSIGN_OR_RETURN(*reply, parts_.queue.Get(request->id()));
      return Withhold(*context, *reply);
    }());
  }

  grpc::Status GetTrace(Context*, const v1::JobRequest* request, v1::Trace* reply) override {
    return Outcome(store_.Read(storage::GetTrace, request->id()), reply);
  }

  grpc::Status ListJobs(Context* context, const v1::ListRequest* request,
                        v1::ListJobsReply* reply) override {
    auto token = ListPage(store_, storage::ListJobs, *request, *reply->mutable_jobs());
    for (v1::Job& job : *reply->mutable_jobs()) {
      parts_.queue.Refresh(job);
      if (const absl::Status status = Withhold(*context, job); !status.ok()) return Outcome(status);
    }
    return Outcome(std::move(token), reply->mutable_next_page_token());
  }

  grpc::Status Cancel(Context* context, const v1::JobRequest* request, v1::Job* reply) override {
    const absl::Status status = parts_.queue.Cancel(request->id());
    parts_.janitor.Wake();
    return status.ok() ? GetJob(context, request, reply) : Outcome(status);
  }

  grpc::Status LookUp(Context*, const v1::LookUpRequest* request, v1::LookUpReply* reply) override {
    return Outcome(parts_.look_ups.LookUp(AsAllowed(*request), *reply));
  }

  grpc::Status GetPipeline(Context*, const v1::GetPipelineRequest* request,
                           v1::GetPipelineReply* reply) override {
    absl::StatusOr<Answer> answer = parts_.finder.Find(AsAllowed(request->look_up()));
    if (!answer.ok()) return Outcome(answer.status());
    return Outcome(parts_.blobs.Complete(*request, *std::move(answer)), reply);
  }

  grpc::Status ListPins(Context*, const v1::ListRequest* request,
                        v1::ListPinsReply* reply) override {
    return Outcome(ListPage(store_, storage::ListPins, *request, *reply->mutable_pins()),
                   reply->mutable_next_page_token());
  }

  grpc::Status GetPin(Context*, const v1::PinRequest* request, v1::GetPinReply* reply) override {
    parts_.dispatch_log.Flush().IgnoreError();
    return Outcome(store_.Read(storage::GetPinHistory, request->id()), reply);
  }

  grpc::Status Unpin(Context*, const v1::PinRequest* request, v1::Pin* reply) override {
    return Outcome([&]() -> absl::Status {
      ASSIGN_OR_RETURN(*reply, store_.Read(storage::GetPin, request->id()));
      if (reply->state() == v1::Pin::UNCHECKED) {
        // Its check would pin it again. Cancelling that unpins it, unless the check has just
        // passed.
        RETURN_IF_ERROR(parts_.queue.Cancel(reply->job_id()));
        ASSIGN_OR_RETURN(*reply, store_.Read(storage::GetPin, request->id()));
        if (reply->state() == v1::Pin::UNPINNED) return absl::OkStatus();
      }
      ASSIGN_OR_RETURN(*reply, store_.Write(service::Unpin, request->id()));
      parts_.feed.Publish(reply->problem().module_sha256());
      parts_.janitor.Wake();
      return store_.Sync();
    }());
  }

  grpc::Status WatchPins(Context* context, const v1::WatchPinsRequest*,
                         grpc::ServerWriter<v1::PinChange>* writer) override {
    const absl::Status status = parts_.pin_watches.Serve(CallerOf(*context).uid, [&] {
      // A module's hash is a guest's proof of holding it, so they are told of none.
      parts_.feed.Follow(
          [&](const v1::PinChange& change) {
            return writer->Write(for_guests_ ? v1::PinChange() : change);
          },
          [&] { return context->IsCancelled(); });
      return absl::UnavailableError("the daemon is stopping");
    });
    // Streams that were cancelled on a connection that is still open may be what fills the limit.
    if (absl::IsResourceExhausted(status)) parts_.feed.Nudge();
    return Outcome(status);
  }

  grpc::Status Export(Context* context, const v1::ExportRequest* request,
                      grpc::ServerWriter<v1::ExportRecord>* writer) override {
    return Outcome(
        ExportPins(store_, CallerOf(*context), *request,
                   [&](const v1::ExportRecord& record) { return writer->Write(record); }));
  }

  grpc::Status Import(Context* context, grpc::ServerReader<v1::ExportRecord>* reader,
                      v1::ImportReply* reply) override {
    return Outcome(ImportPins(parts_, CallerOf(*context),
                              [&](v1::ExportRecord* record) { return reader->Read(record); }),
                   reply);
  }

  grpc::Status Dispatch(
      Context* context,
      grpc::ServerReaderWriter<v1::DispatchReply, v1::DispatchRequest>* stream) override {
    return Outcome(ServeDispatch(parts_, CallerOf(*context), *stream));
  }

  grpc::Status Wake(Context* context, const v1::WakeRequest* request, v1::WakeReply*) override {
    const auto worker = parts_.workers.Ready(request->device(), CallerOf(*context).uid);
    return Outcome(worker.ok() ? worker->process->Call(&WorkerStub::Wake, {}).status()
                               : worker.status());
  }

  grpc::Status Explain(Context* context, const v1::ExplainRequest* request,
                       v1::Explanation* reply) override {
    return Outcome(
        ExplainPin(parts_, CallerOf(*context), *request, [&] { return context->IsCancelled(); }),
        reply);
  }

  grpc::Status ListDevices(Context*, const v1::ListDevicesRequest*,
                           v1::ListDevicesReply* reply) override {
    const absl::StatusOr<ReadyWorker> worker = parts_.supervisor.Ready();
    if (worker.ok()) *reply = worker->devices->all;
    return Outcome(worker.status());
  }

  grpc::Status GetStatus(Context*, const v1::GetStatusRequest*, v1::DaemonStatus* reply) override {
    return Outcome(ReportStatus(parts_), reply);
  }

 private:
  void CloseToGuests() {
    const google::protobuf::ServiceDescriptor& service =
        *v1::Chunk::descriptor()->file()->FindServiceByName("Tuner");
    for (int index = 0; index < service.method_count(); ++index) {
      if (std::ranges::count(kGuestMethods, service.method(index)->name()) > 0) continue;
      // The service owns the handler, which replaces the one above.
      MarkMethodStreamed(
          index, new grpc::internal::ErrorMethodHandler<grpc::PERMISSION_DENIED>(fmt::format(
                     "this daemon lets you only look up pins; join the group `{}` and log in "
                     "again, or run a wgtuned of your own and name its --socket",
                     parts_.settings.group)));
    }
  }

  v1::LookUpRequest AsAllowed(v1::LookUpRequest request) const {
    if (for_guests_) request.clear_tune_on_miss();
    return request;
  }

  absl::Status Withhold(const Context& context, v1::Job& job) {
    const Caller caller = CallerOf(context);
    if (caller.sees_all()) return absl::OkStatus();
    return store_.Read([&](storage::Connection& db) { WithholdInputs(db, caller, job); });
  }

  Parts& parts_;
  storage::Store& store_;
  const bool for_guests_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTunerService(Parts& parts, Audience audience) {
  return std::make_unique<TunerService>(parts, audience);
}

}  // namespace wgtune::service
