// The triangular factor of a tall matrix that arrives one row at a time.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lockstep::linalg {

/// Computes the R of A = Q R by Householder reflections, in memory that does not grow with the rows of A.
/// The reflections square the elements, so the norm of each non-zero column must lie between 1e-150 and 1e150.
class IncrementalQr {
 public:
  /// `expected_row_count`, at least 1, only sizes the buffer.
  IncrementalQr(std::size_t column_count, std::size_t expected_row_count);

  void add_row(std::span<const double> row);
  /// Returns the square, upper triangular R of the rows added so far, row-major.
  std::vector<double> compute_factor();

 private:
  /// Replaces the buffered rows by their R.
  void reduce_buffer();

  std::size_t column_count_;
  std::size_t row_capacity_;
  std::size_t row_count_;
  /// Column-major. Its first `column_count_` rows are the R of the rows already reduced.
  std::vector<double> buffer_;
};

}  // namespace lockstep::linalg
