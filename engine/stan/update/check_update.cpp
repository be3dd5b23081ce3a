// An update multiplies the likelihoods of the data sets, each computed on its own. The check runs the program on
// regrouped rows, and compares what each statement contributes. It therefore needs no rule for any particular way in
// which rows may interact, such as centring, lags, row indexes or random numbers in transformed data.
#include "stan/update/check_update.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <iterator>
#include <lockstep/spelling.hpp>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "graph/node.hpp"
#include "model/split.hpp"
#include "model/statement_summary.hpp"
#include "stan/run/blocks.hpp"
#include "stan/syntax/variable_uses.hpp"
#include "stan/update/row_axes.hpp"

namespace lockstep::stan {
namespace {

using model::StatementKey;
using model::StatementRole;
using model::StatementSummary;

/// Sums agree if they differ by less than this fraction of their terms' absolute values. Reordering a sum of a million
/// terms changes it by less than a tenth of that.
constexpr double kRelativeTolerance = 1e-9;

/// The program on one data set.
struct ProgramRun {
  model::ModelSummary summary;
  /// For each slot, the sum of the hashes of the variable's elements after `transformed data`.
  std::vector<std::uint64_t> variable_hashes;
  /// Stands for a statement that does not run on this data set.
  StatementSummary absent_statement;

  const StatementSummary& operator[](const StatementKey& key) const {
    const auto found = summary.statements.find(key);
    return found == summary.statements.end() ? absent_statement : found->second;
  }
};

/// The runs of a Regrouping: the rows as they were given, and regrouped.
struct RegroupedRuns {
  std::vector<ProgramRun> given;
  std::vector<ProgramRun> regrouped;

  template <class Visit>
  void visit_runs(Visit visit) const {
    for (const ProgramRun& run : given) visit(run, -1);
    for (const ProgramRun& run : regrouped) visit(run, 1);
  }
};

std::uint64_t hash_elements(const Value& value) {
  std::uint64_t hash = 0;
  for (const Value& member : value.members()) hash += hash_elements(member);
  for (const Real x : value.elements()) hash += graph::combine_hash(1, std::bit_cast<std::uint64_t>(x.value()));
  return hash;
}

bool are_equal(const StatementSummary& a, const StatementSummary& b) {
  for (std::size_t point = 0; point < a.sums.size(); ++point) {
    if (std::abs(a.sums[point] - b.sums[point]) >
        kRelativeTolerance * std::min(a.magnitudes[point], b.magnitudes[point])) {
      return false;
    }
  }
  return a.hash == b.hash;
}

std::set<StatementKey> collect_keys(const RegroupedRuns& runs, StatementRole role) {
  std::set<StatementKey> keys;
  runs.visit_runs([&](const ProgramRun& run, int) {
    for (const auto& [key, statement] : run.summary.statements) {
      if (key.role == role) keys.insert(key);
    }
  });
  return keys;
}

/// Whether the statement contributes the same whatever the rows are.
bool is_invariant(const RegroupedRuns& runs, const StatementKey& key) {
  bool are_all_equal = true;
  runs.visit_runs(
      [&](const ProgramRun& run, int) { are_all_equal = are_all_equal && are_equal(run[key], runs.given[0][key]); });
  return are_all_equal;
}

/// Whether regrouping changes the sum of the statement's terms over the data sets by a constant at most.
bool is_additive(const RegroupedRuns& runs, const StatementKey& key) {
  std::uint64_t hash_difference = 0;
  bool has_hashes = false;
  std::vector<double> differences(runs.given[0][key].sums.size());
  std::vector<double> magnitudes(differences.size());
  runs.visit_runs([&](const ProgramRun& run, int sign) {
    const StatementSummary& statement = run[key];
    hash_difference += static_cast<std::uint64_t>(sign) * statement.hash;
    has_hashes = has_hashes || statement.hash != 0;
    for (std::size_t point = 0; point < differences.size(); ++point) {
      differences[point] += sign * statement.sums[point];
      magnitudes[point] += statement.magnitudes[point];
    }
  });
  if (has_hashes && hash_difference == 0) return true;
  std::size_t finite_count = 0;
  for (std::size_t i = 0; i < differences.size(); ++i) {
    if (!std::isfinite(differences[i])) continue;
    ++finite_count;
    for (std::size_t j = 0; j < i; ++j) {
      if (std::abs(differences[i] - differences[j]) > kRelativeTolerance * (magnitudes[i] + magnitudes[j]))
        return false;
    }
  }
  return finite_count >= 2;
}

/// Whether the statement may treat the elements of an array as separate observations.
bool may_observe_rows(const StatementSummary& statement) {
  return !statement.has_multivariate_density && (statement.has_formula || statement.expression_count >= 2);
}

class UpdateChecker {
 public:
  UpdateChecker(const Program& program, const Model& model, const UpdateRequest& request)
      : program_(program), model_(model), request_(request), points_(request.draws) {
    std::ranges::copy(model::make_probe_points(model), std::back_inserter(points_));
    data_sets_.given = {run_program(request.earlier), run_program(request.next)};
  }

  void check() {
    check_priors(data_sets_, "differs between the earlier data and the new data" + describe_changed_scalars());
    std::vector<std::string> observed_names;
    for (const ProgramRun& run : data_sets_.given) {
      std::ranges::copy(run.summary.observed_names, std::back_inserter(observed_names));
    }
    const RowAxes axes(program_, request_.earlier, request_.next, observed_names);
    if (axes.has_resizable_axes()) check_concatenation(run_regrouping([&] { return axes.concatenate_rows(); }));
    if (axes.has_fixed_axes() &&
        std::ranges::any_of(collect_keys(data_sets_, StatementRole::kLikelihood),
                            [&](const StatementKey& key) { return may_observe_fixed_rows(key); })) {
      check_row_parameters(axes);
      check_exchange(run_regrouping([&] { return axes.exchange_rows(); }));
    }
    check_statements_without_rows();
  }

 private:
  ProgramRun run_program(const Data& selected) const {
    const DataState state = run_data_blocks(program_, selected, request_.seed);
    ProgramRun run{model::summarise_statements([&](Builder& builder) { run_model_blocks(program_, state, builder); },
                                               selected, model_.parameters(), request_.split, points_)};
    for (const VariableState& variable : state.globals) run.variable_hashes.push_back(hash_elements(variable.value));
    run.absent_statement.sums.resize(points_.size());
    run.absent_statement.magnitudes.resize(points_.size());
    return run;
  }

  RegroupedRuns run_regrouping(const std::function<Regrouping()>& regroup) const try {
    const Regrouping regrouping = regroup();
    const bool is_earlier_data = std::ranges::all_of(request_.earlier.arrays(), [&](const auto& array) {
      return regrouping.earlier_rows.at(array->name).values == array->values;
    });
    RegroupedRuns runs{data_sets_.given};
    if (!is_earlier_data) runs.given[0] = run_program(select_data(program_, regrouping.earlier_rows));
    for (const Data& group : regrouping.groups) runs.regrouped.push_back(run_program(select_data(program_, group)));
    return runs;
  } catch (const Error& error) {
    throw Error(
        fmt::format("an update must equal one fit of all rows, but the program cannot run on the earlier and "
                    "the new rows together: {}",
                    error.what()));
  }

  [[noreturn]] static void refuse(const SourceLocation& location, const std::string& reason) {
    throw Error(fmt::format("{}{}", model::format_location_prefix(location), reason));
  }

  static std::string spell_line(std::string_view option, const SourceLocation& location) {
    return spell_option(option, std::to_string(location.line));
  }

  std::string describe_changed_scalars() const {
    std::string changes;
    for (const auto& earlier : request_.earlier.arrays()) {
      const DataArray& next = request_.next.at(earlier->name);
      if (!earlier->shape.empty() || earlier->values == next.values) continue;
      changes += fmt::format("{}{} changes from {} to {}", changes.empty() ? " (" : ", ", earlier->name,
                             earlier->values[0], next.values[0]);
    }
    return changes.empty() ? changes : changes + ")";
  }

  /// Names the variables of transformed data that are neither constant nor computed row by row.
  std::string describe_row_statistics(const RegroupedRuns& runs) const {
    std::string description;
    std::map<int, std::string> unassigned_names;
    for (const Statement& s : program_[Block::kTransformedData]) {
      if (s.kind == Statement::Kind::kDeclare) unassigned_names[s.variable->slot] = s.variable->name;
      if (s.kind == Statement::Kind::kDeclare && s.operands.empty()) continue;
      for (const int slot : find_variable_uses(s).written) {
        const auto name = unassigned_names.extract(slot);
        std::uint64_t hash_difference = 0;
        std::set<std::uint64_t> hashes;
        runs.visit_runs([&](const ProgramRun& run, int sign) {
          hash_difference += static_cast<std::uint64_t>(sign) * run.variable_hashes[slot];
          hashes.insert(run.variable_hashes[slot]);
        });
        if (!name || hash_difference == 0 || hashes.size() == 1) continue;
        description +=
            fmt::format("\n{}'{}' is computed from several rows",
                        model::format_location_prefix(program_.source.get_source_location(s.location)), name.mapped());
      }
    }
    return description;
  }

  [[noreturn]] void refuse_row_interaction(const RegroupedRuns& runs, const StatementKey& key,
                                           const char* subject) const {
    refuse(key.location,
           fmt::format("this {} changes with the grouping of the rows, as with a mean, a lag or a row's index, so an "
                       "update would differ from one fit of all rows. Sample all rows together, or give such values as "
                       "fixed data.{}",
                       subject, describe_row_statistics(runs)));
  }

  void check_priors(const RegroupedRuns& runs, const std::string& predicate) const {
    for (const StatementRole role : {StatementRole::kBounds, StatementRole::kPrior}) {
      for (const StatementKey& key : collect_keys(runs, role)) {
        if (is_invariant(runs, key)) continue;
        refuse(key.location,
               fmt::format("{} {}. An update keeps the earlier prior; to change it, sample all rows together.",
                           role == StatementRole::kBounds ? "a bound of this parameter" : "this prior", predicate));
      }
    }
  }

  /// An update applies the checks of all data sets.
  void check_rejections(const RegroupedRuns& runs) const {
    std::map<std::uint64_t, StatementKey> given;
    std::map<std::uint64_t, StatementKey> regrouped;
    runs.visit_runs([&](const ProgramRun& run, int sign) {
      for (const auto& [key, statement] : run.summary.statements) {
        for (const std::uint64_t hash : statement.check_hashes) (sign < 0 ? given : regrouped).emplace(hash, key);
      }
    });
    for (const auto& [checks, others] : {std::pair(&given, &regrouped), std::pair(&regrouped, &given)}) {
      for (const auto& [hash, key] : *checks) {
        if (!others->contains(hash)) refuse_row_interaction(runs, key, "check");
      }
    }
  }

  void collect_row_statements(const RegroupedRuns& runs) {
    runs.visit_runs([&](const ProgramRun& run, int) {
      for (const auto& [key, statement] : run.summary.statements) {
        if (!is_invariant(runs, key)) row_statements_.insert(key);
      }
    });
  }

  void check_concatenation(const RegroupedRuns& runs) {
    check_priors(runs, "depends on the rows of the data");
    collect_row_statements(runs);
    for (const StatementKey& key : collect_keys(runs, StatementRole::kLikelihood)) {
      if (row_statements_.contains(key) && !is_additive(runs, key)) refuse_row_interaction(runs, key, "likelihood");
    }
    check_rejections(runs);
    for (const StatementKey& key : collect_keys(runs, StatementRole::kTransformedParameter)) {
      const std::size_t element_count = runs.regrouped[0][key].expression_count;
      const bool has_rows = std::ranges::any_of(
          runs.given, [&](const ProgramRun& run) { return run[key].expression_count != element_count; });
      if (row_statements_.contains(key) && !has_rows)
        check_transformed_parameter(key, "depends on the rows of the data");
    }
  }

  bool may_observe_fixed_rows(const StatementKey& key) const {
    return key.role == StatementRole::kLikelihood && !row_statements_.contains(key) &&
           may_observe_rows(data_sets_.given[1][key]);
  }

  void check_row_parameters(const RowAxes& axes) const {
    for (const Declaration* parameter : axes.find_row_parameters()) {
      const SourceLocation location = program_.source.get_source_location(parameter->location);
      if (model::contains_line(request_.split.prior_lines, location)) continue;
      refuse(location, fmt::format("the parameter {} has an element for each row, so the new rows would share the "
                                   "elements of the earlier rows. Sample all rows together, or give {} if each new row "
                                   "measures the same quantity again.",
                                   parameter->name, spell_line("prior_line", location)));
    }
  }

  void check_exchange(const RegroupedRuns& runs) {
    check_priors(runs, "depends on the rows of the data");
    for (const StatementKey& key : collect_keys(runs, StatementRole::kLikelihood)) {
      // A statement on resizable rows that also reads these arrays has a separate copy of them for each data set.
      if (may_observe_fixed_rows(key) && !is_additive(runs, key)) refuse_row_interaction(runs, key, "likelihood");
    }
    collect_row_statements(runs);
  }

  /// A transformed parameter, such as a non-centred effect, may be part of the prior.
  void check_transformed_parameter(const StatementKey& key, const std::string& predicate) const {
    if (model::contains_line(request_.split.likelihood_lines, key.location)) return;
    refuse(key.location,
           fmt::format("this {} {}, so it would have another meaning in each data set. Sample all rows together, or "
                       "give {} if it belongs to each data set's likelihood.",
                       key.role == StatementRole::kPriorCheck ? "check" : "transformed parameter", predicate,
                       spell_line("likelihood_line", key.location)));
  }

  void check_statements_without_rows() const {
    for (const StatementRole role : {StatementRole::kPriorCheck, StatementRole::kTransformedParameter}) {
      for (const StatementKey& key : collect_keys(data_sets_, role)) {
        if (row_statements_.contains(key) || is_invariant(data_sets_, key)) continue;
        check_transformed_parameter(key,
                                    "differs between the earlier data and the new data" + describe_changed_scalars());
      }
    }
    for (const StatementKey& key : collect_keys(data_sets_, StatementRole::kLikelihood)) {
      const StatementSummary& statement = data_sets_.given[1][key];
      const bool has_new_data = statement.observes_datum || (statement.depends_on_data && !request_.has_carried_values);
      if (has_new_data || !statement.depends_on_parameters || row_statements_.contains(key) ||
          !is_invariant(data_sets_, key)) {
        continue;
      }
      refuse(key.location,
             fmt::format("this likelihood is the same for the earlier data and the new data, so it would count twice. "
                         "Give all its data anew, or count it once with {}.",
                         spell_line("prior_line", key.location)));
    }
  }

  const Program& program_;
  const Model& model_;
  const UpdateRequest& request_;
  std::vector<model::ParameterValues> points_;
  /// The earlier and the new data, without regrouping.
  RegroupedRuns data_sets_;
  /// The statements whose contribution depends on the rows.
  std::set<StatementKey> row_statements_;
};

}  // namespace

void check_update(const Program& program, const Model& model, const UpdateRequest& request) {
  UpdateChecker(program, model, request).check();
}

}  // namespace lockstep::stan
