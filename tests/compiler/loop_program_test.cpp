// The structure of loop programs, and the choice of native loops. The backend's tests check their values.
#include "compiler/loop_program.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

namespace lockstep::compiler {
namespace {

/// Compiles the sum of `make_term(x, datum)` over `row_count` distinct data, for one input x.
template <class MakeTerm>
LoopProgram compile_rows(std::uint32_t row_count, MakeTerm make_term, const Options& options = {}) {
  Graph graph;
  Real sum = 0;
  {
    const graph::Recording recording(graph);
    const Real x = graph.add_input();
    for (std::uint32_t row = 0; row < row_count; ++row) sum += make_term(x, Real::make_datum(2 + row, row));
  }
  return compile_sum(std::move(graph), sum, options);
}

Real record_exp_term(Real x, Real datum) { return exp(x * datum); }

const TableLoops& get_only_loops(const LoopProgram& program) {
  EXPECT_EQ(program.groups.size(), 1);
  return std::get<TableLoops>(program.groups.at(0));
}

bool is_native(std::uint32_t row_count, const Options& options = {}) {
  const LoopProgram program = compile_rows(row_count, record_exp_term, options);
  return get_only_loops(program).is_native;
}

TEST(LoopProgram, StoresOnlyTheColumnsThatVary) {
  const LoopProgram program = compile_rows(100, record_exp_term);
  const Table& table = get_only_loops(program).table;
  EXPECT_EQ(table.row_count, 100);
  EXPECT_EQ(table.row_stride, sizeof(double));
  EXPECT_EQ(program.slot_count, 1);
  EXPECT_TRUE(program.reverse_pass.empty());
}

TEST(LoopProgram, MergesTheLogsOfANativeLoop) {
  const LoopProgram program = compile_rows(100, [](Real x, Real datum) { return -3 * log(x + datum); });
  EXPECT_EQ(get_only_loops(program).forward.log_weights, std::vector{-3.0});
}

TEST(LoopProgram, KeepsTheStateOfARecurrenceInARegister) {
  Real state = 0;
  const LoopProgram program = compile_rows(100, [&](Real x, Real datum) {
    state = sqrt(state.is_known() ? x : state * x + datum);
    return exp(state);
  });
  const auto range = std::ranges::find(program.forward_pass, true, &RowRange::has_loop_carried_dependence);
  ASSERT_NE(range, program.forward_pass.end());
  const auto& loops = std::get<TableLoops>(program.groups[range->group_index]);
  EXPECT_GT(range->row_count, 90);
  EXPECT_TRUE(loops.forward.carried_value);
  EXPECT_TRUE(loops.reverse.value().carried_value);
}

TEST(LoopProgram, SplitsOnlyLongTablesIntoChunks) {
  const LoopProgram short_program = compile_rows(1000, record_exp_term);
  const LoopProgram long_program = compile_rows(100'000, record_exp_term);
  EXPECT_EQ(get_only_loops(short_program).chunk_count, 1);
  EXPECT_GE(get_only_loops(long_program).chunk_count, 4);
}

TEST(NativeCodePolicy, InterpretsLoopsWithLittleWork) {
  EXPECT_FALSE(is_native(10));
  EXPECT_TRUE(is_native(10, {.native_code_policy = {.min_total_work = 0}}));
  EXPECT_FALSE(is_native(3, {.native_code_policy = {.min_total_work = 0}}));
}

TEST(NativeCodePolicy, AppliesTheBudgetOnlyToShortLoops) {
  const Options no_budget{.native_code_policy = {.node_budget = 0}};
  EXPECT_TRUE(is_native(47));
  EXPECT_FALSE(is_native(47, no_budget));
  EXPECT_TRUE(is_native(48, no_budget));
}

TEST(NativeCodePolicy, IsOverriddenByTheExecutionMode) {
  EXPECT_TRUE(is_native(1, {.mode = ExecutionMode::kNative}));
  EXPECT_FALSE(is_native(1000, {.mode = ExecutionMode::kInterpreted}));
}

}  // namespace
}  // namespace lockstep::compiler
