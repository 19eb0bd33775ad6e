#pragma once

#include <cstdint>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune {

inline uint32_t SizeOf(v1::Scalar type) {
  switch (type) {
    case v1::I8:
    case v1::U8:
      return 1;
    case v1::I16:
    case v1::U16:
    case v1::F16:
      return 2;
    case v1::I64:
    case v1::U64:
    case v1::F64:
    case v1::ADDRESS:
      return 8;
    default:
      return 4;
  }
}

inline bool IsFloat(v1::Scalar type) {
  return type == v1::F16 || type == v1::F32 || type == v1::F64;
}

inline bool IsSigned(v1::Scalar type) {
  return type == v1::I8 || type == v1::I16 || type == v1::I32 || type == v1::I64;
}

}  // namespace wgtune
