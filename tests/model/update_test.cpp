// `update` and fatal errors through the public interface.
#include <lockstep/sample.hpp>
#include <lockstep/stan.hpp>

#include "model/evaluation.hpp"

namespace lockstep::test {
namespace {

SampleOptions make_short_run_options() {
  SampleOptions options;
  options.seed = 1;
  options.draws = 100;
  return options;
}

TEST(UpdateOperation, RefusesACentredPredictorAndAChangedPrior) {
  const StanProgram program = StanProgram::from_source(R"(data { int N; vector[N] x; vector[N] y; real s; }
    transformed data { vector[N] centred = x - mean(x); }
    parameters { real a, b; }
    model { b ~ normal(0, s);
      y ~ normal(a + b * centred, 1); })");
  const SampleOptions options = make_short_run_options();
  const lockstep::Run run = sample(program, Data::from_table("x,y\n1,2\n2,3\n4,4\n").set("s", 10), options).run;
  EXPECT_TRUE(
      fails_with("model.stan:2: 'centred'", [&] { update(run, Data::from_table("x,y\n8,9\n9,9\n"), options); }));
  // These rows have the same mean of x, so that centring each data set is centring all rows.
  const Data same_mean = Data::from_table("x,y\n0,1\n3,4\n4,5\n");
  EXPECT_EQ(update(run, same_mean, options).run.read_model_source().data.size(), 2);
  EXPECT_TRUE(
      fails_with("model.stan:4: this prior differs", [&] { update(run, Data(same_mean).assign("s=0.1"), options); }));
}

TEST(SampleOperation, StopsAtAFatalErrorOnlyWhereThePosteriorReachesIt) {
  const auto sample_with_limit = [](double limit) {
    const StanProgram program = StanProgram::from_source(R"(data { real limit; } parameters { real x; }
      model { x ~ normal(0, 0.01); if (x > limit) fatal_error("x is too large"); })");
    return sample(program, Data().set("limit", limit), make_short_run_options());
  };
  EXPECT_TRUE(fails_with("model.stan:2:51: x is too large", [&] { sample_with_limit(0.01); }));
  EXPECT_NEAR(sample_with_limit(1).summary["x"].sd, 0.01, 0.002);
}

}  // namespace
}  // namespace lockstep::test
