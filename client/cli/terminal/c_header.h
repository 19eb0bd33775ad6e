#pragma once

#include <map>
#include <string>
#include <vector>

#include "wgtune/v1/pin.pb.h"

namespace wgtune::cli {

// Whether the pin's launch needs another module than the user's own.
bool IsRewritten(const v1::Pin& pin);

// A header, valid C99 and C++, that holds at least one pin. `modules` has the rewritten module of
// every pin that needs one, by its SHA-256.
std::string CHeader(const std::vector<v1::Pin>& pins,
                    const std::map<std::string, std::string>& modules);

}  // namespace wgtune::cli
