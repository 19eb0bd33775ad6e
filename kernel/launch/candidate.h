#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "kernel/launch/dims.h"

namespace wgtune {

// "16x8x1 subgroup=32 tile=4", for a v1::Candidate or v1::Pin. Equal for equal choices and only
// for them, so it also serves as a key.
template <typename Choice>
std::string LabelOf(const Choice& choice) {
  std::string label = ToText(ToDims(choice.local()));
  if (choice.subgroup() != 0) label += fmt::format(" subgroup={}", choice.subgroup());
  const std::map<std::string, int64_t> sorted(choice.constants().begin(), choice.constants().end());
  for (const auto& [name, value] : sorted) label += fmt::format(" {}={}", name, value);
  return label;
}

// Copies what identifies a choice, and nothing that was measured of it.
template <typename To, typename From>
To ChoiceOf(const From& from) {
  To to;
  *to.mutable_local() = from.local();
  to.set_subgroup(from.subgroup());
  *to.mutable_constants() = from.constants();
  return to;
}

}  // namespace wgtune
