// The functions _lpdf or _lpmf, _cdf, _lcdf, _lccdf and _rng of every family.
#include "stan/library/distributions.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "graph/graph.hpp"

namespace lockstep::stan {
namespace {

using math::Family;
using math::Form;

std::size_t get_form_rank(Form form) {
  if (form == Form::kMatrix) return 2;
  return form == Form::kVector || form == Form::kIntegers ? 1 : 0;
}

/// The operands of one use of a family, item by item.
class VectorisedOperands {
 public:
  VectorisedOperands(const BuiltinCall& call, const Family& family, std::span<const Value> operands, bool has_variate)
      : family_(family), operands_(operands), first_argument_(has_variate ? 1 : 0) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (!is_vectorised(k)) continue;
      if (count_) call.check_equal_sizes(*count_, operands[k].dims()[0]);
      count_ = operands[k].dims()[0];
    }
  }

  bool is_vectorised_call() const { return count_.has_value(); }
  std::size_t count() const { return count_.value_or(1); }

  Operand get_operand(std::size_t k, std::size_t item) const {
    const Value& value = operands_[k];
    const std::size_t rank = get_form_rank(get_form(k));
    if (rank == 0) return value.elements()[value.is_scalar() ? 0 : item];
    const std::size_t rows = value.dims()[value.dims().rank() - rank];
    return {is_vectorised(k) ? value.elements().subspan(item * rows, rows) : value.elements(), rows};
  }

  Distribution get_distribution(std::size_t item) const {
    Distribution result{&family_};
    for (std::size_t k = first_argument_; k < operands_.size(); ++k)
      result.arguments[k - first_argument_] = get_operand(k, item);
    return result;
  }

 private:
  /// What follows the family's arguments is the size of a random variate.
  Form get_form(std::size_t k) const {
    if (k < first_argument_) return family_.variate.form;
    return k - first_argument_ < family_.arguments.size() ? family_.arguments[k - first_argument_].form
                                                          : Form::kInteger;
  }
  bool is_vectorised(std::size_t k) const { return operands_[k].dims().rank() > get_form_rank(get_form(k)); }

  const Family& family_;
  std::span<const Value> operands_;
  std::size_t first_argument_;
  std::optional<std::size_t> count_;
};

Real sum_log_tails(const BuiltinCall& call, bool is_upper_tail) {
  const VectorisedOperands vectorised(call, *call.get_builtin().family, call.get_arguments(), true);
  Real total = 0;
  for (std::size_t i = 0; i < vectorised.count(); ++i) {
    const Real x = vectorised.get_operand(0, i).scalar();
    total += is_upper_tail ? call.get_builder().log_ccdf(x, vectorised.get_distribution(i))
                           : call.get_builder().log_cdf(x, vectorised.get_distribution(i));
  }
  return total;
}

Value draw_variates(const BuiltinCall& call) {
  return draw_vectorised(call, *call.get_builtin().family, call.get_arguments());
}

/// Stan gives the size first, and the family takes it last.
Value draw_correlation_matrix(const BuiltinCall& call) {
  const Value operands[] = {call[1], call[0]};
  return draw_vectorised(call, *call.get_builtin().family, operands);
}

std::string format_argument_keywords(const Family& family, bool has_variate) {
  static constexpr const char* kKeywords[] = {"reals", "ints", "vectors", "int[]", "matrix"};
  std::string keywords = has_variate ? kKeywords[static_cast<int>(family.variate.form)] : "";
  for (const math::OperandSpec& spec : family.arguments)
    keywords.append(keywords.empty() ? "" : ", ").append(kKeywords[static_cast<int>(spec.form)]);
  return keywords;
}

Builtin make_random_function(const Family& family) {
  static constexpr const char* kResults[] = {"real draws", "int draws", "vector draws", "int[]", "matrix"};
  const std::string name = fmt::format("{}_rng", family.name);
  if (name.starts_with("lkj_corr"))
    return {name, "matrix(int, real)", draw_correlation_matrix, nullptr, false, &family};
  const std::string signature =
      fmt::format("{}({}{})", kResults[static_cast<int>(family.variate.form)], format_argument_keywords(family, false),
                  family.variate.form == Form::kIntegers ? ", int" : "");
  return {name, signature, draw_variates, nullptr, false, &family};
}

}  // namespace

Builder::Part classify_density_by_variate(const Value& variate) {
  const auto elements = variate.elements();
  const bool contains_data = std::any_of(elements.begin(), elements.end(), [](Real x) { return x.is_from_data(); });
  if (graph::all_known(elements)) return contains_data ? Builder::Part::kLikelihood : Builder::Part::kInferred;
  return contains_data ? Builder::Part::kInferred : Builder::Part::kPrior;
}

Value apply_vectorised_density(const BuiltinCall& call, const Family& family, std::span<const Value> operands) {
  const VectorisedOperands vectorised(call, family, operands, true);
  Real total = 0;
  for (std::size_t i = 0; i < vectorised.count(); ++i) {
    if (call.get_truncation() != nullptr) {
      call.get_builder().add(vectorised.get_operand(0, i), vectorised.get_distribution(i), *call.get_truncation());
    } else {
      total += call.get_builder().log_density(vectorised.get_operand(0, i), vectorised.get_distribution(i));
    }
  }
  return total;
}

Value draw_vectorised(const BuiltinCall& call, const Family& family, std::span<const Value> operands) {
  const VectorisedOperands vectorised(call, family, operands, false);
  std::vector<Real> elements;
  for (std::size_t i = 0; i < vectorised.count(); ++i) {
    const std::vector<Real> variate = call.get_builder().random_array(vectorised.get_distribution(i));
    elements.insert(elements.end(), variate.begin(), variate.end());
  }
  Dims dims;
  if (vectorised.is_vectorised_call()) dims.push_back(vectorised.count());
  const std::size_t variate_size = elements.size() / std::max<std::size_t>(vectorised.count(), 1);
  const auto dimension = static_cast<std::size_t>(std::lround(std::sqrt(variate_size)));
  if (!family.is_univariate())
    dims = dims + (family.variate.form == Form::kMatrix ? Dims{dimension, dimension} : Dims{variate_size});
  return {dims, std::move(elements)};
}

FunctionGroup make_distribution_functions() {
  using C = const BuiltinCall&;
  FunctionGroup group{"Distributions"};
  for (const Family& family : math::get_families()) {
    const std::string signature = fmt::format("real({})", format_argument_keywords(family, true));
    const auto add = [&](const char* suffix, Value (*apply)(C), bool is_density = false) {
      group.functions.push_back(
          {std::string(family.name) + suffix, signature, apply, nullptr, false, &family, is_density});
    };
    add(
        family.is_discrete() ? "_lpmf" : "_lpdf",
        [](C c) { return apply_vectorised_density(c, *c.get_builtin().family, c.get_arguments()); }, true);
    if (family.log_tail != nullptr) {
      add("_cdf", [](C c) -> Value { return exp(sum_log_tails(c, false)); });
      add("_lcdf", [](C c) -> Value { return sum_log_tails(c, false); });
      add("_lccdf", [](C c) -> Value { return sum_log_tails(c, true); });
    }
    if (family.random != nullptr || family.random_array != nullptr)
      group.functions.push_back(make_random_function(family));
  }
  return group;
}

}  // namespace lockstep::stan
