#include "server/device/scalar_map.h"

#include <algorithm>
#include <numeric>

#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"

namespace wgtune::device {

ScalarMap::ScalarMap(const v1::BlockLayout& layout)
    : header_words_(CeilDiv(layout.array_offset(), 4)) {
  const uint64_t stride = layout.array_stride();
  words_.resize(header_words_ + (stride == 0 ? 1 : std::lcm(stride, uint64_t{4}) / 4));
  const uint64_t bytes = words_.size() * 4;
  auto* types = reinterpret_cast<uint8_t*>(words_.data());

  const auto paint = [&](const v1::Field& field, uint64_t base) {
    const uint64_t run = uint64_t{SizeOf(field.type())} * field.components();
    for (uint64_t i = 0; i < field.count(); ++i) {
      const uint64_t start = base + field.offset() + i * field.stride();
      if (start >= bytes) break;
      std::fill_n(types + start, std::min(run, bytes - start), field.type());
    }
  };
  for (const v1::Field& field : layout.fields()) paint(field, 0);
  for (uint64_t base = layout.array_offset(); stride != 0 && base < bytes; base += stride) {
    for (const v1::Field& field : layout.element()) paint(field, base);
  }
}

v1::Scalar ScalarMap::TypeAt(uint64_t byte) const {
  uint64_t word = byte / 4;
  if (word >= header_words_) word = header_words_ + (word - header_words_) % period_words();
  return static_cast<v1::Scalar>(words_[word] >> (byte % 4 * 8) & 0xFF);
}

}  // namespace wgtune::device
