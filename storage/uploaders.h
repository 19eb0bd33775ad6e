#pragma once

#include <cstdint>
#include <string>

#include "storage/connection.h"

// Who has shown that they have an upload's content, by sending it. Forgotten with the upload.
namespace wgtune::storage {

void AddUploader(Connection& db, const std::string& sha256, uint32_t uid);
bool IsUploader(Connection& db, const std::string& sha256, uint32_t uid);

// Has a job no longer need an upload, if the job has finished and is the user's.
void GiveUpUpload(Connection& db, uint32_t job_id, const std::string& sha256, uint32_t uid);
// Drops an upload that this user alone has sent and no job needs. Modules stay.
void DropOwnUpload(Connection& db, const std::string& sha256, uint32_t uid);

}  // namespace wgtune::storage
