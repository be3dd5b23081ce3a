// Checks data against the declarations of the data block, and infers the sizes that count a table's rows.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/data/text.hpp"
#include "lockstep/spelling.hpp"
#include "model/plain_builder.hpp"
#include "stan/check/checker.hpp"
#include "stan/run/blocks.hpp"

namespace lockstep::stan {
namespace {

/// Appends the names of the arrays that hold a variable: its own, or those of a tuple's members.
void append_array_names(const std::string& name, const SizedType& sized, std::vector<std::string>& names) {
  if (sized.members.empty()) names.push_back(name);
  for (std::size_t i = 0; i < sized.members.size(); ++i) {
    append_array_names(fmt::format("{}.{}", name, i + 1), sized.members[i], names);
  }
}

class DataSelector {
 public:
  DataSelector(const Program& program, const Data& given)
      : program_(program), declarations_(program[Block::kData]), given_(given), interpreter_(program, *builder_) {
    for (const Statement& s : declarations_) append_array_names(s.variable->name, s.variable->sized, names_);
  }

  Data select() {
    for (const std::string& name : given_.list_settings()) check_setting(name);
    for (const std::string& note : given_.notes()) selected_.add_note(note);
    interpreter_.run_with_locations([&] {
      for (const Statement& s : declarations_) {
        interpreter_.begin_statement(s.location);
        interpreter_.globals()[s.variable->slot].value =
            interpreter_.make_variable(s.variable->name, s.variable->sized,
                                       [&](const std::string& name, const SizedType& sized, const Dims& dims) {
                                         return select_array(name, sized, dims);
                                       });
      }
    });
    return selected_;
  }

 private:
  /// A file may hold undeclared variables, but an undeclared setting is a mistake.
  void check_setting(const std::string& name) const {
    if (std::ranges::count(names_, name) > 0) return;
    const auto same_letters = std::ranges::find(names_, data::to_lower_case(name), data::to_lower_case);
    const std::string hint = format_suggestion(same_letters != names_.end() ? *same_letters : name, names_);
    const auto is_declared_in = [&](Block block) {
      return std::ranges::any_of(program_[block],
                                 [&](const Statement& s) { return s.variable && s.variable->name == name; });
    };
    const char* kind = is_declared_in(Block::kParameters)        ? "a parameter, not data"
                       : is_declared_in(Block::kTransformedData) ? "transformed data, not data"
                                                                 : "not declared in the data block";
    throw UsageError(fmt::format("{}: '{}' is {}{}; {} declares {}", spell_option("set"), name, kind, hint,
                                 program_.source.name(),
                                 names_.empty() ? "no data" : fmt::format("the data {}", fmt::join(names_, ", "))));
  }

  Value select_array(const std::string& name, const SizedType& sized, const Dims& dims) {
    const Shape shape = dims.shape();
    DataArray array = find_array(name, sized, dims);
    array.shape = shape;
    const Constraint constraint = interpreter_.evaluate_constraint(sized, dims);
    for (std::size_t i = 0; i < array.values.size(); ++i) check_element(array, i, name, sized.type.base, constraint);

    Value value(dims, std::vector<Real>(array.values.begin(), array.values.end()));
    if (constraint.kind != Constraint::Kind::kElementwise) {
      try {
        builder_->require(name, shape, value.elements(), constraint);
      } catch (const DomainError& error) {
        throw Error(fmt::format("{}: {}", array.format_location(), error.what()));
      }
    }
    array.name = name;
    // A column of one row that serves as a scalar no longer has rows.
    if (shape.empty() || array.values.empty()) {
      if (array.line_numbers && !array.values.empty())
        array.source += fmt::format(", row {}", array.line_numbers->front());
      array.line_numbers = nullptr;
      array.is_column = false;
    }
    selected_.set(std::move(array));
    return value;
  }

  /// The result has a shape that is compatible with `dims`.
  DataArray find_array(const std::string& name, const SizedType& sized, const Dims& dims) {
    // A column `n` matches the name `N`, but is not the number of rows.
    if (sized.type.is(BaseType::kInt) && !given_.contains(name)) {
      if (const DataArray* column = find_column_sized_by(name)) {
        const std::size_t row_count = column->shape.front();
        const std::string origin = column->source.empty() ? "the table" : column->source;
        selected_.add_note(fmt::format("Inferred {} = {} from the rows of {}.", name, row_count, origin));
        return {name, {}, {static_cast<double>(row_count)}, "the rows of " + origin};
      }
    }
    // The shape is checked first, so that a large dataset of the wrong shape is not loaded.
    if (const DataArray* array = given_.peek(name, names_)) {
      array->check_shape(dims.shape());
    } else if (dims.element_count() == 0) {
      return {name, dims.shape()};
    }
    return given_.at(name, names_);
  }

  /// The first column, or matrix of columns, whose first declared size is the variable `size_name`.
  const DataArray* find_column_sized_by(const std::string& size_name) const {
    const std::string* missing_name = nullptr;
    for (const Statement& s : declarations_) {
      const std::vector<Expr>& sizes = s.variable->sized.sizes;
      if (sizes.empty() || sizes[0].kind != Expr::Kind::kVariable || sizes[0].name != size_name) continue;
      const DataArray* array = given_.peek(s.variable->name, names_);
      if (array != nullptr && array->is_column) return array;
      if (array == nullptr && missing_name == nullptr && sizes.size() == 1) missing_name = &s.variable->name;
    }
    // If a table has none of these columns, the error names a missing column and not the size.
    return missing_name != nullptr && given_.get_table_row_count() ? &given_.at(*missing_name, names_) : nullptr;
  }

  static void check_element(const DataArray& array, std::size_t i, const std::string& name, BaseType base,
                            const Constraint& constraint) {
    const double x = array.values[i];
    const auto throw_violation = [&](const std::string& rule) {
      throw Error(fmt::format("{}: {} is {}, but must be {}", array.format_location(i),
                              format_element_name(name, array.shape, i), x, rule));
    };
    if (base == BaseType::kInt && x != std::floor(x)) throw_violation("an integer");
    if (base == BaseType::kInt && std::abs(x) > std::numeric_limits<std::int32_t>::max()) {
      throw_violation("within 2147483647 of zero to be an int");
    }
    if (!constraint.lower.empty()) {
      const double lower = constraint.lower[i % constraint.lower.size()].value();
      if (!(x >= lower)) throw_violation(fmt::format("at least {}", lower));
    }
    if (!constraint.upper.empty()) {
      const double upper = constraint.upper[i % constraint.upper.size()].value();
      if (!(x <= upper)) throw_violation(fmt::format("at most {}", upper));
    }
  }

  const Program& program_;
  const std::vector<Statement>& declarations_;
  const Data& given_;
  /// The names of all declared arrays.
  std::vector<std::string> names_;
  std::unique_ptr<Builder> builder_ = model::make_plain_builder(0, {});
  Interpreter interpreter_;
  Data selected_;
};

}  // namespace

Data select_data(const Program& program, const Data& data) { return DataSelector(program, data).select(); }

}  // namespace lockstep::stan
