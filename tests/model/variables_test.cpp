// Stored quantities, and the map from named values to coordinates.
#include <set>

#include "model/evaluation.hpp"

namespace lockstep::test {
namespace {

void define_with_predictions(Builder& b) {
  const Real low = b.parameter("low");
  const Real high = b.parameter("high", above(low));
  const auto weights = b.parameters("share", {3}, {Constraint::Kind::kSimplex});
  b.derived("gap", high - low);
  if (!b.generating()) return;
  b.derived("draws", {2}, b.random_array(normal(std::vector{low, low}, high)));
  b.derived("pick", {}, b.random_array(categorical(weights)), true);
}

std::vector<std::string> get_variable_names(const model::Quantities& quantities) {
  std::vector<std::string> names;
  for (const Variable& variable : quantities.variables) names.push_back(variable.name);
  return names;
}

TEST(Variables, KeepChoosesAmongDerivedQuantities) {
  const Model model(define_with_predictions);
  const model::Quantities all = model.get_core().make_quantities();
  EXPECT_EQ(get_variable_names(all), (std::vector<std::string>{"low", "high", "share", "gap", "draws", "pick"}));
  EXPECT_EQ(all.variables[2].upper, std::vector(3, 1.0));
  EXPECT_EQ(all.variables[3].role, Variable::Role::kTransformed);
  EXPECT_TRUE(all.variables[5].is_integer && all.map->is_random());
  std::vector<std::string> keep{"gap"};
  EXPECT_FALSE(model.get_core().make_quantities(&keep).map->is_random());
  keep = {"pick"};
  EXPECT_EQ(evaluate_map(*model.get_core().make_quantities(&keep).map, {1, 0, 0, 0}).back(),
            evaluate_map(*all.map, {1, 0, 0, 0}).back());
  keep = {"gaps"};
  EXPECT_TRUE(fails_with("no variable 'gaps'. Its derived quantities are: gap, draws, pick",
                         [&] { model.get_core().make_quantities(&keep); }));
}

TEST(Variables, ListTheElementsThatAConstraintFixes) {
  const Model model([](Builder& b) {
    b.parameter("free", positive());
    b.parameters("correlation", {2, 2}, {Constraint::Kind::kCorrelation});
    b.parameters("factor", {2, 2}, {Constraint::Kind::kCholeskyCorrelation});
    b.parameters("simplexes", {2, 1}, {Constraint::Kind::kSimplex});
    b.parameters("zero_sum", {1}, {Constraint::Kind::kSumToZeroVector});
  });
  const std::vector<std::size_t> expected[] = {{}, {0, 3}, {0, 1}, {0, 1}, {0}};
  for (std::size_t i = 0; i < std::size(expected); ++i)
    EXPECT_EQ(model.parameters()[i].fixed_elements, expected[i]) << i;
}

TEST(Variables, VariatesDependOnTheSeedAlone) {
  const Model model(define_with_predictions);
  const model::Quantities all = model.get_core().make_quantities();
  std::set<double> seen;
  for (const double seed : {0.1, 0.2, 0.3, 0.1}) {
    const std::vector<double> values = evaluate_map(*all.map, {1, 0, 0, 0}, seed);
    seen.insert({values[6], values[7]});
  }
  EXPECT_EQ(seen.size(), 6);
}

TEST(Variables, AFailedCheckInvalidatesOnlyTheGeneratedQuantities) {
  const Model model(define_with_predictions);
  const std::vector<double> values =
      evaluate_map(*model.get_core().make_quantities().map, {-5, 0, 0, 0});  // a scale of -4
  EXPECT_EQ(values[5], 1);
  EXPECT_TRUE(std::isnan(values[6]) && std::isnan(values[8]));
}

TEST(Variables, UntraceablePredictionsLeaveTheDensityCompiled) {
  const Model model([](Builder& b) {
    const Real mean = b.parameter("mean");
    b.prior(mean, std_normal());
    if (!b.generating()) return;
    b.require(mean < 5, [] { return "too large"; });
    Real y = -1;
    while (b.concrete(y, "a loop") < 0) y = b.random(normal(mean, 1));
    b.derived("y", y);
  });
  EXPECT_TRUE(model.get_core().get_warnings().empty());
  const model::Quantities quantities = model.get_core().make_quantities();
  EXPECT_EQ(quantities.warnings.size(), 1);
  for (int seed = 0; seed < 20; ++seed) EXPECT_GE(evaluate_map(*quantities.map, {-1}, seed)[1], 0);
  EXPECT_EQ(evaluate_map(*quantities.map, {6})[0], 6);
  EXPECT_TRUE(std::isnan(evaluate_map(*quantities.map, {6})[1]));
}

TEST(Variables, EachWarningIsGivenOnce) {
  const Model model([](Builder& b) {
    b.parameter("x");
    for (int i = 0; i < 2; ++i) b.warn("early");
    if (b.generating()) b.warn("late");
  });
  EXPECT_EQ(model.get_core().get_warnings(), std::vector<std::string>{"early"});
  EXPECT_EQ(model.get_core().make_quantities().warnings, std::vector<std::string>{"late"});
}

TEST(Variables, NamedPointsMapToTheirCoordinates) {
  const Model model(define_with_predictions);
  const std::vector position{1.5, -0.5, 0.3, -2.0};
  const std::vector<double> x = model::constrain(model.get_core(), position);
  const Data scalars = Data().set("low", x[0]).set("high", x[1]);
  const Data by_array = Data(scalars).set("share", {x[2], x[3], x[4]});
  const Data by_element = Data(scalars).set("share[1]", x[2]).set("share[2]", x[3]).set("share[3]", x[4]);
  for (const auto& back : {model.get_core().unconstrain(by_array), model.get_core().unconstrain(by_element),
                           evaluate_map(*model.get_core().make_unconstraining_map(), x)}) {
    for (std::size_t i = 0; i < position.size(); ++i) EXPECT_NEAR(back[i], position[i], 1e-14);
  }
  EXPECT_TRUE(std::isnan(model.get_core().unconstrain(scalars, true)[2]));
  EXPECT_EQ(model.get_core().get_target().get_coordinate_name(1), "high");
  EXPECT_EQ(model.get_core().get_target().get_coordinate_name(3), "share (coordinate 2)");
  EXPECT_TRUE(model.get_core().get_target().is_constrained(1) && !model.get_core().get_target().is_constrained(0));
}

TEST(Variables, InvalidPointsAreNamed) {
  const Model model(define_with_predictions);
  const auto is_refused = [&](const char* part, const char* json, bool partial = true) {
    return fails_with(part, [&] { model.get_core().unconstrain(Data::from_json(json, "point.json"), partial); });
  };
  EXPECT_TRUE(is_refused("point.json gives no value for the parameter high", R"({"low": 1})", false));
  EXPECT_TRUE(is_refused("point.json: high is 0, but must be at least 1", R"({"low": 1, "high": 0})"));
  EXPECT_TRUE(is_refused("must be a simplex", R"({"share": [0.5, 0.5, 0.5]})"));
  EXPECT_TRUE(is_refused("share", R"({"share": [0.5, 0.5]})"));
  EXPECT_TRUE(is_refused("not a finite number", R"({"low": "NaN"})"));
  EXPECT_TRUE(is_refused("names no parameter", R"({"lo": 1})"));
}

}  // namespace
}  // namespace lockstep::test
