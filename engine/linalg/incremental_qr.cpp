// Blocks of rows are stacked below the current R and factored in place.
#include "linalg/incremental_qr.hpp"

#include <Eigen/QR>
#include <algorithm>

namespace lockstep::linalg {
namespace {

/// A reduction also factors the rows of R again. Blocks of this height keep that below a fifth of the work.
std::size_t get_block_row_count(std::size_t column_count) { return 4 * column_count + 256; }

}  // namespace

IncrementalQr::IncrementalQr(std::size_t column_count, std::size_t expected_row_count)
    : column_count_(column_count),
      row_capacity_(column_count + std::min(expected_row_count, get_block_row_count(column_count))),
      row_count_(column_count),
      buffer_(row_capacity_ * column_count) {}

void IncrementalQr::add_row(std::span<const double> row) {
  if (row_count_ == row_capacity_) reduce_buffer();
  for (std::size_t column = 0; column < column_count_; ++column) {
    buffer_[column * row_capacity_ + row_count_] = row[column];
  }
  ++row_count_;
}

std::vector<double> IncrementalQr::compute_factor() {
  reduce_buffer();
  std::vector<double> factor(column_count_ * column_count_);
  for (std::size_t row = 0; row < column_count_; ++row) {
    for (std::size_t column = row; column < column_count_; ++column) {
      factor[row * column_count_ + column] = buffer_[column * row_capacity_ + row];
    }
  }
  return factor;
}

void IncrementalQr::reduce_buffer() {
  Eigen::Map<Eigen::MatrixXd> buffer(buffer_.data(), static_cast<Eigen::Index>(row_capacity_),
                                     static_cast<Eigen::Index>(column_count_));
  Eigen::Ref<Eigen::MatrixXd> filled_rows = buffer.topRows(static_cast<Eigen::Index>(row_count_));
  const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> in_place(filled_rows);
  buffer.topRows(buffer.cols()).triangularView<Eigen::StrictlyLower>().setZero();
  row_count_ = column_count_;
}

}  // namespace lockstep::linalg
