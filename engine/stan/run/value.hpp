// The values of a running program. Every number, an int too, is a traced number.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <lockstep/real.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stan/syntax/type.hpp"

namespace lockstep::stan {

inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

/// The limits on the elements of one container, and on the iterations of one `while` loop.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr std::size_t kMaxElements = 200;
inline constexpr std::size_t kMaxWhileIterations = 200;
#else
inline constexpr std::size_t kMaxElements = 250'000'000;
inline constexpr std::size_t kMaxWhileIterations = 100'000'000;
#endif

/// The sizes of an array, followed by those of its vectors or matrices.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<std::size_t> sizes);

  std::size_t rank() const { return rank_; }
  std::size_t operator[](std::size_t axis) const { return sizes_[axis]; }
  /// Both throw Error past kMaxElements, or past the maximum rank of a type.
  void push_back(std::size_t size);
  std::size_t element_count() const;

  /// The sizes from axis `first` on.
  Dims drop_leading_axes(std::size_t first) const;
  Dims operator+(const Dims& inner) const;
  bool operator==(const Dims&) const = default;
  std::vector<std::size_t> shape() const { return {sizes_.begin(), sizes_.begin() + rank_}; }

 private:
  std::array<std::uint32_t, Type::kMaxArrays + 2> sizes_{};
  std::uint32_t rank_ = 0;
};

/// "[2, 3]"
std::string to_string(const Dims& dims);

/// A row-major matrix. Copies share their elements, so only a new matrix may be written to.
class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t cols, Real fill = 0);
  Matrix(std::size_t rows, std::size_t cols, std::vector<Real> elements);

  /// The matrix whose element (i, j) is `element(i, j)`.
  template <class Element>
  static Matrix generate(std::size_t rows, std::size_t cols, Element element) {
    Matrix m(rows, cols);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < cols; ++j) m.at(i, j) = element(i, j);
    }
    return m;
  }
  static Matrix identity(std::size_t n);

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  Real operator()(std::size_t i, std::size_t j) const { return (*elements_)[i * cols_ + j]; }
  Real& at(std::size_t i, std::size_t j) { return (*elements_)[i * cols_ + j]; }
  std::span<const Real> elements() const { return *elements_; }
  std::span<const Real> row(std::size_t i) const { return elements().subspan(i * cols_, cols_); }
  Matrix transpose() const;
  Matrix block(std::size_t row, std::size_t col, std::size_t rows, std::size_t cols) const;
  Matrix copy() const { return block(0, 0, rows_, cols_); }

 private:
  friend class Value;
  Matrix(std::size_t rows, std::size_t cols, std::shared_ptr<std::vector<Real>> elements)
      : rows_(rows), cols_(cols), elements_(std::move(elements)) {}

  std::size_t rows_;
  std::size_t cols_;
  std::shared_ptr<std::vector<Real>> elements_;
};

/// A number, a row-major container of numbers, or a tuple. Only its static type determines the kind of container.
/// Copies share their elements until one is written to. An array of tuples is held as a tuple of arrays.
class Value {
 public:
  Value(Real scalar = 0) : scalar_(scalar) {}
  Value(std::vector<Real> elements);
  Value(const Matrix& matrix);
  Value(const Dims& dims, std::vector<Real> elements);
  Value(const Dims& dims, Real fill);
  /// `dims` are those of the array, and lead the dims of each member.
  static Value tuple(std::vector<Value> members, const Dims& dims = {});
  // Out of line, because these are used everywhere.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  const Dims& dims() const { return dims_; }
  std::size_t size() const { return elements().size(); }
  bool is_scalar() const { return dims_.rank() == 0; }
  Real scalar() const { return scalar_; }
  Real& scalar() { return scalar_; }
  std::span<const Real> elements() const {
    return elements_ ? std::span<const Real>(*elements_) : std::span(&scalar_, 1);
  }
  std::span<Real> get_writable_elements();

  bool is_tuple() const { return !members_.empty(); }
  const std::vector<Value>& members() const { return members_; }
  std::vector<Value>& members() { return members_; }

  /// The same elements under other sizes.
  Value reshape(const Dims& dims) const;
  /// The elements of a container as a matrix.
  Matrix as_matrix(std::size_t rows, std::size_t cols) const { return {rows, cols, elements_}; }
  /// A copy of the item at `index`, from 0, of the first axis.
  Value slice(std::size_t index) const;

 private:
  Dims dims_;
  Real scalar_;
  std::shared_ptr<std::vector<Real>> elements_;
  std::vector<Value> members_;
};

/// One array of items, of which there is at least one. Throws Error if their sizes differ.
Value stack(std::span<const Value> items);
/// The items of `a` and then of `b`, along the first axis.
Value concatenate(const Value& a, const Value& b);
/// `condition ? a : b`, element by element. Throws UntraceableError if their sizes differ.
Value select_value(Real condition, const Value& a, const Value& b);

/// Formats `value` as `print` does, with `?` for an element that has no value yet.
std::string to_string(const Value& value);

}  // namespace lockstep::stan
