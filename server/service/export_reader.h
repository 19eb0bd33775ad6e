#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <vector>

#include "storage/store.h"
#include "wgtune/v1/tuner.pb.h"

namespace wgtune::service {

inline constexpr uint32_t kExportFormat = 1;

// Reads a whole export. Stores its uploads, and returns a serialized SubmitRequest for each pin,
// which is far smaller than the message. A damaged export is InvalidArgument.
absl::StatusOr<std::vector<std::string>> ReceiveExport(
    storage::Store& store, uint32_t uploader, absl::FunctionRef<bool(v1::ExportRecord*)> receive);

}  // namespace wgtune::service
