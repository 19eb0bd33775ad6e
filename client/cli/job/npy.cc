#include "client/cli/job/npy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <numeric>
#include <regex>

#include "client/cli/job/files.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
// NumPy's own limit.
constexpr uint64_t kMaxNpyHeaderBytes = 10000;

// The first code of a type is the one that is written. A complex number is two floats.
constexpr std::pair<std::string_view, v1::Scalar> kNpyTypes[] = {
    {"i1", v1::I8},  {"u1", v1::U8},  {"i2", v1::I16}, {"u2", v1::U16},  {"i4", v1::I32},
    {"u4", v1::U32}, {"i8", v1::I64}, {"u8", v1::U64}, {"f2", v1::F16},  {"f4", v1::F32},
    {"f8", v1::F64}, {"b1", v1::U8},  {"c8", v1::F32}, {"c16", v1::F64},
};

absl::Status DamagedHeader() { return BadInput("its NumPy header is damaged"); }

// Multiplies `product` by each number of a tuple's inside, and counts those above 1.
absl::StatusOr<int> MultiplyBy(const std::string& numbers, uint64_t& product) {
  int long_axes = 0;
  for (const absl::string_view text : absl::StrSplit(numbers, ',', absl::SkipWhitespace())) {
    uint64_t length = 0;
    if (!absl::SimpleAtoi(text, &length) || __builtin_mul_overflow(product, length, &product)) {
      return DamagedHeader();
    }
    long_axes += static_cast<int>(length > 1);
  }
  return long_axes;
}

// The type and size of one element, from "'<f4'" or a list of fields.
absl::StatusOr<ArrayExtent> ParseDescr(const std::string& descr) {
  const bool record = descr.starts_with('[');
  absl::Status unsupported =
      BadInput("dtype {} is not numbers that a kernel can take; convert it with astype()", descr);
  if (descr.find('[', 1) != std::string::npos) return unsupported;
  static const std::regex field(R"('([<>|=])([a-zA-Z])(\d*)[^']*'(?:, *\(([\d, ]*)\))?)");
  ArrayExtent element;
  for (std::sregex_iterator match(descr.begin(), descr.end(), field), end; match != end; ++match) {
    const auto* known = std::ranges::find(kNpyTypes, match->str(2) + match->str(3),
                                          &std::pair<std::string_view, v1::Scalar>::first);
    // "V" is raw bytes: padding in a record, or a type that NumPy lacks.
    if (known == std::end(kNpyTypes) && match->str(2) != "V") return unsupported;
    if (match->str(1) == ">") {
      return BadInput("the array is big-endian; save a.astype(a.dtype.newbyteorder('<'))");
    }
    uint64_t bytes = 1;
    RETURN_IF_ERROR(MultiplyBy(match->str(3) + "," + match->str(4), bytes).status());
    element.bytes += bytes;
    if (!record && known != std::end(kNpyTypes)) element.type = known->second;
  }
  if (element.bytes == 0) return unsupported;
  return element;
}

absl::StatusOr<ArrayExtent> ParseNpy(const std::string& start, uint64_t file_bytes) {
  if (start.size() < 12) return BadInput("the file is cut short in its header");
  const auto byte = [&](int at) -> uint64_t { return static_cast<unsigned char>(start[at]); };
  const uint64_t version = byte(6);
  if (version < 1 || version > 3) return BadInput("NumPy format {} is not known", version);
  const uint64_t text_at = version == 1 ? 10 : 12;
  const uint64_t text_bytes =
      byte(8) | byte(9) << 8 | (version == 1 ? 0 : byte(10) << 16 | byte(11) << 24);
  if (text_bytes > kMaxNpyHeaderBytes) return DamagedHeader();
  if (text_at + text_bytes > file_bytes) return BadInput("the file is cut short in its header");

  const std::string text = start.substr(text_at, text_bytes);
  std::smatch descr, order, shape;
  if (!std::regex_search(text, descr, std::regex(R"('descr': *('[^']*'|\[.*\]))")) ||
      !std::regex_search(text, order, std::regex("'fortran_order': *(True|False)")) ||
      !std::regex_search(text, shape, std::regex(R"('shape': *\(([^)]*)\))"))) {
    return DamagedHeader();
  }
  ASSIGN_OR_RETURN(ArrayExtent array, ParseDescr(descr.str(1)));
  ASSIGN_OR_RETURN(const int long_axes, MultiplyBy(shape.str(1), array.bytes));
  if (order.str(1) == "True" && long_axes > 1) {
    return BadInput("the array is in Fortran order; save numpy.ascontiguousarray(a)");
  }
  array.offset = text_at + text_bytes;
  if (const uint64_t found = file_bytes - array.offset; found != array.bytes) {
    return BadInput("the file is {}: shape ({}) of {} takes {} bytes, but it holds {}",
                    found < array.bytes ? "cut short" : "too long", shape.str(1), descr.str(1),
                    array.bytes, found);
  }
  return array;
}

}  // namespace

absl::StatusOr<ArrayExtent> FindArray(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const uint64_t size, SizeOfFile(path));
  std::string start;
  RETURN_IF_ERROR(
      ReadInParts(path, 0, std::min(size, kMaxNpyHeaderBytes + 12), [&](std::string_view part) {
        start += part;
        return true;
      }));
  ArrayExtent array{.bytes = size};
  if (start.starts_with(kNpyMagic)) {
    ASSIGN_OR_RETURN(array, Within(path.string(), ParseNpy(start, size)));
  } else if (path.extension() == ".npy" || path.extension() == ".npz") {
    return BadInput("{}: not a NumPy array; write one with numpy.save()", path.string());
  }
  if (array.bytes == 0) return BadInput("{}: holds no data", path.string());
  return array;
}

std::string NpyHeader(v1::Scalar type, std::vector<uint64_t> shape, uint64_t bytes) {
  if (type == v1::BOOL) type = v1::U32;
  if (type == v1::ADDRESS) type = v1::U64;
  if (type == v1::SCALAR_UNSPECIFIED || bytes % SizeOf(type) != 0) type = v1::U8;
  const uint64_t scalars = bytes / SizeOf(type);
  if (shape.empty() ||
      std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies()) != scalars) {
    shape = {scalars};
  }
  const auto* code =
      std::ranges::find(kNpyTypes, type, &std::pair<std::string_view, v1::Scalar>::second);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 SizeOf(type) == 1 ? '|' : '<', code->first,
                                 absl::StrJoin(shape, ", "), shape.size() == 1 ? "," : "");
  // The data starts at a multiple of 64 bytes.
  text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
  const char version_and_size[] = {1, 0, static_cast<char>(text.size()),
                                   static_cast<char>(text.size() >> 8)};
  return std::string(kNpyMagic) + std::string(version_and_size, 4) + text;
}

}  // namespace wgtune::cli
