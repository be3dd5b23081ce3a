// Finds the axes of a program's data that count rows, and regroups the rows of two data sets along them.
#pragma once

#include <cstddef>
#include <lockstep/data.hpp>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "stan/syntax/ast.hpp"

namespace lockstep::stan {

/// The earlier and the new rows in other arrangements. Everything that is not a row is taken from the new data.
struct Regrouping {
  /// The earlier rows on their own.
  Data earlier_rows;
  /// Data sets that together hold the earlier and the new rows.
  std::vector<Data> groups;
};

/// An axis is identified by the text of its declared size: the name of a variable, or a number.
class RowAxes {
 public:
  /// `earlier` and `next` must be results of `select_data`. An axis counts rows if an array along it is observed or
  /// differs between them.
  RowAxes(const Program& program, const Data& earlier, const Data& next, std::span<const std::string> observed_names);

  /// Whether there are axes whose size may change, such as the length of a table.
  bool has_resizable_axes() const { return !resizable_axes_.empty(); }
  /// Whether there are axes whose size the program fixes.
  bool has_fixed_axes() const { return !fixed_axes_.empty(); }
  /// The declarations of the parameters that have an element for each row of a fixed axis.
  std::vector<const Declaration*> find_row_parameters() const;

  /// One data set with all rows of the resizable axes.
  Regrouping concatenate_rows() const;
  /// Two data sets that have exchanged the first half of the rows of the fixed axes.
  Regrouping exchange_rows() const;

 private:
  struct ArrayDeclaration {
    std::string name;
    Location location;
    /// Empty for a size that is a compound expression.
    std::vector<std::string> axes;
  };

  void declare_array(const std::string& name, const SizedType& sized, Location location, std::vector<std::string> axes);
  void find_parameter_axes();
  /// The index of the first axis of `array` that is in `axes`, or its rank.
  static std::size_t find_axis(const ArrayDeclaration& array, const std::set<std::string>& axes);
  void check_other_extents(const ArrayDeclaration& array, std::size_t resized_axis) const;

  const Program& program_;
  const Data& earlier_;
  const Data& next_;
  std::vector<ArrayDeclaration> arrays_;
  /// The variables that are the size of an axis and could take another value without invalidating the declarations.
  std::set<std::string> size_variables_;
  std::set<std::string> constrained_axes_;
  /// For each axis that sizes a parameter, the first such parameter.
  std::map<std::string, const Declaration*> parameter_axes_;
  std::set<std::string> resizable_axes_;
  std::set<std::string> fixed_axes_;
};

}  // namespace lockstep::stan
