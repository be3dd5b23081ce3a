// The passes of the compiler, in order.
#include "compiler/loop_program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/native_selection.hpp"
#include "compiler/squares.hpp"
#include "compiler/terms.hpp"

namespace lockstep::compiler {
namespace {

/// With fewer rows, merging the logs of a loop saves less than the pass over a tile costs.
constexpr std::size_t kMinDeferredLogRowCount = 4;

/// A chunk has at least this much work, about 100 µs for a block, which hides the cost of scheduling it.
constexpr double kMinChunkWork = 2e5;
/// Each chunk has its own adjoints. With this much work for each slot, adding them up costs about 1%.
constexpr double kMinChunkWorkPerSlot = 100;
/// Fewer chunks gain less than waking other threads costs, and more are not needed to balance their load.
constexpr double kMinChunkCount = 4;
constexpr double kMaxChunkCount = 256;

std::size_t choose_chunk_count(double work, Slot slot_count) {
  const double count = std::min({work / kMinChunkWork, work / (kMinChunkWorkPerSlot * slot_count), kMaxChunkCount});
  return count < kMinChunkCount ? 1 : std::bit_floor(static_cast<std::size_t>(count));
}

/// Compiles the groups of one graph.
struct GroupCompiler {
  CompiledGroup compile_group(const ExpressionGroup& group, std::span<const RowRange> ranges, bool is_native) const {
    const std::size_t row_count = group.get_row_count();
    switch (group.kind) {
      case ExpressionGroup::Kind::kTerms: return compile_terms(group, is_native);
      case ExpressionGroup::Kind::kStored: return compile_stored_values(group, ranges, is_native);
      case ExpressionGroup::Kind::kProduct:
        return StoredProduct{make_product(row_count, [&](std::size_t row) { return group.roots[row]; }),
                             slots.get_slot(group.roots.front()), row_count};
      case ExpressionGroup::Kind::kCall: break;
    }
    return RoutineCall{graph.get_routine(group.array_node), slots.get_slots(graph.get_operands(group.array_node)),
                       slots.get_slot(group.roots.front()), row_count};
  }

  TableLoops compile_stored_values(const ExpressionGroup& group, std::span<const RowRange> ranges,
                                   bool is_native) const {
    Table table(group, slots, ranges);
    Loop loop = make_forward_loop(graph, group, table);
    TableLoops loops{std::move(table), is_native, std::move(loop)};
    if (with_gradient) loops.reverse = make_reverse_loop(graph, group, loops.table);
    return loops;
  }

  TableLoops compile_terms(const ExpressionGroup& group, bool is_native) const {
    const std::size_t row_count = group.get_row_count();
    const bool defer_logs = is_native && row_count >= kMinDeferredLogRowCount;
    Table table(group, slots, {});
    Loop loop = make_term_loop(graph, group, table, with_gradient, defer_logs);
    TableLoops loops{std::move(table), is_native, std::move(loop)};
    for (std::size_t k = 0; k < group.products.column_count; ++k) {
      loops.fused_products.push_back(
          make_product(row_count, [&](std::size_t row) { return group.products.get_cell(row, k); }));
    }
    if (is_native) {
      const double work = static_cast<double>(row_count) * loops.compute_forward_row_cost(kValueAndGradient);
      loops.chunk_count = choose_chunk_count(work, slots.get_slot_count());
    }
    return loops;
  }

  /// `get_dot(row)` is the kDot node of each row. All have the same list.
  template <class GetDot>
  MatrixProduct make_product(std::size_t row_count, GetDot get_dot) const {
    MatrixProduct product{slots.get_slots(graph.get_operands(graph[get_dot(0)])), {}};
    product.coefficients.reserve(row_count * product.operand_slots.size());
    for (std::size_t row = 0; row < row_count; ++row) {
      poll_cancellation(row);
      const auto coefficients = graph.get_coefficients(graph[get_dot(row)]);
      product.coefficients.insert(product.coefficients.end(), coefficients.begin(), coefficients.end());
    }
    return product;
  }

  const Graph& graph;
  const SlotAssignment& slots;
  bool with_gradient;
};

/// The program that adds up `terms` and stores `outputs`.
LoopProgram compile_roots(const Graph& graph, std::span<const NodeId> terms, std::span<const NodeId> outputs,
                          const Options& options) {
  std::vector<ExpressionGroup> groups = group_expressions(graph, partition_graph(graph, terms, outputs));
  // Outputs are computed once for each stored draw, so reciprocals would save no measurable time.
  for (ExpressionGroup& group : groups) group.keeps_divisions = group.keeps_divisions || !outputs.empty();
  const std::vector<RowRange> schedule = schedule_stored_values(graph, groups);
  const SlotAssignment slots(graph, groups);
  const std::vector<bool> is_native = select_native_groups(graph, groups, !outputs.empty(), options);

  LoopProgram program{.forward_pass = schedule,
                      .has_gradient = options.with_gradient,
                      .input_count = graph.get_input_count(),
                      .slot_count = slots.get_slot_count(),
                      .constants = slots.get_constants(),
                      .output_slots = slots.get_slots(outputs)};
  if (options.with_gradient) program.reverse_pass.assign(schedule.rbegin(), schedule.rend());
  // The interpreted terms are adjacent, so that they form one sequence of bytecode.
  for (const bool selects_native : {false, true}) {
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (groups[i].kind != ExpressionGroup::Kind::kTerms || is_native[i] != selects_native) continue;
      program.forward_pass.push_back({i, 0, groups[i].get_row_count()});
    }
  }

  std::vector<std::vector<RowRange>> group_ranges(groups.size());
  for (const RowRange& range : schedule) group_ranges[range.group_index].push_back(range);
  const GroupCompiler group_compiler{graph, slots, options.with_gradient};
  program.groups.reserve(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    core::check_cancellation();
    // The move frees each group's columns as soon as its table exists.
    const ExpressionGroup group = std::move(groups[i]);
    program.groups.push_back(group_compiler.compile_group(group, group_ranges[i], is_native[i]));
  }
  return program;
}

}  // namespace

double TableLoops::compute_forward_row_cost(OutputMask requested) const {
  const double pass_count = (requested & kGradient) != 0 ? 2 : 1;
  double cost = forward.compute_row_cost(requested);
  for (const MatrixProduct& product : fused_products)
    cost += pass_count * static_cast<double>(product.operand_slots.size());
  return cost;
}

LoopProgram compile_sum(Graph graph, Real sum, const Options& options) {
  const NodeId root = graph.intern_real(sum);
  graph.release_intern_tables();
  const UseCounts use_counts = count_uses(graph, {&root, 1});
  WeightedSum weighted_sum = flatten_sum(graph, use_counts, root);
  if (options.compress_squares) compress_squares(graph, use_counts, weighted_sum.terms);
  const std::vector<NodeId> terms = join_by_observation(graph, std::move(weighted_sum.terms));
  LoopProgram program = compile_roots(graph, terms, {}, options);
  program.sum_offset = weighted_sum.constant;
  return program;
}

LoopProgram compile_outputs(const Graph& graph, std::span<const Real> outputs, const Options& options) {
  std::vector<NodeId> unknown_outputs;
  for (const Real output : outputs) {
    if (!output.is_known()) unknown_outputs.push_back(graph::get_node_id(output));
  }
  Options forward_options = options;
  forward_options.with_gradient = false;
  LoopProgram program = compile_roots(graph, {}, unknown_outputs, forward_options);

  const std::vector<Slot> unknown_slots = std::exchange(program.output_slots, {});
  auto next_unknown_slot = unknown_slots.begin();
  for (const Real output : outputs) {
    if (output.is_known()) program.constants.push_back({program.slot_count++, output.value()});
    program.output_slots.push_back(output.is_known() ? program.constants.back().slot : *next_unknown_slot++);
  }
  return program;
}

}  // namespace lockstep::compiler
