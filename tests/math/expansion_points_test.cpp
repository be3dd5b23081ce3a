// Identically distributed data cost a few terms, although their density is in the saddle-point form.
#include <fmt/core.h>

#include "stan/support.hpp"

namespace lockstep::test {
namespace {

double get_iid_gradient_cost(const char* family, int observation_count) {
  const std::string source = fmt::format(
      "transformed data {{ vector[{0}] y = linspaced_vector({0}, 0.05, 0.95); }} "
      "parameters {{ real<lower=0> a; real<lower=0> b; }} model {{ y ~ {1}(a, b); }}",
      observation_count, family);
  return stan::make_model(source).get_core().get_target().get_traits().gradient_cost;
}

TEST(ExpansionPoints, CostDoesNotGrowWithTheObservationCount) {
  for (const char* family : {"gamma", "inv_gamma", "beta"}) {
    EXPECT_LT(get_iid_gradient_cost(family, 1000), 1.5 * get_iid_gradient_cost(family, 100)) << family;
  }
}

}  // namespace
}  // namespace lockstep::test
