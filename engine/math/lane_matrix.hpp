// Matrices with one chain in each lane, and the three kernels of their linear algebra.
#pragma once

#include <cstddef>

#include "simd/lanes.hpp"

namespace lockstep::math {

/// A strided view. It drops const, so the caller must not write through a view of an input.
struct LaneMatrix {
  simd::Lanes* first;
  std::size_t rows;
  std::size_t cols;
  std::size_t row_stride;
  std::size_t col_stride;

  static LaneMatrix row_major(const simd::Lanes* first, std::size_t rows, std::size_t cols) {
    return {const_cast<simd::Lanes*>(first), rows, cols, cols, 1};
  }

  simd::Lanes& operator()(std::size_t i, std::size_t j) const { return first[i * row_stride + j * col_stride]; }
  LaneMatrix transposed() const { return {first, cols, rows, col_stride, row_stride}; }

  // The halves and quarters that the recursive algorithms work on.
  LaneMatrix top() const { return {first, get_split_index(rows), cols, row_stride, col_stride}; }
  LaneMatrix bottom() const {
    return {&(*this)(get_split_index(rows), 0), rows - get_split_index(rows), cols, row_stride, col_stride};
  }
  LaneMatrix left() const { return transposed().top().transposed(); }
  LaneMatrix right() const { return transposed().bottom().transposed(); }

 private:
  /// A multiple of the product's register block, where that is possible.
  static std::size_t get_split_index(std::size_t n) { return n > 4 ? (n + 4) / 8 * 4 : n / 2; }
};

/// C += sign A B
void add_product(const LaneMatrix& c, double sign, const LaneMatrix& a, const LaneMatrix& b);
/// Divides the first row of `m`.
void divide_row(const LaneMatrix& m, const simd::Lanes& divisor);
/// Replaces `x` by its square root, or by NaN unless it is positive.
void replace_by_positive_root(simd::Lanes& x);

}  // namespace lockstep::math
