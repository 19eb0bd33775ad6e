#pragma once

#include <string>
#include <string_view>

namespace wgtune::cli {

// The text as UTF-8 that a terminal can only show: control characters, marks that reorder text
// and bytes that are not UTF-8 become escapes such as \x1b.
std::string Printable(std::string_view text);

// The same, but line ends and tabs stay.
std::string PrintableLines(std::string_view text);

// The columns that printable text takes on a terminal.
size_t WidthOf(std::string_view text);

bool IsUtf8(std::string_view text);

// Whether a file descriptor is a terminal that obeys escape sequences.
bool TakesEscapes(int descriptor);

}  // namespace wgtune::cli
