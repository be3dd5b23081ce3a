// The normal quantile function, and its values at all the ranks of a sample.
#pragma once

#include <cstddef>
#include <vector>

namespace lockstep::diagnostics {

double compute_normal_quantile(double probability);

/// Blom's scores, Φ⁻¹((rank - 3/8) / (size + 1/4)), for integer and half-integer ranks. A run needs one table.
class NormalScores {
 public:
  explicit NormalScores(std::size_t size);

  /// The score of the average rank of the sorted positions [begin, end).
  double get_tie_score(std::size_t begin, std::size_t end) const { return scores_[begin + end - 1]; }

 private:
  std::vector<double> scores_;
};

}  // namespace lockstep::diagnostics
