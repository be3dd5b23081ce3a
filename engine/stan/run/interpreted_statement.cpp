// A graph routine that runs one statement on plain numbers.
#include "stan/run/interpreted_statement.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "graph/function.hpp"
#include "graph/graph.hpp"
#include "math/family.hpp"
#include "model/plain_builder.hpp"
#include "stan/syntax/variable_uses.hpp"

namespace lockstep::stan {
namespace {

template <class Visit>
void visit_elements(Value& value, const Visit& visit) {
  for (Value& member : value.members()) visit_elements(member, visit);
  if (!value.is_tuple()) std::ranges::for_each(value.get_writable_elements(), visit);
}

/// Its inputs are a seed and the unknown numbers that the statement reads. Its outputs are 1, or NaN for a rejection,
/// and all numbers of the variables that it writes.
class InterpretedStatement final : public graph::Routine {
 public:
  InterpretedStatement(const Program& program, const Statement& statement, const std::vector<VariableState>& globals)
      : program_(program), statement_(statement), uses_(find_variable_uses(statement)), globals_(globals.size()) {
    for (const auto& [slot, type] : uses_.read) {
      globals_[slot] = globals[slot];
      const Value& value = globals[slot].value;
      if (value.is_tuple() || !graph::all_known(value.elements())) symbolic_slots_.push_back(slot);
    }
    for (const int slot : uses_.written) {
      globals_[slot] = globals[slot];
      visit_elements(globals_[slot].value, [&](Real) { ++output_count_; });
    }
  }

  const std::set<int>& get_written_slots() const { return uses_.written; }

  std::vector<Real> collect_inputs(Real seed) {
    std::vector<Real> inputs{seed};
    for (const int slot : symbolic_slots_) {
      visit_elements(globals_[slot].value, [&](Real x) {
        if (!x.is_known()) inputs.push_back(x);
      });
    }
    return inputs;
  }

  std::size_t get_output_count() const override { return output_count_; }
  double estimate_cost() const override {
    // The set-up of an interpreter, and the interpretation of an assignment to each element.
    constexpr double kFixedCost = 1000;
    constexpr double kCostPerOutput = 100;
    return kFixedCost + kCostPerOutput * static_cast<double>(output_count_);
  }

  /// A fatal error, such as an index out of range, propagates and ends the run, as in Stan.
  void evaluate(std::span<const double> inputs, std::span<double> outputs) const override {
    std::ranges::fill(outputs, kNotANumber);
    const std::unique_ptr<Builder> builder = model::make_plain_builder(std::bit_cast<std::uint64_t>(inputs[0]));
    Interpreter interpreter(program_, *builder, globals_);
    bool was_rejected = false;
    const double* next = inputs.data() + 1;
    for (const int slot : symbolic_slots_) {
      visit_elements(interpreter.globals()[slot].value, [&](Real& x) {
        if (!x.is_known()) x = *next++;
        was_rejected = was_rejected || (uses_.read.at(slot).base == BaseType::kInt && std::isnan(x.value()));
      });
    }
    if (was_rejected) return;

    std::vector<double> results{1};
    try {
      interpreter.run_with_locations([&] {
        interpreter.run_top_level(statement_);
        for (const int slot : uses_.written) {
          visit_elements(interpreter.globals()[slot].value, [&](Real x) { results.push_back(x.value()); });
        }
        if (results.size() != outputs.size()) throw Error("the size of a generated quantity depends on the draw");
      });
    } catch (const DomainError&) {
      return;
    }
    std::ranges::copy(results, outputs.begin());
  }

  /// Generated quantities are never differentiated.
  void pull_back(std::span<const double> /*inputs*/, std::span<const double> /*outputs*/,
                 std::span<const double> /*output_adjoints*/, std::span<double> input_adjoints) const override {
    std::ranges::fill(input_adjoints, kNotANumber);
  }

 private:
  const Program& program_;
  const Statement& statement_;
  VariableUses uses_;
  std::vector<VariableState> globals_;
  std::vector<int> symbolic_slots_;
  std::size_t output_count_ = 1;
};

}  // namespace

void defer_statement(Interpreter& interpreter, const Statement& s) {
  if (s.kind == Statement::Kind::kDeclare) interpreter.run_top_level({s.kind, s.location, {}, {}, s.variable});
  Builder& builder = interpreter.builder();
  const auto routine = std::make_shared<InterpretedStatement>(interpreter.program(), s, interpreter.globals());
  const Real seed = builder.random({math::find_family("uniform"), {0.0, 1.0}});
  const std::vector<Real> outputs = graph::call_routine(routine, routine->collect_inputs(seed));
  builder.require(outputs[0] > 0, [] { return "the statement rejects"; });
  const Real* next = outputs.data() + 1;
  for (const int slot : routine->get_written_slots())
    visit_elements(interpreter.globals()[slot].value, [&](Real& x) { x = *next++; });
}

}  // namespace lockstep::stan
