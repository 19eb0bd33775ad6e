#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>
#include <string>

#include "kernel/launch/expression.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::plan {

// "f32", as a job file spells it.
std::string TypeName(v1::Scalar type);

// The bit pattern of a number in a type, zero-extended; an error if it does not fit.
absl::StatusOr<uint64_t> IntegerBits(int64_t value, v1::Scalar type);
absl::StatusOr<uint64_t> RealBits(double value, v1::Scalar type);

// The whole number that a bit pattern stands for; nullopt for a float that is none.
std::optional<int64_t> IntegerOf(uint64_t bits, v1::Scalar type);

// A literal such as "0.5", or an expression over `names`, which has no variables. It is meant for
// `type`, but not checked against its range.
absl::StatusOr<double> ParseReal(const std::string& text, v1::Scalar type, const Names& names);

// A value of a job that the kernel takes in a certain type. Errors start with its path.
class Number {
 public:
  // A value that uses no variable is checked here, any other at each evaluation.
  static absl::StatusOr<Number> Parse(std::string path, const std::string& text, v1::Scalar type,
                                      const Names& names);

  absl::StatusOr<uint64_t> Bits(std::span<const int64_t> values) const;
  bool IsFixed() const { return !expression_; }
  v1::Scalar type() const { return type_; }

 private:
  std::string path_;
  v1::Scalar type_ = v1::SCALAR_UNSPECIFIED;
  uint64_t bits_ = 0;
  std::optional<Expression> expression_;
};

// A count, a size or a range: an expression whose value must lie within bounds. Errors start with
// its path.
class Count {
 public:
  static absl::StatusOr<Count> Parse(std::string path, const std::string& text, const Names& names,
                                     int64_t lowest = 1, int64_t highest = UINT32_MAX);

  absl::StatusOr<int64_t> Value(std::span<const int64_t> values = {}) const;
  const Expression& expression() const { return expression_; }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  Expression expression_;
  int64_t lowest_ = 0;
  int64_t highest_ = 0;
};

// The value of a Count over `names`, which has no variables.
absl::StatusOr<int64_t> FixedCount(std::string path, const std::string& text, const Names& names,
                                   int64_t lowest = 1, int64_t highest = UINT32_MAX);

}  // namespace wgtune::plan
