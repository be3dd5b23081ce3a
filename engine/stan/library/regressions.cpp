// The generalised linear models: a linear predictor, and then an ordinary family.
#include "stan/library/algebra.hpp"
#include "stan/library/distributions.hpp"

namespace lockstep::stan {
namespace {

/// x beta for the arguments at those indexes. A row vector for x gives one number, which all observations share.
Value multiply_by_slopes(const BuiltinCall& call, std::size_t x, std::size_t beta) {
  const Value product = call.get_matrix(x) * call[beta].as_matrix(call[beta].size(), 1);
  return product.reshape(call.get_type(x).is(BaseType::kMatrix) ? Dims{product.size()} : Dims());
}

/// alpha + x beta, for the arguments (x, alpha, beta) from `x` on.
Value compute_linear_predictor(const BuiltinCall& call, std::size_t x) {
  Value predictor = multiply_by_slopes(call, x, x + 2);
  const Value& alpha = call[x + 1];
  if (!alpha.is_scalar()) {
    if (predictor.is_scalar()) predictor = Value(alpha.dims(), predictor.scalar());
    call.check_equal_sizes(predictor.size(), alpha.size());
  }
  const std::span<Real> elements = predictor.get_writable_elements();
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] += alpha.elements()[alpha.is_scalar() ? 0 : i];
  return predictor;
}

/// The arguments (x, alpha, beta) from `kDesignIndex` on are replaced by the predictor.
template <std::size_t kDesignIndex>
Value apply_glm(const BuiltinCall& call) {
  std::vector<Value> operands(call.get_arguments().begin(), call.get_arguments().end());
  operands.erase(operands.begin() + kDesignIndex + 1, operands.begin() + kDesignIndex + 3);
  operands[kDesignIndex] = compute_linear_predictor(call, kDesignIndex);
  return apply_vectorised_density(call, *call.get_builtin().family, operands);
}

Value apply_categorical_glm(const BuiltinCall& call) {
  const Matrix slopes = call.get_matrix(1) * call.get_matrix(3);
  call.check_equal_sizes(slopes.cols(), call[2].size());
  const Value logits = Matrix::generate(slopes.rows(), slopes.cols(), [&](std::size_t n, std::size_t k) {
    return slopes(n, k) + call.get_elements(2)[k];
  });
  const Value operands[] = {call[0], call.get_type(1).is(BaseType::kMatrix) ? logits : logits.reshape({logits.size()})};
  return apply_vectorised_density(call, *call.get_builtin().family, operands);
}

Value apply_ordinal_glm(const BuiltinCall& call) {
  const Value operands[] = {call[0], multiply_by_slopes(call, 1, 2), call[3]};
  return apply_vectorised_density(call, *call.get_builtin().family, operands);
}

Value draw_bernoulli_glm(const BuiltinCall& call) {
  const Value predictor = compute_linear_predictor(call, 0);
  return draw_vectorised(call, *call.get_builtin().family, {&predictor, 1});
}

}  // namespace

FunctionGroup make_regression_functions() {
  const auto make_density = [](const char* name, const char* family, const std::string& before_x,
                               const std::string& after_x, Value (*apply)(const BuiltinCall&)) {
    const auto make_signature = [&](const char* x) { return "real(" + before_x + ", " + x + ", " + after_x + ")"; };
    return Builtin{name,  make_signature("matrix") + "; " + make_signature("row_vector"),
                   apply, nullptr,
                   false, math::find_family(family),
                   true};
  };
  return {
      "Generalised linear models",
      {make_density("normal_id_glm_lpdf", "normal", "reals", "reals, vector, reals", apply_glm<1>),
       make_density("bernoulli_logit_glm_lpmf", "bernoulli_logit", "ints", "reals, vector", apply_glm<1>),
       make_density("binomial_logit_glm_lpmf", "binomial_logit", "ints, ints", "reals, vector", apply_glm<2>),
       make_density("poisson_log_glm_lpmf", "poisson_log", "ints", "reals, vector", apply_glm<1>),
       make_density("neg_binomial_2_log_glm_lpmf", "neg_binomial_2_log", "ints", "reals, vector, reals", apply_glm<1>),
       make_density("categorical_logit_glm_lpmf", "categorical_logit", "ints", "vector, matrix", apply_categorical_glm),
       make_density("ordered_logistic_glm_lpmf", "ordered_logistic", "ints", "vector, vector", apply_ordinal_glm),
       {"bernoulli_logit_glm_rng", "int[](matrix, reals, vector); int[](row_vector, reals, vector)", draw_bernoulli_glm,
        nullptr, false, math::find_family("bernoulli_logit")}}};
}

}  // namespace lockstep::stan
