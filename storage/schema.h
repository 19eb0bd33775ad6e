#pragma once

#include <absl/status/status.h>

#include "storage/connection.h"

namespace wgtune::storage {

// Only reads. FailedPrecondition for another program's database or a newer version's; throws for a
// damaged one. A large one is not read through, so damage deep in it shows only when it is met.
absl::Status CheckSchema(Connection& db);

// Brings a database that passed CheckSchema up to the current version.
void Migrate(Connection& db);

}  // namespace wgtune::storage
