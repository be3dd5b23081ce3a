// One traversal of the indexed blocks of a container serves both reading and writing.
#include "stan/run/indexing.hpp"

#include <fmt/core.h>

#include <limits>
#include <lockstep/builder.hpp>

namespace lockstep::stan {
namespace {

std::string describe_container(std::string_view name) {
  return name.empty() ? "a container" : fmt::format("'{}'", name);
}

[[noreturn]] void throw_size_mismatch(std::string_view name, const Dims& to, const Dims& from) {
  throw Error(fmt::format("cannot assign to '{}': the left side has size {} and the right side {}", name, to_string(to),
                          to_string(from)));
}

}  // namespace

class Indexer::Traversal {
 public:
  Traversal(Indexer& indexer, const Dims& dims, std::span<const Index> indexes, std::string_view name)
      : indexer_(indexer), dims_(dims), indexes_(indexes), name_(name) {
    for (std::size_t axis = 0; axis < indexes.size(); ++axis) {
      if (indexes[axis].kind != Index::Kind::kSingle) selection_dims_.push_back(get_index_count(axis));
    }
    const Dims inner = dims.drop_leading_axes(indexes.size());
    selection_dims_ = selection_dims_ + inner;
    block_size_ = inner.element_count();
  }

  /// The sizes of the selection.
  const Dims& get_selection_dims() const { return selection_dims_; }

  /// Calls `visit(container_offset, selection_offset, condition)` with the offsets of each element that is selected
  /// where `condition` holds.
  template <class Visit>
  void visit_elements(Visit& visit, Real condition, std::size_t axis = 0, std::size_t container = 0,
                      std::size_t selection = 0) {
    if (axis == indexes_.size()) {
      if (!condition.is_known() && has_symbolic_index_) count_selects(block_size_);
      for (std::size_t k = 0; k < block_size_; ++k)
        visit(container * block_size_ + k, selection * block_size_ + k, condition);
      return;
    }
    const Index& index = indexes_[axis];
    const bool has_index_list = index.kind == Index::Kind::kSingle || index.kind == Index::Kind::kList;
    const std::size_t n = get_index_count(axis);
    const std::size_t extent = dims_[axis];
    for (std::size_t i = 0; i < n; ++i) {
      const Real position = has_index_list ? index.positions.elements()[i] : Real(static_cast<double>(index.first) + i);
      if (position.is_known() || indexer_.has_values_) {
        visit_elements(visit, condition, axis + 1, container * extent + to_offset(position.value(), dims_, axis, name_),
                       selection * n + i);
        continue;
      }
      has_symbolic_index_ = true;
      indexer_.builder_.fail_unless(position >= 1 && position <= extent, [&] {
        return fmt::format("an index is out of range: {} has sizes {}", describe_container(name_), to_string(dims_));
      });
      for (std::size_t k = 0; k < extent; ++k) {
        visit_elements(visit, condition && position == k + 1, axis + 1, container * extent + k, selection * n + i);
      }
    }
  }

 private:
  std::size_t get_index_count(std::size_t axis) const {
    const Index& index = indexes_[axis];
    if (index.kind == Index::Kind::kSingle || index.kind == Index::Kind::kList) return index.positions.size();
    const long last = index.kind == Index::Kind::kRange ? index.last : static_cast<long>(dims_[axis]);
    if (last < index.first) return 0;
    to_offset(static_cast<double>(index.first), dims_, axis, name_);
    return to_offset(static_cast<double>(last), dims_, axis, name_) + 2 - index.first;
  }

  void count_selects(std::size_t count) {
    indexer_.select_count_ += count;
    if (indexer_.select_count_ > kMaxSelects)
      throw UntraceableError("too many indexes into a large container depend on a draw");
  }

  Indexer& indexer_;
  const Dims dims_;
  std::span<const Index> indexes_;
  std::string_view name_;
  Dims selection_dims_;
  std::size_t block_size_ = 1;
  bool has_symbolic_index_ = false;
};

Indexer::Indexer(Builder& builder) : builder_(builder), has_values_(builder.has_values()) {}

Value Indexer::read(const Value& from, std::span<const Index> indexes, std::string_view name) {
  Traversal traversal(*this, from.dims(), indexes, name);
  if (from.is_tuple()) {
    std::vector<Value> members;
    for (const Value& member : from.members()) members.push_back(read(member, indexes, name));
    return Value::tuple(std::move(members), traversal.get_selection_dims());
  }
  Value result(traversal.get_selection_dims(), 0);
  const std::span<const Real> container = from.elements();
  const std::span<Real> selection = result.get_writable_elements();
  auto read_element = [&](std::size_t container_offset, std::size_t selection_offset, Real condition) {
    selection[selection_offset] = condition.is_known()
                                      ? container[container_offset]
                                      : select(condition, container[container_offset], selection[selection_offset]);
  };
  traversal.visit_elements(read_element, 1);
  return result;
}

void Indexer::write(Value& to, std::span<const Index> indexes, const Value& from, Real mask, std::string_view name) {
  if (to.is_tuple()) {
    for (std::size_t m = 0; m < to.members().size(); ++m)
      write(to.members()[m], indexes, from.members()[m], mask, name);
    return;
  }
  // As in Stan, a variable without elements takes any size.
  if (indexes.empty() && (to.dims() == from.dims() || to.size() == 0)) {
    to = mask.is_known() ? from : select_value(mask, from, to);
    return;
  }
  Traversal traversal(*this, to.dims(), indexes, name);
  if (traversal.get_selection_dims().element_count() == 0 && from.size() == 0) return;
  if (traversal.get_selection_dims() != from.dims())
    throw_size_mismatch(name, traversal.get_selection_dims(), from.dims());
  const std::span<Real> container = to.get_writable_elements();
  const std::span<const Real> selection = from.elements();
  auto write_element = [&](std::size_t container_offset, std::size_t selection_offset, Real condition) {
    container[container_offset] = condition.is_known()
                                      ? selection[selection_offset]
                                      : select(condition, selection[selection_offset], container[container_offset]);
  };
  traversal.visit_elements(write_element, mask);
}

void Indexer::throw_out_of_range(double position, const Dims& dims, std::size_t axis, std::string_view name) {
  const std::string container = describe_container(name);
  if (position == std::numeric_limits<std::int32_t>::min()) {
    throw FatalError(fmt::format("an index into {} is an int that was never given a value", container));
  }
  if (dims.rank() == 1)
    throw FatalError(fmt::format("index {} is out of range: {} has size {}", position, container, dims[0]));
  throw FatalError(fmt::format("index {} is out of range in dimension {}: {} has sizes {}", position, axis + 1,
                               container, to_string(dims)));
}

}  // namespace lockstep::stan
