// The correlation matrix of a run's elements.
#include "diagnostics/correlation.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/cancellation.hpp"

namespace lockstep::diagnostics {

void add_correlation(const Draws& draws, std::span<const std::size_t> element_indexes, Summary& summary) {
  // The cost is quadratic in the number of elements.
  constexpr std::size_t kMaxElementCount = 100;
  // A block of 2 MiB stays in the cache, but each read has a fixed cost for each chain.
  constexpr std::size_t kValuesPerBlock = 1 << 18;
  constexpr std::size_t kMinBlockLength = 64;
  std::vector<std::size_t> selected;
  for (std::size_t i = 0; i < element_indexes.size() && selected.size() < kMaxElementCount; ++i) {
    if (summary.variables[i].sd > 0) selected.push_back(i);
  }
  if (selected.size() < 2) return;

  const auto size = static_cast<Eigen::Index>(selected.size());
  const std::size_t block_length = std::max(kMinBlockLength, kValuesPerBlock / selected.size() / summary.chains);
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(size, size);
  Eigen::MatrixXd block;
  for (std::size_t first_draw = 0; first_draw < summary.draws; first_draw += block_length) {
    core::check_cancellation();
    const std::size_t length = std::min(block_length, summary.draws - first_draw);
    block.resize(static_cast<Eigen::Index>(summary.chains * length), size);
    for (Eigen::Index k = 0, end = 1; k < size; k = end++) {
      while (end < size && element_indexes[selected[end]] == element_indexes[selected[end - 1]] + 1) ++end;
      draws.read({element_indexes[selected[k]], static_cast<std::size_t>(end - k), first_draw, length},
                 block.col(k).data());
    }
    for (Eigen::Index k = 0; k < size; ++k) {
      const ElementSummary& element = summary.variables[selected[k]];
      block.col(k) = (block.col(k).array() - element.mean) * (1 / element.sd);
    }
    products.selfadjointView<Eigen::Lower>().rankUpdate(block.transpose());
  }

  for (Eigen::Index i = 0; i < size; ++i) {
    summary.correlated_names.push_back(summary.variables[selected[i]].name);
    for (Eigen::Index j = 0; j < size; ++j) {
      summary.correlation.push_back(products(std::max(i, j), std::min(i, j)) /
                                    std::sqrt(products(i, i) * products(j, j)));
    }
  }
}

}  // namespace lockstep::diagnostics
