// Making, joining and printing values.
#include "stan/run/value.hpp"

#include <fmt/core.h>

#include <cmath>
#include <lockstep/builder.hpp>

namespace lockstep::stan {
namespace {

[[noreturn]] void throw_size_limit() {
  throw Error(fmt::format("this needs a container past the limit of {} elements", kMaxElements));
}

/// Applies `join` to the corresponding members of all items.
template <class Join>
Value join_members(std::span<const Value> items, const Dims& dims, Join join) {
  std::vector<Value> members;
  for (std::size_t m = 0; m < items.front().members().size(); ++m) {
    std::vector<Value> parts;
    for (const Value& item : items) parts.push_back(item.members()[m]);
    members.push_back(join(parts));
  }
  return Value::tuple(std::move(members), dims);
}

std::vector<Real> concatenate_elements(std::span<const Value> items, const Dims& dims) {
  std::vector<Real> elements;
  elements.reserve(dims.element_count());
  for (const Value& item : items) elements.insert(elements.end(), item.elements().begin(), item.elements().end());
  return elements;
}

void check_item_sizes(const Dims& a, const Dims& b) {
  if (a != b) throw Error(fmt::format("the items have the sizes {} and {}, which differ", to_string(a), to_string(b)));
}

}  // namespace

Dims::Dims(std::initializer_list<std::size_t> sizes) {
  for (const std::size_t size : sizes) push_back(size);
}

void Dims::push_back(std::size_t size) {
  if (size > kMaxElements) throw_size_limit();
  if (rank_ == sizes_.size()) throw Error(fmt::format("this needs more than {} dimensions", sizes_.size()));
  sizes_[rank_++] = static_cast<std::uint32_t>(size);
}

std::size_t Dims::element_count() const {
  std::size_t count = 1;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    count *= sizes_[axis];
    if (count > kMaxElements) throw_size_limit();
  }
  return count;
}

Dims Dims::drop_leading_axes(std::size_t first) const {
  Dims rest;
  for (std::size_t axis = first; axis < rank_; ++axis) rest.push_back(sizes_[axis]);
  return rest;
}

Dims Dims::operator+(const Dims& inner) const {
  Dims all = *this;
  for (std::size_t axis = 0; axis < inner.rank_; ++axis) all.push_back(inner[axis]);
  return all;
}

std::string to_string(const Dims& dims) {
  std::string text;
  for (std::size_t axis = 0; axis < dims.rank(); ++axis) text += fmt::format("{}{}", axis == 0 ? "" : ", ", dims[axis]);
  return "[" + text + "]";
}

Matrix::Matrix(std::size_t rows, std::size_t cols, Real fill)
    : Matrix(rows, cols, std::vector<Real>(Dims{rows, cols}.element_count(), fill)) {}

Matrix::Matrix(std::size_t rows, std::size_t cols, std::vector<Real> elements)
    : Matrix(rows, cols, std::make_shared<std::vector<Real>>(std::move(elements))) {}

Matrix Matrix::identity(std::size_t n) {
  return generate(n, n, [](std::size_t i, std::size_t j) { return i == j ? 1.0 : 0.0; });
}

Matrix Matrix::transpose() const {
  if (rows_ == 1 || cols_ == 1) return {cols_, rows_, elements_};
  return generate(cols_, rows_, [&](std::size_t i, std::size_t j) { return (*this)(j, i); });
}

Matrix Matrix::block(std::size_t row, std::size_t col, std::size_t rows, std::size_t cols) const {
  return generate(rows, cols, [&](std::size_t i, std::size_t j) { return (*this)(row + i, col + j); });
}

Value::Value(std::vector<Real> elements)
    : dims_{elements.size()}, elements_(std::make_shared<std::vector<Real>>(std::move(elements))) {}

Value::Value(const Matrix& matrix) : dims_{matrix.rows(), matrix.cols()}, elements_(matrix.elements_) {}

Value::Value(const Dims& dims, std::vector<Real> elements) : dims_(dims) {
  if (is_scalar()) {
    scalar_ = elements.front();
  } else {
    elements_ = std::make_shared<std::vector<Real>>(std::move(elements));
  }
}

Value::Value(const Dims& dims, Real fill) : dims_(dims), scalar_(fill) {
  if (!is_scalar()) elements_ = std::make_shared<std::vector<Real>>(dims.element_count(), fill);
}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value Value::tuple(std::vector<Value> members, const Dims& dims) {
  Value tuple;
  tuple.dims_ = dims;
  tuple.members_ = std::move(members);
  return tuple;
}

std::span<Real> Value::get_writable_elements() {
  if (!elements_) return {&scalar_, 1};
  if (elements_.use_count() > 1) elements_ = std::make_shared<std::vector<Real>>(*elements_);
  return *elements_;
}

Value Value::reshape(const Dims& dims) const {
  if (is_scalar() || dims.rank() == 0) return {dims, elements().front()};
  Value same = *this;
  same.dims_ = dims;
  return same;
}

Value Value::slice(std::size_t index) const {
  const Dims inner = dims_.drop_leading_axes(1);
  if (is_tuple()) return join_members({this, 1}, inner, [&](const auto& part) { return part[0].slice(index); });
  if (inner.rank() == 0) return elements()[index];
  const auto part = elements().subspan(index * inner.element_count(), inner.element_count());
  return {inner, std::vector<Real>(part.begin(), part.end())};
}

Value stack(std::span<const Value> items) {
  for (const Value& item : items) check_item_sizes(items.front().dims(), item.dims());
  const Dims dims = Dims{items.size()} + items.front().dims();
  if (items.front().is_tuple()) return join_members(items, dims, [](const auto& parts) { return stack(parts); });
  return {dims, concatenate_elements(items, dims)};
}

Value concatenate(const Value& a, const Value& b) {
  if (a.dims()[0] == 0) return b;
  if (b.dims()[0] == 0) return a;
  check_item_sizes(a.dims().drop_leading_axes(1), b.dims().drop_leading_axes(1));
  const Dims dims = Dims{a.dims()[0] + b.dims()[0]} + a.dims().drop_leading_axes(1);
  const Value items[] = {a, b};
  if (a.is_tuple()) return join_members(items, dims, [](const auto& parts) { return concatenate(parts[0], parts[1]); });
  return {dims, concatenate_elements(items, dims)};
}

Value select_value(Real condition, const Value& a, const Value& b) {
  if (a.dims() != b.dims()) throw UntraceableError("the size of a value depends on a parameter");
  if (a.is_tuple()) {
    const Value items[] = {a, b};
    return join_members(items, a.dims(),
                        [&](const auto& parts) { return select_value(condition, parts[0], parts[1]); });
  }
  Value chosen = b;
  const std::span<Real> elements = chosen.get_writable_elements();
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = select(condition, a.elements()[i], elements[i]);
  return chosen;
}

std::string to_string(const Value& value) {
  std::string text;
  if (!value.is_scalar()) {
    for (std::size_t i = 0; i < value.dims()[0]; ++i) text += (i == 0 ? "" : ",") + to_string(value.slice(i));
    return "[" + text + "]";
  }
  if (!value.is_tuple() && !value.scalar().is_known() && std::isnan(value.scalar().value())) return "?";
  if (!value.is_tuple()) return fmt::format("{:.10g}", value.scalar().value());
  for (const Value& member : value.members()) text += (text.empty() ? "" : ",") + to_string(member);
  return "(" + text + ")";
}

}  // namespace lockstep::stan
