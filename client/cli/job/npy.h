#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune::cli {

// Where in a file its little-endian elements are.
struct ArrayExtent {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  // Unspecified for a raw file and for records.
  v1::Scalar type = v1::SCALAR_UNSPECIFIED;
};

// Reads no more than the header of a NumPy file; a file that is not one is raw elements. Refuses
// what a kernel would misread: big-endian, Fortran order, objects, and a length that is off.
absl::StatusOr<ArrayExtent> FindArray(const std::filesystem::path& path);

// The start of a NumPy file of `bytes` bytes of data. With no type these are plain bytes, and with
// a shape that does not account for all of them the array is flat.
std::string NpyHeader(v1::Scalar type, std::vector<uint64_t> shape, uint64_t bytes);

}  // namespace wgtune::cli
