#include "server/service/export_reader.h"

#include "kernel/launch/candidate.h"
#include "server/service/upload_parts.h"

namespace wgtune::service {
namespace {

constexpr size_t kMaxImportedPins = 100'000;

absl::Status DamagedExport(const std::string& cause) {
  return BadInput("the export is damaged ({}), so nothing was imported; export it again", cause);
}

absl::Status ReceiveUploadPart(const v1::ExportRecord::UploadPart& part,
                               std::optional<UploadWriter>& upload) {
  RETURN_IF_ERROR(upload->Add(part.data()));
  if (!part.last()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string sha256, upload->Finish());
  upload.reset();
  return sha256 == part.sha256() ? absl::OkStatus() : DamagedExport("a file fails its checksum");
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReceiveExport(
    storage::Store& store, uint32_t uploader, absl::FunctionRef<bool(v1::ExportRecord*)> receive) {
  v1::ExportRecord record;
  if (!receive(&record) || !record.has_header()) return DamagedExport("it has no header");
  if (record.header().format_version() != kExportFormat) {
    return BadInput(
        "the export has format {}, and this wgtune reads {}; use the same version on "
        "both machines",
        record.header().format_version(), kExportFormat);
  }
  const std::string device = record.header().device();
  std::vector<std::string> requests;
  std::optional<UploadWriter> upload;
  while (receive(&record)) {
    if (record.has_upload()) {
      if (!upload) upload.emplace(store, uploader);
      RETURN_IF_ERROR(ReceiveUploadPart(record.upload(), upload));
    } else if (record.has_pin() && !upload) {
      if (requests.size() == kMaxImportedPins) {
        return Error(absl::StatusCode::kResourceExhausted,
                     "an import may have at most {} pins; export them by name", kMaxImportedPins);
      }
      v1::SubmitRequest request;
      *request.mutable_spec() = record.pin().spec();
      *request.mutable_pin() = ChoiceOf<v1::Candidate>(record.pin().pin());
      request.set_device(device);
      requests.push_back(request.SerializeAsString());
    } else if (record.has_end() && !upload && record.end() == requests.size() &&
               !receive(&record)) {
      return requests;
    } else if (!record.has_left_out()) {
      return DamagedExport("a record is missing or out of place");
    }
  }
  return DamagedExport("it is cut short");
}

}  // namespace wgtune::service
