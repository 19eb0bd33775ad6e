#include "server/search/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

namespace wgtune::search {
namespace {

// Whether values can be read as sizes, which act through their ratios.
bool AreSizes(const std::vector<double>& values) { return values.size() > 2 && values[0] > 0; }

template <typename Function>
Eigen::ArrayXf Tabulate(const std::vector<double>& values, Function function) {
  Eigen::ArrayXf table(values.size());
  std::ranges::transform(values, table.begin(), function);
  return table;
}

Eigen::ArrayXf LogRatios(const std::vector<double>& values) {
  return Tabulate(values, [&](double value) { return std::log(value) - std::log(values[0]); });
}

// How often 2 divides a value; 0 unless it is a positive integer.
int FactorsOfTwo(double value) {
  const bool whole = value >= 1 && value < 0x1p63 && value == std::floor(value);
  return whole ? std::countr_zero(static_cast<uint64_t>(value)) : 0;
}

}  // namespace

bool IsRound(double value) {
  int exponent = 0;
  return value == 0 || std::frexp(value, &exponent) == 0.5;
}

Features::Features(const Grid& grid) {
  std::optional<size_t> previous;
  for (size_t p = 0; p < grid.values.size(); ++p) {
    if (grid.values[p].size() == 1) continue;
    AddParameter(p, grid.values[p]);
    // Sizes that are listed together are often the axes of one shape, whose area matters.
    if (previous && AreSizes(grid.values[*previous]) && AreSizes(grid.values[p])) {
      AddProduct(grid, *previous, p);
    }
    previous = p;
  }
}

void Features::AddParameter(size_t parameter, const std::vector<double>& values) {
  const auto add_scaled = [&](const Eigen::ArrayXf& table) {
    const float range = table.maxCoeff() - table.minCoeff();
    if (range > 0) terms_.push_back({size_++, parameter, table / range});
  };
  ++parameters_;
  // Indices differ by 1 or more, so this feature only tells same from different.
  const Eigen::ArrayXf indices = Eigen::ArrayXf::LinSpaced(values.size(), 0, values.size() - 1);
  terms_.push_back({size_++, parameter, indices});
  if (values.size() == 2) return;
  add_scaled(AreSizes(values) ? LogRatios(values) : indices);
  add_scaled(Tabulate(values, IsRound));
  const Eigen::ArrayXf alignment = Tabulate(values, FactorsOfTwo);
  // If it only ever rises, it repeats the order.
  if (!std::is_sorted(alignment.begin(), alignment.end())) add_scaled(alignment);
}

void Features::AddProduct(const Grid& grid, size_t first, size_t second) {
  const Eigen::ArrayXf a = LogRatios(grid.values[first]);
  const Eigen::ArrayXf b = LogRatios(grid.values[second]);
  const float range = a.maxCoeff() + b.maxCoeff();
  if (range == 0) return;
  terms_.push_back({size_, first, a / range});
  terms_.push_back({size_++, second, b / range});
}

Eigen::ArrayXXf Features::Of(std::span<const Point> points) const {
  Eigen::ArrayXXf rows = Eigen::ArrayXXf::Zero(std::ssize(points), size_);
  for (const Term& term : terms_) {
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      rows(i, term.feature) += term.by_value[points[i][term.parameter]];
    }
  }
  return rows;
}

}  // namespace wgtune::search
