// A traced model as a list of factors. The prior/likelihood split, the observations, the hierarchy and the metadata are
// functions of this list.
#pragma once

#include <cstddef>
#include <cstdint>
#include <lockstep/builder.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lockstep::model {

/// One execution of a statement.
struct Site {
  /// An index into FactorList::locations.
  std::uint32_t statement = 0;
  std::uint32_t data_set = 0;
  DataDependence dependence;
};

/// One evaluation of a distribution, after broadcasting.
struct DistributionCall {
  enum class Function : std::uint8_t { kDensity, kLowerTail, kUpperTail };

  /// Null for a user-defined distribution, whose only operand is the variate.
  const math::Family* family = nullptr;
  Function function = Function::kDensity;
  bool is_unconditional = true;
  /// The index of the variate among the operands of the list. The arguments follow it.
  std::size_t first_operand = 0;
  /// The index of the next term that was added after this call.
  std::size_t next_term = 0;
  Real value;
  Site site;
};

/// One term of the log density.
struct Factor {
  Real term;
  /// The path condition: the term applies only where this holds.
  Real condition = 1;
  Builder::Part part = Builder::Part::kInferred;
  bool is_truncated = false;
  /// For `x ~ distribution`, an index into FactorList::calls.
  std::optional<std::size_t> call;
  Site site;
};

/// One check that did not fold.
struct Check {
  /// 0 where the check passes or its path condition is false, and NaN elsewhere.
  Real guard;
  Site site;
};

struct ParameterDeclaration {
  Variable variable;
  Constraint constraint;
  std::vector<Real> values;
  std::size_t coordinate_count = 0;
  Site site;
};

class FactorList {
 public:
  /// Those of the first data set.
  std::vector<ParameterDeclaration> parameters;
  std::vector<DistributionCall> calls;
  std::vector<Factor> terms;
  std::vector<Check> checks;
  /// One for each distinct statement.
  std::vector<SourceLocation> locations;

  /// The index of `location` in `locations`, to which it is appended if it is new.
  std::uint32_t intern_location(const SourceLocation& location);
  /// Appends `call` with copies of its operands.
  void append_call(DistributionCall call, const Operand& variate, std::span<const Operand> arguments);

  /// The operands are views, which are valid until the next `append_call`.
  Operand get_variate(const DistributionCall& call) const { return get_operand(call.first_operand); }
  Distribution get_distribution(const DistributionCall& call) const;
  const SourceLocation& get_location(const Site& site) const { return locations[site.statement]; }

 private:
  struct OperandRange {
    std::size_t first_element;
    std::uint32_t element_count;
    /// Empty for a scalar.
    std::optional<std::uint32_t> row_count;
  };

  Operand get_operand(std::size_t index) const;
  void append_operand(const Operand& operand, std::optional<std::size_t> previous_index);

  std::vector<OperandRange> operands_;
  std::vector<Real> elements_;
  std::map<SourceLocation, std::uint32_t> location_indexes_;
};

/// "model.stan:12: ", or an empty string for a definition without source text.
std::string format_location_prefix(const SourceLocation& location);

}  // namespace lockstep::model
