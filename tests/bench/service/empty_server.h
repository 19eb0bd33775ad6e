#pragma once

#include <filesystem>

namespace wgtune::bench {

// Answers every LookUp with nothing, for ever, on gRPC set up as the daemon has it: the cost of a
// call itself.
void ServeEmptyLookUps(const std::filesystem::path& socket);

}  // namespace wgtune::bench
