#pragma once

#include <optional>
#include <string>

#include "storage/connection.h"
#include "wgtune/v1/kernel.pb.h"

// What reflection found. A kernel goes when its module or the rewritten form does. `entry` is the
// name that was asked for, and `build` names the program, since another may find something else.
namespace wgtune::storage {

// The module and its rewritten form must be uploads.
void PutKernel(Connection& db, const v1::Kernel& kernel, const std::string& entry,
               const std::string& build);

std::optional<v1::Kernel> FindKernel(Connection& db, const std::string& module_sha256,
                                     const std::string& entry, const std::string& build);

// Whether an upload has been reflected, or is the rewritten form of one that has.
bool IsModule(Connection& db, const std::string& sha256);

}  // namespace wgtune::storage
