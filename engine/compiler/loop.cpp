// From a shape to a loop: substitute the uniform constants, differentiate, then lower.
#include "compiler/loop.hpp"

#include <cmath>

#include "compiler/cost.hpp"
#include "compiler/lower.hpp"
#include "graph/derivative.hpp"

namespace lockstep::compiler {
namespace {

/// More tiles than this would not fit the first-level cache.
constexpr std::size_t kMaxLogTileCount = 3;

Address get_tile_address(std::size_t tile_index) {
  return {Address::Space::kTile, false, static_cast<std::uint32_t>(tile_index * kTileRowCount)};
}

/// A constant that is equal in all rows. It is a literal, which simplifies, except that a 0 stays data: the graph has
/// kept that operation, and x + 0 differs from x in the sign of a zero.
Real make_uniform_constant(double value) { return value == 0 ? Real::make_datum(value, 0) : Real(value); }

/// Records one row of a group. The first inputs are the operands and the matrix products, which have adjoints.
class LoopBuilder {
 public:
  LoopBuilder(const Graph& graph, const ExpressionGroup& group, const Table& table)
      : recording_(loop_.graph), group_(group) {
    loop_.is_exact = group.is_exact;
    loop_.keeps_divisions = group.keeps_divisions;
    std::vector<Real> operands;
    std::vector<Real> products;
    for (const Address& address : table.operands) operands.push_back(add_source(address));
    for (std::size_t k = 0; k < group.products.column_count; ++k) products.push_back(add_source(get_tile_address(k)));
    std::vector<Real> values;
    for (const ShapeNode& node : group.shape) {
      switch (node.kind) {
        case ShapeNode::Kind::kOperandColumn: values.push_back(operands[node.column]); break;
        case ShapeNode::Kind::kProductColumn: values.push_back(products[node.column]); break;
        case ShapeNode::Kind::kConstantColumn: {
          const std::optional<Address>& address = table.constants[node.column];
          values.push_back(address ? add_source(*address)
                                   : make_uniform_constant(group.constants.get_cell(0, node.column)));
          break;
        }
        case ShapeNode::Kind::kOperation: values.push_back(record_operation(graph, node, values)); break;
      }
    }
    root_ = values.back();
  }

  Real get_root() const { return root_; }
  Loop& get_loop() { return loop_; }

  Real add_source(Address address) {
    loop_.sources.push_back(address);
    return loop_.graph.add_input();
  }

  void add_store(Address address, Real value, OutputMask required_for) {
    loop_.sinks.push_back({address, loop_.graph.intern_real(value), false, required_for});
  }

  void add_accumulation(Address address, Real value, OutputMask required_for) {
    if (!graph::is_literal(value, 0))
      loop_.sinks.push_back({address, loop_.graph.intern_real(value), true, required_for});
  }

  /// Returns the index of the sink of operand `carried_column`, if it has one.
  std::optional<std::size_t> add_adjoint_sinks(Real seed, std::optional<std::size_t> carried_column = {}) {
    const std::size_t operand_count = group_.operands.column_count;
    const std::vector<Real> adjoints =
        differentiate(loop_.graph, root_, seed, operand_count + group_.products.column_count, group_.is_guarded);
    std::optional<std::size_t> carried_sink_index;
    for (std::size_t k = 0; k < operand_count; ++k) {
      if (k == carried_column && !graph::is_literal(adjoints[k], 0)) carried_sink_index = loop_.sinks.size();
      add_accumulation(loop_.sources[k].get_adjoint(), adjoints[k], kGradient);
    }
    for (std::size_t k = operand_count; k < adjoints.size(); ++k) add_store(loop_.sources[k], adjoints[k], kGradient);
    return carried_sink_index;
  }

  /// Returns `weight * x` without the logs that are summands of `x`, and writes the arguments of those to tiles.
  Real defer_logs(Real x, double weight) {
    if (x.is_known() || std::abs(weight) > kMaxReassociatedWeight) return weight * x;
    const Graph& graph = loop_.graph;
    const Node node = graph[graph::get_node_id(x)];
    const auto get_operand = [&](int i) { return graph.get_real(node.operands[i]); };
    const graph::Function* function = node.op == Op::kApply ? &graph.get_function(node) : nullptr;
    if (node.op == Op::kLog || function == &graph::kLog1p) {
      if (loop_.log_weights.size() == kMaxLogTileCount) return weight * x;
      const Address tile = get_tile_address(group_.products.column_count + loop_.log_weights.size());
      add_store(tile, function != nullptr ? 1 + get_operand(0) : get_operand(0), kValue);
      loop_.log_weights.push_back(weight);
      return 0;
    }
    const std::size_t previous_log_count = loop_.log_weights.size();
    Real remainder = 0;
    if (function != nullptr && function->expand != nullptr && !group_.is_exact) {
      remainder = defer_logs(function->expand(get_operand(0), get_operand(1), get_operand(2)), weight);
    } else {
      visit_linear_operands(graph, node, weight, [&](NodeId operand, double operand_weight) {
        remainder += defer_logs(graph.get_real(operand), operand_weight);
      });
    }
    return loop_.log_weights.size() > previous_log_count ? remainder : weight * x;
  }

 private:
  /// `values` holds the earlier nodes of the shape.
  static Real record_operation(const Graph& source, const ShapeNode& node, std::span<const Real> values) {
    const auto get_operand = [&](int i) { return i < get_arity(node.op) ? values[node.operands[i]] : Real(0); };
    if (node.op == Op::kTerm) return get_operand(0);
    return apply_op_of_node(source, {node.op, node.function_index, {}}, get_operand(0), get_operand(1), get_operand(2));
  }

  Loop loop_;
  graph::Recording recording_;
  const ExpressionGroup& group_;
  Real root_;
};

}  // namespace

double Loop::compute_row_cost(OutputMask requested) const {
  double cost = 0;
  for (NodeId id = 1; id < graph.size(); ++id) {
    if ((required_for[id] & requested) != 0 && !is_invariant[id]) cost += get_op_cost(graph[id].op);
  }
  // A sink with a fixed address stays in a register. Any other also accesses memory.
  for (const Sink& sink : sinks) {
    if ((sink.required_for & requested) != 0) cost += sink.address.is_fixed ? 1 : 2;
  }
  return cost;
}

Loop make_forward_loop(const Graph& graph, const ExpressionGroup& group, const Table& table) {
  LoopBuilder builder(graph, group, table);
  builder.add_store(table.result, builder.get_root(), kValueAndGradient);
  if (table.carried_column) builder.get_loop().carried_value = {*table.carried_column, 0};
  return lower_loop(builder.get_loop());
}

Loop make_reverse_loop(const Graph& graph, const ExpressionGroup& group, const Table& table) {
  LoopBuilder builder(graph, group, table);
  Loop& loop = builder.get_loop();
  loop.is_reverse = true;
  const std::size_t seed_index = loop.sources.size();
  const Real seed = builder.add_source(table.result.get_adjoint());
  if (const auto sink_index = builder.add_adjoint_sinks(seed, table.carried_column)) {
    loop.carried_value = {seed_index, *sink_index};
  }
  builder.add_store(table.result.get_adjoint(), 0, kGradient);
  // The value of the row is still in its slot, so the derivatives need not recompute it.
  const Real stored_value = builder.add_source(table.result);
  return lower_loop(loop, {graph::get_node_id(builder.get_root()), graph::get_node_id(stored_value)});
}

Loop make_term_loop(const Graph& graph, const ExpressionGroup& group, const Table& table, bool with_gradient,
                    bool defer_logs) {
  LoopBuilder builder(graph, group, table);
  const Real value = defer_logs ? builder.defer_logs(builder.get_root(), 1) : builder.get_root();
  builder.add_accumulation(table.result, value, kValue);
  if (with_gradient) builder.add_adjoint_sinks(1);
  return lower_loop(builder.get_loop());
}

}  // namespace lockstep::compiler
