// The vectorisation of the _rng functions, and hmm_latent_rng. Each family's generator is tested in tests/math.
#include <cmath>

#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

TEST(Random, TakesTheShapeOfItsArguments) {
  const Model model = make_model(R"(parameters { real x; } generated quantities {
      array[3] real normals = normal_rng([10, 20, 30], 1e-9);
      array[2] int counts = binomial_rng({4, 7}, 1);
      array[2] vector[3] points = multi_normal_rng({[1, 2, 3], [4, 5, 6]}, 1e-18 * identity_matrix(3));
      array[3] int split = multinomial_rng([0, 1, 0]', 9);
      corr_matrix[3] correlations = lkj_corr_rng(3, 2);
      cov_matrix[2] covariance = wishart_rng(5, identity_matrix(2));
      array[0] real empty = normal_rng(zeros_array(0), 1);
    })");
  const PointResult actual = evaluate_model(model, {{0}})[0];
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(actual.values.at("normals")[i], 10 * (i + 1), 1e-7);
  for (int i = 0; i < 6; ++i) EXPECT_NEAR(actual.values.at("points")[i], i + 1, 1e-7);
  EXPECT_EQ(actual.values.at("counts"), (std::vector<double>{4, 7}));
  EXPECT_EQ(actual.values.at("split"), (std::vector<double>{0, 9, 0}));
  EXPECT_NEAR(actual.values.at("correlations")[8], 1, 1e-12);
}

TEST(Random, HiddenPathsFollowTheirPosterior) {
  // Each of the 8 paths has the probability rho(a) w(a, 1) G(a, b) w(b, 2) G(b, c) w(c, 3), normalised.
  const Model model = make_model(R"(transformed data {
      int draw_count = 20000;
      matrix[2, 3] w = [[0.5, 0.1, 0.9], [0.2, 0.6, 0.3]];
      matrix[2, 2] G = [[0.8, 0.2], [0.35, 0.65]];
      vector[2] rho = [0.3, 0.7]';
      array[2, 2, 2] real path_counts = rep_array(0, 2, 2, 2), exact;
      for (n in 1:draw_count) {
        array[3] int z = hmm_latent_rng(log(w), G, rho);
        path_counts[z[1], z[2], z[3]] += 1;
      }
      for (a in 1:2) for (b in 1:2) for (c in 1:2) exact[a, b, c] = rho[a] * w[a, 1] * G[a, b] * w[b, 2] * G[b, c] * w[c, 3];
      vector[8] expected = draw_count * to_vector(to_array_1d(exact)) / sum(to_array_1d(exact));
    }
    parameters { real x; }
    generated quantities { real chi_square = sum(square(to_vector(to_array_1d(path_counts)) - expected) ./ expected); })");
  EXPECT_LT(evaluate_model(model, {{0}})[0].values.at("chi_square")[0], 40);  // 7 degrees of freedom: 1e-6
}

}  // namespace
}  // namespace lockstep::stan
