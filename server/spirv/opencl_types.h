#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/spirv/data_flow.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::spirv {

// An argument of an OpenCL kernel, as clspv's reflection gives it.
struct Argument {
  std::string name;
  // As in the source; empty unless clspv ran with -cl-kernel-arg-info.
  std::string type_name;
  // Where a value is in its block.
  uint32_t offset = 0;
  uint32_t size = 0;
};

// One of OpenCL C's own scalar and vector types, or what a pointer to one points to.
std::optional<v1::Field> FieldOfOpenClType(std::string type_name);

// When clspv puts arguments beside the range in the push constants, it declares them all as 32-bit
// words. This gives the wider or floating type that the code makes of a word, by its offset.
std::map<uint32_t, v1::Scalar> TypesOfPushWords(const EntryPoint& entry, const DataFlow& flow);

// The fields of an argument passed by value, in a block that the module declares as `declared`.
std::vector<v1::Field> FieldsOf(const Argument& argument,
                                const google::protobuf::RepeatedPtrField<v1::Field>& declared,
                                const std::map<uint32_t, v1::Scalar>& word_types);

}  // namespace wgtune::spirv
