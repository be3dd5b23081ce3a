// Sizes, sums, moments, norms and the other functions of all elements of a container.
#include <lockstep/functions.hpp>

#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

using Reals = std::span<const Real>;

Real convert_count(std::size_t n) { return static_cast<double>(n); }

std::size_t count_elements(const Value& value) {
  if (!value.is_tuple()) return value.size();
  std::size_t total = 0;
  for (const Value& member : value.members()) total += count_elements(member);
  return total;
}

Reals get_non_empty_elements(const BuiltinCall& call) {
  if (call[0].size() == 0) call.fail("the container is empty");
  return call.get_elements(0);
}

Value find_extremum(const BuiltinCall& call, Real (*select_better)(Real, Real), double empty_value) {
  const Reals values = call.get_type(0).base == BaseType::kInt ? get_non_empty_elements(call) : call.get_elements(0);
  if (values.empty()) return Real(empty_value);
  Real best = values[0];
  for (const Real x : values.subspan(1)) best = select_better(x, best);
  return best;
}

Real compute_mean(Reals values) { return sum(values) / convert_count(values.size()); }

Real compute_variance(Reals values) {
  if (values.size() == 1) return 0;
  const Real mean = compute_mean(values);
  Real sum_of_squares = 0;
  for (const Real x : values) sum_of_squares += square(x - mean);
  return sum_of_squares / convert_count(values.size() - 1);
}

Real compute_squared_distance(const BuiltinCall& call) {
  call.check_equal_sizes(call[0].size(), call[1].size());
  Real sum_of_squares = 0;
  for (std::size_t i = 0; i < call[0].size(); ++i)
    sum_of_squares += square(call.get_elements(0)[i] - call.get_elements(1)[i]);
  return sum_of_squares;
}

/// With an array of vectors of log densities, the sum over the array.
Value compute_log_mixture(const BuiltinCall& call) {
  const Reals weights = call.get_elements(0);
  call.require_in(math::Domain::kProbability, "weight", weights);
  // Stan requires finite log densities. A component that the data alone exclude is accepted, as in a scalar log_mix.
  for (const Real& density : call.get_elements(1)) {
    call.require_in(density.is_known() ? math::Domain::kAny : math::Domain::kFinite, "log density", {&density, 1});
  }
  const Matrix densities = call[1].dims().rank() == 2 ? call.get_matrix(1) : call[1].as_matrix(1, call[1].size());
  call.check_equal_sizes(weights.size(), densities.cols());
  Real total = 0;
  std::vector<Real> terms(weights.size());
  for (std::size_t n = 0; n < densities.rows(); ++n) {
    for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = log(weights[k]) + densities(n, k);
    total += log_sum_exp(terms);
  }
  return total;
}

}  // namespace

FunctionGroup make_reduction_functions() {
  using C = const BuiltinCall&;
  const std::string int_preserving_signatures = "N(N[]); real(M)";
  const std::string real_signatures = "real(real[]); real(M)";
  return {"Sizes and reductions",
          {{"size", "int(any)",
            [](C c) -> Value { return convert_count(c.get_type(0).array_rank > 0 ? c[0].dims()[0] : c[0].size()); }},
           {"num_elements", "int(any)", [](C c) -> Value { return convert_count(count_elements(c[0])); }},
           {"rows", "int(M)", [](C c) -> Value { return convert_count(c.get_matrix(0).rows()); }},
           {"cols", "int(M)", [](C c) -> Value { return convert_count(c.get_matrix(0).cols()); }},
           {"dims", "int[](any)",
            [](C c) -> Value {
              // To Stan a vector is a matrix of one column.
              Shape shape = c[0].dims().shape();
              if (c.get_type(0).base == BaseType::kVector) shape.push_back(1);
              if (c.get_type(0).base == BaseType::kRowVector) shape.insert(shape.end() - 1, 1);
              return std::vector<Real>(shape.begin(), shape.end());
            }},
           {"sum", int_preserving_signatures, [](C c) -> Value { return sum(c.get_elements(0)); }},
           {"prod", int_preserving_signatures,
            [](C c) -> Value {
              Real product = 1;
              for (const Real x : c.get_elements(0)) product *= x;
              return product;
            }},
           {"min", int_preserving_signatures, [](C c) { return find_extremum(c, min, kInfinity); }},
           {"max", int_preserving_signatures, [](C c) { return find_extremum(c, max, -kInfinity); }},
           {"mean", real_signatures, [](C c) -> Value { return compute_mean(get_non_empty_elements(c)); }},
           {"variance", real_signatures, [](C c) -> Value { return compute_variance(get_non_empty_elements(c)); }},
           {"sd", real_signatures, [](C c) -> Value { return sqrt(compute_variance(get_non_empty_elements(c))); }},
           {"log_sum_exp", real_signatures, [](C c) -> Value { return log_sum_exp(c.get_elements(0)); }},
           {"log_mix", "real(list, list); real(list, V[])", compute_log_mixture},
           {"norm1", "real(list)",
            [](C c) -> Value {
              Real total = 0;
              for (const Real x : c.get_elements(0)) total += abs(x);
              return total;
            }},
           {"norm2", "real(list)", [](C c) -> Value { return sqrt(dot(c.get_elements(0), c.get_elements(0))); }},
           {"squared_distance", "real(real, real); real(list, list)",
            [](C c) -> Value { return compute_squared_distance(c); }},
           {"distance", "real(real, real); real(list, list)",
            [](C c) -> Value { return sqrt(compute_squared_distance(c)); }},
           {"cumulative_sum", "N[](N[]); V(V)",
            [](C c) -> Value {
              std::vector<Real> sums(c.get_elements(0).begin(), c.get_elements(0).end());
              for (std::size_t i = 1; i < sums.size(); ++i) sums[i] = sums[i - 1] + sums[i];
              return sums;
            }},
           {"softmax", "vector(vector)", [](C c) -> Value { return softmax(c.get_elements(0)); }},
           {"log_softmax", "vector(vector)", [](C c) -> Value { return log_softmax(c.get_elements(0)); }}}};
}

}  // namespace lockstep::stan
