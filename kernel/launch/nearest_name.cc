#include "kernel/launch/nearest_name.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace wgtune {
namespace {

// Insertions, deletions, replacements and swaps of neighbours; case is free.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
  };
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string NearestName(std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t kLongestCompared = 256;
  std::string nearest;
  if (name.size() > kLongestCompared) return nearest;
  size_t best = name.size() / 3 + 2;
  for (const std::string& candidate : known) {
    if (candidate.size() > kLongestCompared) continue;
    const size_t distance = EditDistance(name, candidate);
    if (distance < best && distance < std::max(name.size(), candidate.size())) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string NameHint(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  if (const std::string nearest = NearestName(name, known); !nearest.empty()) {
    return fmt::format("did you mean `{}`?", nearest);
  }
  constexpr size_t kMostListed = 24;
  const size_t listed = std::min(known.size(), kMostListed);
  return fmt::format("known: `{}`{}", fmt::join(known.begin(), known.begin() + listed, "`, `"),
                     listed < known.size() ? ", ..." : "");
}

}  // namespace wgtune
