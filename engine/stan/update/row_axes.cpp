// Reads the axes from the declarations of the data block.
#include "stan/update/row_axes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "stan/syntax/variable_uses.hpp"

namespace lockstep::stan {
namespace {

std::string get_axis_name(const Expr& size) {
  if (size.kind == Expr::Kind::kNumber) return fmt::format("{}", size.number);
  return size.kind == Expr::Kind::kVariable ? size.name : "";
}

void collect_variable_names(const Expr& e, std::set<std::string>& names) {
  if (e.kind == Expr::Kind::kVariable) names.insert(e.name);
  for (const Expr& operand : e.operands) collect_variable_names(operand, names);
}

/// The rows [first, last) of an array along one axis.
struct RowRange {
  const DataArray& array;
  std::size_t first;
  std::size_t last;
};

/// Stores the rows of `head` followed by those of `tail` in `data`. The extents of their other axes must be equal.
void set_joined_rows(Data& data, std::size_t axis, const RowRange& head, const RowRange& tail) {
  Shape shape = head.array.shape;
  const auto split = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  const std::size_t outer_count = element_count({shape.begin(), split});
  const std::size_t row_size = element_count({split + 1, shape.end()});
  shape[axis] = head.last - head.first + tail.last - tail.first;
  std::vector<double> values;
  values.reserve(element_count(shape));
  for (std::size_t outer = 0; outer < outer_count; ++outer) {
    for (const auto& [array, first, last] : {head, tail}) {
      const auto rows =
          std::span(array.values).subspan((outer * array.shape[axis] + first) * row_size, (last - first) * row_size);
      values.insert(values.end(), rows.begin(), rows.end());
    }
  }
  data.set(head.array.name, std::move(values), std::move(shape));
}

}  // namespace

RowAxes::RowAxes(const Program& program, const Data& earlier, const Data& next,
                 std::span<const std::string> observed_names)
    : program_(program), earlier_(earlier), next_(next) {
  for (const Statement& s : program[Block::kData]) declare_array(s.variable->name, s.variable->sized, s.location, {});
  find_parameter_axes();
  std::erase_if(size_variables_, [&](const std::string& name) {
    return constrained_axes_.contains(name) || parameter_axes_.contains(name);
  });

  std::vector<const ArrayDeclaration*> row_arrays;
  for (const ArrayDeclaration& array : arrays_) {
    const bool holds_rows = std::ranges::count(observed_names, array.name) > 0 ||
                            earlier.at(array.name).values != next.at(array.name).values;
    if (holds_rows && !array.axes.empty()) row_arrays.push_back(&array);
  }
  // An array has one row axis: one whose size has changed if there is one, and otherwise its first that may change.
  for (const bool requires_change : {true, false}) {
    for (const ArrayDeclaration* array : row_arrays) {
      if (find_axis(*array, resizable_axes_) < array->axes.size()) continue;
      const auto axis = std::ranges::find_if(array->axes, [&](const std::string& name) {
        return size_variables_.contains(name) && (!requires_change || earlier.at(name).values != next.at(name).values);
      });
      if (axis != array->axes.end()) resizable_axes_.insert(*axis);
    }
  }
  for (const ArrayDeclaration* array : row_arrays) {
    if (find_axis(*array, resizable_axes_) == array->axes.size()) fixed_axes_.insert(array->axes[0]);
  }
}

void RowAxes::declare_array(const std::string& name, const SizedType& sized, Location location,
                            std::vector<std::string> axes) {
  for (std::size_t i = 0; i < sized.sizes.size(); ++i) {
    const Expr& size = sized.sizes[i];
    const std::string axis = get_axis_name(size);
    const bool is_structured =
        sized.constraint != Constraint::Kind::kElementwise && std::cmp_greater_equal(i, sized.type.array_rank);
    if (size.kind == Expr::Kind::kVariable) size_variables_.insert(axis);
    if (axis.empty() || is_structured || std::ranges::count(axes, axis) > 0)
      collect_variable_names(size, constrained_axes_);
    axes.push_back(axis);
  }
  for (std::size_t m = 0; m < sized.members.size(); ++m) {
    declare_array(fmt::format("{}.{}", name, m + 1), sized.members[m], location, axes);
  }
  if (sized.members.empty()) arrays_.push_back({name, location, std::move(axes)});
}

void RowAxes::find_parameter_axes() {
  for (const Statement& parameter : program_[Block::kParameters]) {
    const Declaration& declaration = *parameter.variable;
    const std::set<int> slots = find_size_variables(program_, declaration);
    for (const Statement& datum : program_[Block::kData]) {
      if (slots.contains(datum.variable->slot)) parameter_axes_.try_emplace(datum.variable->name, &declaration);
    }
    for (const Expr& size : declaration.sized.sizes) {
      if (size.kind == Expr::Kind::kNumber) parameter_axes_.try_emplace(get_axis_name(size), &declaration);
    }
  }
}

std::size_t RowAxes::find_axis(const ArrayDeclaration& array, const std::set<std::string>& axes) {
  return std::ranges::find_if(array.axes, [&](const std::string& axis) { return axes.contains(axis); }) -
         array.axes.begin();
}

std::vector<const Declaration*> RowAxes::find_row_parameters() const {
  std::vector<const Declaration*> parameters;
  for (const auto& [axis, declaration] : parameter_axes_) {
    if (fixed_axes_.contains(axis)) parameters.push_back(declaration);
  }
  return parameters;
}

void RowAxes::check_other_extents(const ArrayDeclaration& array, std::size_t resized_axis) const {
  for (std::size_t axis = 0; axis < array.axes.size(); ++axis) {
    const std::size_t earlier_extent = earlier_.at(array.name).shape[axis];
    const std::size_t next_extent = next_.at(array.name).shape[axis];
    if (axis == resized_axis || earlier_extent == next_extent) continue;
    program_.source.fail(array.location,
                         fmt::format("dimension {} of '{}' has size {} in the earlier data and {} in the new data",
                                     axis + 1, array.name, earlier_extent, next_extent));
  }
}

Regrouping RowAxes::concatenate_rows() const {
  Regrouping regrouping{next_, {next_}};
  for (const std::string& size : resizable_axes_) {
    regrouping.earlier_rows.set(earlier_.at(size));
    regrouping.groups[0].set(size, earlier_.at(size).values[0] + next_.at(size).values[0]);
  }
  for (const ArrayDeclaration& array : arrays_) {
    const std::size_t axis = find_axis(array, resizable_axes_);
    if (axis == array.axes.size()) continue;
    check_other_extents(array, axis);
    const DataArray& earlier = earlier_.at(array.name);
    const DataArray& next = next_.at(array.name);
    regrouping.earlier_rows.set(earlier);
    set_joined_rows(regrouping.groups[0], axis, {earlier, 0, earlier.shape[axis]}, {next, 0, next.shape[axis]});
  }
  return regrouping;
}

Regrouping RowAxes::exchange_rows() const {
  Regrouping regrouping{next_, {next_, next_}};
  for (const ArrayDeclaration& array : arrays_) {
    const std::size_t axis = find_axis(array, fixed_axes_);
    if (axis == array.axes.size() || find_axis(array, resizable_axes_) < array.axes.size()) continue;
    check_other_extents(array, array.axes.size());
    const DataArray& earlier = earlier_.at(array.name);
    const DataArray& next = next_.at(array.name);
    const std::size_t row_count = earlier.shape[axis];
    regrouping.earlier_rows.set(earlier);
    set_joined_rows(regrouping.groups[0], axis, {earlier, 0, row_count / 2}, {next, row_count / 2, row_count});
    set_joined_rows(regrouping.groups[1], axis, {next, 0, row_count / 2}, {earlier, row_count / 2, row_count});
  }
  return regrouping;
}

}  // namespace lockstep::stan
