#pragma once

#include <cstdint>
#include <vector>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune::device {

// The v1::Scalar of each byte of a buffer, four to a word: a header, then a part that repeats.
class ScalarMap {
 public:
  explicit ScalarMap(const v1::BlockLayout& layout);

  // The header and one period.
  const std::vector<uint32_t>& words() const { return words_; }
  uint32_t header_words() const { return header_words_; }
  uint32_t period_words() const { return words_.size() - header_words_; }

  // Unspecified for padding.
  v1::Scalar TypeAt(uint64_t byte) const;

 private:
  std::vector<uint32_t> words_;
  uint32_t header_words_;
};

}  // namespace wgtune::device
