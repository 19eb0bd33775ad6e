#include "server/service/pin_transfer.h"

#include <absl/container/flat_hash_set.h>

#include "server/service/device_choice.h"
#include "server/service/export_reader.h"
#include "server/service/privacy.h"
#include "server/service/upload_parts.h"
#include "storage/pins.h"
#include "storage/uploads.h"

namespace wgtune::service {
namespace {

class Exporter {
 public:
  Exporter(storage::Store& store, const Caller& caller,
           absl::FunctionRef<bool(const v1::ExportRecord&)> send)
      : store_(store), caller_(caller), send_(send) {}

  absl::Status Send(const v1::ExportRecord& record) {
    return send_(record) ? absl::OkStatus() : absl::CancelledError();
  }

  // Each page is one transaction, so a slow client holds none open.
  absl::Status SendPins(const std::string& name) {
    for (storage::Page page = {.name = name};;) {
      ASSIGN_OR_RETURN(const std::vector<v1::ExportRecord> records, store_.Read(ReadPage, page));
      if (records.empty()) return absl::OkStatus();
      for (const v1::ExportRecord& record : records) {
        ASSIGN_OR_RETURN(const bool whole, store_.Read(HasUploads, record.pin().spec()));
        if (!whole) {
          v1::ExportRecord notice;
          notice.set_left_out(record.pin().pin().name());
          RETURN_IF_ERROR(Send(notice));
          continue;
        }
        RETURN_IF_ERROR(
            store_.Read(CheckPinInputs, caller_, record.pin().pin(), record.pin().spec()));
        for (const std::string& sha256 : UploadsOf(record.pin().spec())) {
          if (sent_uploads_.insert(sha256).second) RETURN_IF_ERROR(SendUpload(sha256));
        }
        RETURN_IF_ERROR(Send(record));
        ++sent_pins_;
      }
      page.before = records.back().pin().pin().id();
    }
  }

  uint32_t sent_pins() const { return sent_pins_; }

 private:
  static bool HasUploads(storage::Connection& db, const v1::JobSpec& spec) {
    return std::ranges::all_of(UploadsOf(spec), [&](const std::string& sha256) {
      return storage::UploadSize(db, sha256).ok();
    });
  }

  static absl::StatusOr<std::vector<v1::ExportRecord>> ReadPage(storage::Connection& db,
                                                                const storage::Page& page) {
    std::vector<v1::ExportRecord> records;
    for (v1::Pin& pin : storage::ListPins(db, page)) {
      ASSIGN_OR_RETURN(storage::JobRecord job, storage::GetJobRecord(db, pin.job_id()));
      v1::ExportRecord::PinWithJob& record = *records.emplace_back().mutable_pin();
      record.mutable_pin()->Swap(&pin);
      record.mutable_spec()->Swap(job.request.mutable_spec());
    }
    return records;
  }

  absl::Status SendUpload(const std::string& sha256) {
    return ForEachPart(store_, sha256, [&](UploadPart part) {
      v1::ExportRecord record;
      record.mutable_upload()->set_sha256(sha256);
      record.mutable_upload()->set_data(std::move(part.data));
      record.mutable_upload()->set_last(part.last);
      return Send(record);
    });
  }

  storage::Store& store_;
  const Caller caller_;
  absl::FunctionRef<bool(const v1::ExportRecord&)> send_;
  absl::flat_hash_set<std::string> sent_uploads_;
  uint32_t sent_pins_ = 0;
};

}  // namespace

absl::Status ExportPins(storage::Store& store, const Caller& caller,
                        const v1::ExportRequest& request,
                        absl::FunctionRef<bool(const v1::ExportRecord&)> send) {
  std::set<std::string> names(request.names().begin(), request.names().end());
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const auto found,
                     store.Read(storage::ListPins, storage::Page{.name = name, .size = 1}));
    if (found.empty() || name.empty()) {
      return Error(absl::StatusCode::kNotFound, "no pin is named `{}`", name);
    }
  }
  if (names.empty()) names.insert("");

  Exporter exporter(store, caller, send);
  v1::ExportRecord record;
  record.mutable_header()->set_format_version(kExportFormat);
  RETURN_IF_ERROR(exporter.Send(record));
  for (const std::string& name : names) RETURN_IF_ERROR(exporter.SendPins(name));
  record.set_end(exporter.sent_pins());
  return exporter.Send(record);
}

absl::StatusOr<v1::ImportReply> ImportPins(Parts& parts, const Caller& caller,
                                           absl::FunctionRef<bool(v1::ExportRecord*)> receive) {
  const absl::StatusOr<std::vector<std::string>> requests =
      ReceiveExport(parts.store, caller.uid, receive);
  if (!requests.ok()) parts.janitor.Wake();
  RETURN_IF_ERROR(requests.status());
  ASSIGN_OR_RETURN(const ReadyWorker worker, parts.supervisor.Ready());
  v1::ImportReply reply;
  for (const std::string& serialized : *requests) {
    v1::SubmitRequest request;
    request.ParseFromString(serialized);
    RETURN_IF_ERROR(ChooseDevice(worker.devices->all, request.device()).status());
    const absl::Status own = parts.store.Read(CheckOwnInputs, caller, request.spec());
    absl::StatusOr<v1::Job> job =
        !own.ok() ? own : parts.admission.Admit(request, storage::Origin::kImport, caller.uid);
    if (absl::IsInvalidArgument(job.status()) || absl::IsNotFound(job.status())) {
      job = parts.admission.Reject(request, storage::Origin::kImport, caller.uid, job.status());
    }
    RETURN_IF_ERROR(job.status());
    job->clear_spec();
    job->clear_candidates();
    *reply.add_jobs() = *std::move(job);
  }
  RETURN_IF_ERROR(parts.store.Sync());
  parts.feed.Publish("");
  return reply;
}

}  // namespace wgtune::service
