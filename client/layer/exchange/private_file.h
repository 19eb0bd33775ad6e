#pragma once

#include <string>
#include <string_view>

namespace wgtune::layer {

// Writes a file that only its owner can read, and that appears whole or not at all. On failure,
// errno says why.
bool WritePrivateFile(const std::string& path, std::string_view bytes);

// Empty if it cannot be read.
std::string ReadPrivateFile(const std::string& path);

}  // namespace wgtune::layer
