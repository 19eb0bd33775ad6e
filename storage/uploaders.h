#pragma once

#include <cstdint>
#include <string>

#include "storage/connection.h"

// Who has shown that they have an upload's content, by sending it. Forgotten with the upload.
namespace wgtune::storage {

void AddUploader(Connection& db, const std::string& sha256, uint32_t uid);
bool IsUploader(Connection& db, const std::string& sha256, uint32_t uid);

}  // namespace wgtune::storage
