// List scheduling: pick the group whose ready row is earliest in the graph, and run its rows until none is ready.
#include "compiler/schedule.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

namespace lockstep::compiler {
namespace {

template <class T>
void permute_rows(std::vector<T>& cells, std::size_t column_count, const std::vector<std::uint32_t>& order) {
  const std::vector<T> original = cells;
  for (std::size_t i = 0; i < order.size(); ++i) {
    std::copy_n(original.begin() + order[i] * column_count, column_count, cells.begin() + i * column_count);
  }
}

class Scheduler {
  using Kind = ExpressionGroup::Kind;

 public:
  Scheduler(const Graph& graph, std::vector<ExpressionGroup>& groups)
      : graph_(graph),
        groups_(groups),
        task_of_node_(graph.size()),
        ready_rows_(groups.size()),
        scheduled_counts_(groups.size()) {}

  std::vector<RowRange> schedule() && {
    make_tasks();
    link_dependences();
    for (std::uint32_t task = 1; task < tasks_.size(); ++task) {
      if (tasks_[task].pending_operand_count == 0) mark_ready(task);
    }
    std::vector<RowRange> ranges;
    while (!ready_groups_.empty()) {
      const std::uint32_t group_index = ready_groups_.top().second;
      ready_groups_.pop();
      ranges.push_back(schedule_ready_rows(group_index));
    }
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      ExpressionGroup& group = groups_[i];
      if (group.kind != Kind::kStored) continue;
      permute_rows(group.roots, 1, ready_rows_[i]);
      permute_rows(group.operands.cells, group.operands.column_count, ready_rows_[i]);
      permute_rows(group.constants.cells, group.constants.column_count, ready_rows_[i]);
    }
    return ranges;
  }

 private:
  /// One row of a group of stored values, or a whole product or call. Task 0 stands for none.
  struct Task {
    std::uint32_t group_index;
    std::uint32_t row;
    std::uint32_t pending_operand_count = 0;
  };

  void make_tasks() {
    for (std::uint32_t i = 0; i < groups_.size(); ++i) {
      if (groups_[i].kind == Kind::kTerms) continue;
      for (std::uint32_t row = 0; row < groups_[i].get_row_count(); ++row) {
        if (row == 0 || groups_[i].kind == Kind::kStored) tasks_.push_back({i, row});
        task_of_node_[groups_[i].roots[row]] = static_cast<std::uint32_t>(tasks_.size() - 1);
      }
    }
  }

  /// Calls `visit(writer, reader)` for each pair of tasks with a dependence.
  template <class Visit>
  void for_each_dependence(Visit visit) {
    for (std::uint32_t task = 1; task < tasks_.size(); ++task) {
      poll_cancellation(task);
      const ExpressionGroup& group = groups_[tasks_[task].group_index];
      const auto operands =
          group.has_shape() ? group.operands.get_row(tasks_[task].row) : graph_.get_operands(group.array_node);
      for (const NodeId operand : operands) {
        if (task_of_node_[operand] != 0) visit(task_of_node_[operand], task);
      }
    }
  }

  void link_dependences() {
    reader_offsets_.resize(tasks_.size() + 1);
    for_each_dependence([&](std::uint32_t writer, std::uint32_t reader) {
      ++reader_offsets_[writer + 1];
      ++tasks_[reader].pending_operand_count;
    });
    std::partial_sum(reader_offsets_.begin(), reader_offsets_.end(), reader_offsets_.begin());
    readers_.resize(reader_offsets_.back());
    std::vector<std::size_t> next_offsets = reader_offsets_;
    for_each_dependence([&](std::uint32_t writer, std::uint32_t reader) { readers_[next_offsets[writer]++] = reader; });
  }

  void mark_ready(std::uint32_t task) {
    const std::uint32_t group_index = tasks_[task].group_index;
    const std::uint32_t row = tasks_[task].row;
    if (ready_rows_[group_index].size() == scheduled_counts_[group_index]) {
      ready_groups_.emplace(groups_[group_index].roots[row], group_index);
    }
    ready_rows_[group_index].push_back(row);
  }

  RowRange schedule_ready_rows(std::uint32_t group_index) {
    const ExpressionGroup& group = groups_[group_index];
    const std::vector<std::uint32_t>& ready_rows = ready_rows_[group_index];
    std::size_t& scheduled_count = scheduled_counts_[group_index];
    const std::size_t first_row = scheduled_count;
    const std::size_t initially_ready_count = ready_rows.size();
    for (; scheduled_count < ready_rows.size(); ++scheduled_count) {
      const std::uint32_t task = task_of_node_[group.roots[ready_rows[scheduled_count]]];
      poll_cancellation(task);
      for (std::size_t i = reader_offsets_[task]; i < reader_offsets_[task + 1]; ++i) {
        if (--tasks_[readers_[i]].pending_operand_count == 0) mark_ready(readers_[i]);
      }
    }
    return {group_index, first_row, group.has_shape() ? scheduled_count - first_row : group.get_row_count(),
            scheduled_count > initially_ready_count};
  }

  /// The root of a group's first ready row, and the index of the group.
  using ReadyGroup = std::pair<NodeId, std::uint32_t>;

  const Graph& graph_;
  std::vector<ExpressionGroup>& groups_;
  std::vector<Task> tasks_{1};
  FlatArray<std::uint32_t> task_of_node_;
  /// The readers of each task, in compressed sparse rows.
  std::vector<std::size_t> reader_offsets_;
  std::vector<std::uint32_t> readers_;
  /// For each group, its rows in the order in which they became ready, and how many of those are scheduled.
  std::vector<std::vector<std::uint32_t>> ready_rows_;
  std::vector<std::size_t> scheduled_counts_;
  std::priority_queue<ReadyGroup, std::vector<ReadyGroup>, std::greater<>> ready_groups_;
};

}  // namespace

std::vector<RowRange> schedule_stored_values(const Graph& graph, std::vector<ExpressionGroup>& groups) {
  return Scheduler(graph, groups).schedule();
}

}  // namespace lockstep::compiler
