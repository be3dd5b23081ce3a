// Fatal errors under conditions on parameters: they reject a point while disabled, and throw while enabled.
#include <cmath>
#include <lockstep/builder.hpp>

#include "core/cancellation.hpp"
#include "stan/support.hpp"
#include "target/hierarchy.hpp"

namespace lockstep::stan {
namespace {

constexpr const char* kNoError = "nothing was thrown";

/// Evaluates `point` in lane 1, beside an inactive lane of the same point and an active lane at the origin.
std::string evaluate_enabled(const target::Target& target, const std::vector<double>& point, simd::Mask active = 0b110,
                             bool needs_value = true) {
  simd::LaneVector position;
  for (const double x : point) position.push_back({{x, x, 0}});
  simd::Lanes value;
  simd::LaneVector gradient(point.size());
  const auto evaluator = target.make_evaluator();
  evaluator->set_fatal_errors_enabled(true);
  return capture_error_message(
      [&] { evaluator->evaluate(position.data(), needs_value ? &value : nullptr, gradient.data(), active); });
}

TEST(FatalErrors, ThrowWithTheLineOnlyWhileEnabled) {
  const std::pair<std::string, const char*> programs[] = {
      {"if (x > 1) fatal_error(\"too large: \", x);", "too large: 2.5"},
      {"target += v[1 + 3 * (x > 1)];", "index 4 is out of range"},
      {"if (x > 1) target += v[7];", "index 7 is out of range"},
      {"v[3 + (x > 1)] = x;", "index 4 is out of range"},
      {"target += x > 1 ? v[{1, 5}][1] : 0;", "index 5 is out of range"},
      {"for (i in 1:4) { if (x < 1) break; target += v[i]; }", "index 4 is out of range"},
  };
  for (const auto& [statement, expected_message] : programs) {
    for (const bool is_traceable : {true, false}) {
      SCOPED_TRACE(statement);
      const Model model = make_model("parameters { real x; } model { vector[3] v = [1, 2, 3]'; x ~ std_normal();\n" +
                                     statement + (is_traceable ? "}" : "\n real t = abs(x); while (t > 1) t /= 2; }"));
      const target::Target& target = model.get_core().get_target();
      EXPECT_EQ(model.get_core().get_warnings().empty(), is_traceable);
      EXPECT_FALSE(std::isfinite(evaluate_model(model, {{2.5}})[0].lp));
      EXPECT_EQ(evaluate_enabled(target, {0.5}), kNoError);
      EXPECT_EQ(evaluate_enabled(target, {2.5}, 0b100), kNoError);
      for (const bool needs_value : {true, false}) {
        const std::string message = evaluate_enabled(target, {2.5}, 0b110, needs_value);
        EXPECT_TRUE(contains_substring(message, "model.stan:2:"));
        EXPECT_TRUE(contains_substring(message, expected_message));
      }
    }
  }
}

TEST(FatalErrors, AreNotReachedAfterARejection) {
  for (const std::string rejection :
       {"if (x > 2) reject(x);", "real unused = log1m(x / 2);", "0 ~ normal(0, 2 - x);"}) {
    const Model model =
        make_model("parameters { real x; } model { " + rejection + " if (x > 1) fatal_error(\"reached\"); }");
    EXPECT_EQ(evaluate_enabled(model.get_core().get_target(), {2.5}), kNoError) << rejection;
    EXPECT_TRUE(contains_substring(evaluate_enabled(model.get_core().get_target(), {1.5}), "reached")) << rejection;
  }
}

TEST(FatalErrors, ReportTheModelsCoordinatesFromANonCentredTarget) {
  const Model model = make_model(R"(parameters { real x; real<lower=0> tau; }
    model { x ~ normal(0, tau); if (x > 5) fatal_error("x is ", x); })");
  const target::NonCentredTarget non_centred =
      model.get_core().get_target().get_hierarchy()->make_non_centred_target(std::vector<target::GaussianSite>(2));
  EXPECT_EQ(evaluate_enabled(*non_centred.target, {6, std::log(0.5)}), kNoError);
  EXPECT_TRUE(contains_substring(evaluate_enabled(*non_centred.target, {2, std::log(3.0)}), "x is 6"));
  EXPECT_TRUE(
      contains_substring(non_centred.target->explain_non_finite_density(std::vector{2, std::log(3.0)}), "x is 6"));
}

TEST(FatalErrors, StopGeneratedQuantities) {
  const std::pair<std::string, const char*> programs[] = {
      {"if (x > 1) fatal_error(\"too large: \", x);", "too large: 2.5"},
      {"real y = [1, 2][1 + 2 * (x > 1)];", "index 3 is out of range"},
      // The compiled program draws a variate on the side that is not taken, and the interpreter does not.
      {"real y = x < 1 ? normal_rng(0, 1) : 0; if (x > 1 && bernoulli_rng(0.5)) fatal_error(\"heads\");", "heads"},
  };
  for (const auto& [statement, expected_message] : programs) {
    const Model model =
        make_model("parameters { real x; } generated quantities { real root = log1m(x / 3);\n" + statement + "}");
    EXPECT_NEAR(evaluate_model(model, {{0.5}})[0].values.at("root")[0], std::log1p(-0.5 / 3), 1e-15);
    EXPECT_TRUE(std::isnan(evaluate_model(model, {{4}})[0].values.at("root")[0]));
    const std::string message = capture_error_message([&] { evaluate_model(model, {{2.5}}); });
    EXPECT_TRUE(contains_substring(message, "model.stan:2:"));
    EXPECT_TRUE(contains_substring(message, expected_message));
  }
}

TEST(Cancellation, StopsLoopsAndRecursion) {
  for (const std::string statement :
       {"while (1) r += 1;", "for (i in 1:2000000000) r += 1;", "r = count_leaves(60);"}) {
    core::CancellationPoller poller([] { return true; }, {});
    const core::CancellationScope scope(&poller);
    EXPECT_THROW(
        make_model(
            "functions { real count_leaves(int n) { return n ? count_leaves(n - 1) + count_leaves(n - 1) : 1; } }"
            "transformed data { real r = 0; " +
            statement + " }"),
        core::Cancelled);
  }
}

}  // namespace
}  // namespace lockstep::stan
