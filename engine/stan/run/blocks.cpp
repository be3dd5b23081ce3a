// Declares each block's variables to the builder, runs its statements, and checks its constraints at its end.
#include "stan/run/blocks.hpp"

#include <fmt/core.h>

#include <bit>
#include <limits>
#include <memory>

#include "model/plain_builder.hpp"
#include "stan/syntax/variable_uses.hpp"

namespace lockstep::stan {
namespace {

void make_variables(Interpreter& interpreter, Block block, const Interpreter::ValueFactory& make_value) {
  for (const Statement& s : interpreter.program()[block]) {
    interpreter.begin_statement(s.location);
    interpreter.globals()[s.variable->slot].value =
        interpreter.make_variable(s.variable->name, s.variable->sized, make_value);
  }
}

void check_and_store(Interpreter& interpreter, const std::string& name, const SizedType& sized, const Value& value,
                     bool is_stored) {
  for (std::size_t m = 0; m < sized.members.size(); ++m) {
    check_and_store(interpreter, fmt::format("{}.{}", name, m + 1), sized.members[m], value.members()[m], is_stored);
  }
  if (value.is_tuple()) return;
  const Shape shape = value.dims().shape();
  interpreter.builder().require(name, shape, value.elements(), interpreter.evaluate_constraint(sized, value.dims()));
  if (is_stored) interpreter.builder().derived(name, shape, value.elements(), sized.type.base == BaseType::kInt);
}

void run_and_check(Interpreter& interpreter, Block block) {
  interpreter.run(block);
  for (const Statement& s : interpreter.program()[block]) {
    if (s.kind != Statement::Kind::kDeclare) continue;
    const VariableState& variable = interpreter.globals()[s.variable->slot];
    interpreter.begin_statement(s.location, variable.provenance);
    check_and_store(interpreter, s.variable->name, s.variable->sized, variable.value, block != Block::kTransformedData);
  }
}

/// Makes each variable that determines a size in `block` depend on `size_mask` alone.
void mark_size_variables(Interpreter& interpreter, Block block, std::uint64_t size_mask) {
  for (const Statement& s : interpreter.program()[block]) {
    for (const int slot : find_size_variables(interpreter.program(), *s.variable)) {
      DataDependence& dependence = interpreter.globals()[slot].provenance.data;
      if (dependence.variables != 0) dependence = {.variables = size_mask};
    }
  }
}

void mark_data_variables(Interpreter& interpreter) {
  constexpr int kFirstVariableBit = std::bit_width(DataDependence::kDataSizes);
  constexpr int kVariableBitCount = std::numeric_limits<std::uint64_t>::digits - kFirstVariableBit;
  for (const Statement& s : interpreter.program()[Block::kData]) {
    const int slot = s.variable->slot;
    interpreter.globals()[slot].provenance.data.variables = std::uint64_t{1}
                                                            << (kFirstVariableBit + slot % kVariableBitCount);
  }
  mark_size_variables(interpreter, Block::kData, DataDependence::kDataSizes);
  mark_size_variables(interpreter, Block::kParameters, DataDependence::kParameterSizes);
}

void mark_transformed_data(Interpreter& interpreter) {
  // A scalar is a statistic of the data that it depends on, also if a loop has accumulated it.
  for (const Statement& s : interpreter.program()[Block::kTransformedData]) {
    if (s.kind != Statement::Kind::kDeclare || !s.variable->sized.type.is_scalar()) continue;
    DataDependence& dependence = interpreter.globals()[s.variable->slot].provenance.data;
    dependence.reduced_variables |= dependence.variables;
  }
  mark_size_variables(interpreter, Block::kParameters, DataDependence::kParameterSizes);
}

}  // namespace

DataState run_data_blocks(const Program& program, const Data& selected, std::uint64_t seed) {
  const std::unique_ptr<Builder> builder = model::make_plain_builder(seed, selected);
  Interpreter interpreter(program, *builder);
  interpreter.run_with_locations([&] {
    make_variables(interpreter, Block::kData, [&](const std::string& name, const SizedType&, const Dims& dims) {
      return Value(dims, make_traced_data(selected, name));
    });
    mark_data_variables(interpreter);
    run_and_check(interpreter, Block::kTransformedData);
    mark_transformed_data(interpreter);
  });
  DataState state{std::move(interpreter.globals())};
  for (const auto& [location, warning] : interpreter.get_warnings()) state.warnings.push_back(warning);
  return state;
}

void run_model_blocks(const Program& program, const DataState& state, Builder& builder) {
  for (const std::string& warning : state.warnings) builder.warn(warning);
  Interpreter interpreter(program, builder, state.globals);
  interpreter.run_with_locations([&] {
    make_variables(
        interpreter, Block::kParameters, [&](const std::string& name, const SizedType& sized, const Dims& dims) {
          dims.element_count();  // Throws for a size past the limit.
          return Value(dims, builder.parameters(name, dims.shape(), interpreter.evaluate_constraint(sized, dims)));
        });
    run_and_check(interpreter, Block::kTransformedParameters);
    if (builder.needs_density()) {
      interpreter.run(Block::kModel);
      if (interpreter.has_discontinuities()) builder.may_jump();
    }
    if (builder.generating()) run_and_check(interpreter, Block::kGeneratedQuantities);
  });
}

}  // namespace lockstep::stan
