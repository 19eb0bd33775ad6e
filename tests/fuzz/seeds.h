#pragma once

#include <filesystem>

namespace wgtune::fuzz {

// Compiles the example, benchmark and fuzzing jobs of the checkout at `sources`, and makes of them
// a folder of inputs for each target. Needs glslc and clspv on the PATH. Throws on failure.
void WriteSeeds(const std::filesystem::path& sources, const std::filesystem::path& seeds);

}  // namespace wgtune::fuzz
