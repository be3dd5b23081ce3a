// Functions that slice and concatenate containers.
#include "stan/library/builtin.hpp"
#include "stan/run/indexing.hpp"

namespace lockstep::stan {
namespace {

/// `count` items of the first axis, from the offset `first`.
Value slice_first_axis(const BuiltinCall& call, long first, std::size_t count) {
  const Index range{Index::Kind::kRange, {}, first + 1, first + static_cast<long>(count)};
  return Indexer(call.get_builder()).read(call[0], {&range, 1}, "");
}

Value reverse_first_axis(const BuiltinCall& call) {
  const std::size_t n = call[0].dims()[0];
  const Value positions = Matrix::generate(n, 1, [&](std::size_t i, std::size_t) { return n - i; });
  const Index list{Index::Kind::kList, positions};
  return Indexer(call.get_builder()).read(call[0], {&list, 1}, "");
}

/// The block whose first row and column are arguments 1 and 2.
Value extract_block(const BuiltinCall& call, std::size_t rows, std::size_t cols) {
  const Matrix m = call.get_matrix(0);
  return m.block(call.get_offset(1, m.rows(), rows), call.get_offset(2, m.cols(), cols), rows, cols);
}

/// The row or column at an index that may depend on a draw.
Value extract_row_or_column(const BuiltinCall& call, bool is_row) {
  const Index single{Index::Kind::kSingle, call[1]};
  const Index all{Index::Kind::kRangeToEnd};
  const Index indexes[] = {is_row ? single : all, is_row ? all : single};
  return Indexer(call.get_builder()).read(call[0], indexes, "");
}

Value append_rows(const BuiltinCall& call) {
  const Matrix a = call.get_matrix(0);
  const Matrix b = call.get_matrix(1);
  call.check_equal_sizes(a.cols(), b.cols());
  return concatenate(a, b);
}

Value append_columns(const BuiltinCall& call) {
  const Matrix a = call.get_matrix(0);
  const Matrix b = call.get_matrix(1);
  call.check_equal_sizes(a.rows(), b.rows());
  return Matrix::generate(a.rows(), a.cols() + b.cols(),
                          [&](std::size_t i, std::size_t j) { return j < a.cols() ? a(i, j) : b(i, j - a.cols()); });
}

}  // namespace

FunctionGroup make_slicing_functions() {
  using C = const BuiltinCall&;
  return {
      "Slicing and joining",
      {{"head", "T[](T[], int); V(V, int)", [](C c) { return slice_first_axis(c, 0, c.get_size(1)); }},
       {"tail", "T[](T[], int); V(V, int)",
        [](C c) { return slice_first_axis(c, static_cast<long>(c[0].dims()[0]) - c.get_integer(1), c.get_size(1)); }},
       {"segment", "T[](T[], int, int); V(V, int, int)",
        [](C c) { return slice_first_axis(c, c.get_integer(1) - 1, c.get_size(2)); }},
       {"reverse", "T[](T[]); V(V)", reverse_first_axis},
       {"row", "row_vector(matrix, int)", [](C c) { return extract_row_or_column(c, true); }},
       {"col", "vector(matrix, int)", [](C c) { return extract_row_or_column(c, false); }},
       {"block", "matrix(matrix, int, int, int, int)",
        [](C c) { return extract_block(c, c.get_size(3), c.get_size(4)); }},
       {"sub_row", "row_vector(matrix, int, int, int)", [](C c) { return extract_block(c, 1, c.get_size(3)); }},
       {"sub_col", "vector(matrix, int, int, int)", [](C c) { return extract_block(c, c.get_size(3), 1); }},
       {"diagonal", "vector(matrix)",
        [](C c) -> Value {
          const Matrix m = c.get_matrix(0);
          return Matrix::generate(std::min(m.rows(), m.cols()), 1, [&](std::size_t i, std::size_t) { return m(i, i); });
        }},
       {"diag_matrix", "matrix(vector)",
        [](C c) -> Value {
          return Matrix::generate(c[0].size(), c[0].size(),
                                  [&](std::size_t i, std::size_t j) { return i == j ? c.get_elements(0)[i] : 0; });
        }},
       {"symmetrize_from_lower_tri", "matrix(matrix)",
        [](C c) -> Value {
          const Matrix m = c.get_square_matrix(0);
          return Matrix::generate(m.rows(), m.rows(),
                                  [&](std::size_t i, std::size_t j) { return m(std::max(i, j), std::min(i, j)); });
        }},
       {"append_array", "T[](T[], T[])", [](C c) { return concatenate(c[0], c[1]); }},
       {"append_row",
        "vector(vector, vector); vector(real, vector); vector(vector, real); matrix(matrix, matrix); "
        "matrix(row_vector, matrix); matrix(matrix, row_vector); matrix(row_vector, row_vector)",
        append_rows},
       {"append_col",
        "row_vector(row_vector, row_vector); row_vector(real, row_vector); row_vector(row_vector, real); "
        "matrix(matrix, matrix); matrix(vector, matrix); matrix(matrix, vector); matrix(vector, vector)",
        append_columns}}};
}

}  // namespace lockstep::stan
