#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wgtune {

// The known name that `name` is most likely a misspelling of; empty if none is close.
std::string NearestName(std::string_view name, const std::vector<std::string>& known);

// The way out of an error about an unknown name: "did you mean `count`?", else "known: `a`, `b`",
// else "there are none".
std::string NameHint(std::string_view name, const std::vector<std::string>& known);

}  // namespace wgtune
