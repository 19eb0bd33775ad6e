#include "client/cli/job/printable.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>
#include <cwctype>

namespace wgtune::cli {
namespace {

// Calls `visit` with the bytes of each character and its code, or WEOF for a stray byte.
template <typename Visitor>
void ForEachCharacter(std::string_view text, Visitor visit) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  while (!text.empty()) {
    wchar_t code = 0;
    std::mbstate_t state{};
    const size_t size = std::mbrtowc(&code, text.data(), text.size(), &state);
    const bool valid = size <= 4;
    const std::string_view bytes = text.substr(0, valid ? std::max<size_t>(size, 1) : 1);
    visit(bytes, valid ? static_cast<wint_t>(code) : WEOF);
    text.remove_prefix(bytes.size());
  }
  uselocale(before);
}

std::string Escaped(std::string_view text, std::string_view kept) {
  std::string escaped;
  ForEachCharacter(text, [&](std::string_view bytes, wint_t code) {
    const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if ((std::iswprint(code) != 0 && !reorders) || kept.find(bytes) != std::string_view::npos) {
      escaped += bytes;
      return;
    }
    for (const unsigned char byte : bytes) escaped += fmt::format("\\x{:02x}", byte);
  });
  return escaped;
}

}  // namespace

std::string Printable(std::string_view text) { return Escaped(text, ""); }

std::string PrintableLines(std::string_view text) { return Escaped(text, "\n\t"); }

size_t WidthOf(std::string_view text) {
  size_t width = 0;
  ForEachCharacter(text, [&](std::string_view, wint_t code) {
    width += std::max(wcwidth(static_cast<wchar_t>(code)), 0);
  });
  return width;
}

bool IsUtf8(std::string_view text) {
  bool valid = true;
  ForEachCharacter(text, [&](std::string_view, wint_t code) { valid = valid && code != WEOF; });
  return valid;
}

bool TakesEscapes(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

}  // namespace wgtune::cli
