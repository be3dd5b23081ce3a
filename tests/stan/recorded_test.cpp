// Whole programs against what Stan's own mathematics gives for them: densities, gradients and every derived quantity
// that is not random. bench/posteriordb/record.py writes the expected values.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <set>

#include "stan/check/checker.hpp"
#include "stan/library/builtin.hpp"
#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> list_recorded_programs() {
  std::vector<fs::path> programs;
  for (const auto& entry : fs::recursive_directory_iterator(fs::canonical(LOCKSTEP_SOURCE_DIR "/tests/stan"))) {
    if (entry.path().extension() == ".stan") programs.push_back(entry.path());
  }
  std::sort(programs.begin(), programs.end());
  return programs;
}

std::vector<double> get_point_values(const DataArray& array, std::size_t point) {
  const auto size = static_cast<long>(array.values.size() / array.shape[0]);
  const auto first = array.values.begin() + static_cast<long>(point) * size;
  return {first, first + size};
}

void expect_close(const std::vector<double>& actual, const std::vector<double>& expected, const std::string& name) {
  ASSERT_EQ(actual.size(), expected.size()) << name;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    EXPECT_NEAR(actual[i], expected[i], 1e-8 * std::max(1.0, std::abs(expected[i]))) << name << ", element " << i;
  }
}

/// Ties each element of the gradient to its own coordinate, independently of the order in the recording.
void expect_gradient_matches_differences(const Model& model, const std::vector<double>& position) {
  constexpr double kStep = 1e-6;
  std::vector<double> direction;
  std::vector<std::vector<double>> positions(3, position);
  for (std::size_t i = 0; i < position.size(); ++i) {
    direction.push_back(std::sin(static_cast<double>(i + 1)));
    positions[1][i] += kStep * direction[i];
    positions[2][i] -= kStep * direction[i];
  }
  const std::vector<PointResult> actual = evaluate_model(model, positions);
  const double derivative = std::inner_product(direction.begin(), direction.end(), actual[0].gradient.begin(), 0.0);
  EXPECT_NEAR(derivative, (actual[1].lp - actual[2].lp) / (2 * kStep), 1e-6 * std::max(1.0, std::abs(derivative)));
}

class Recorded : public ::testing::TestWithParam<fs::path> {};

TEST_P(Recorded, MatchesStan) {
  const fs::path data = fs::path(GetParam()).replace_extension(".json");
  const Model model = StanProgram::read(GetParam()).model(fs::exists(data) ? Data::read(data) : Data());
  const Data expected = Data::read(fs::path(GetParam()).replace_extension(".expected.json"));
  const std::vector<double>& lp = expected.at("lp__").values;

  std::vector<std::vector<double>> positions;
  for (std::size_t point = 0; point < lp.size(); ++point) {
    Data parameters;
    for (const Variable& p : model.parameters())
      parameters.set(p.name, get_point_values(expected.at(p.name), point), p.shape);
    positions.push_back(model.get_core().unconstrain(parameters));
  }
  expect_gradient_matches_differences(model, positions[0]);
  const std::vector<PointResult> actual = evaluate_model(model, positions);
  for (std::size_t point = 0; point < lp.size(); ++point) {
    // Stan drops constants. Its gradient is recorded in the order of Lockstep's coordinates.
    expect_close({actual[point].lp - actual[0].lp}, {lp[point] - lp[0]}, "the density");
    expect_close(actual[point].gradient, get_point_values(expected.at("gradient__"), point), "the gradient");
    for (const auto& array : expected.arrays()) {
      if (!array->name.ends_with("__"))
        expect_close(actual[point].values.at(array->name), get_point_values(*array, point), array->name);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, Recorded, ::testing::ValuesIn(list_recorded_programs()),
                         [](const auto& info) { return info.param.stem().string(); });

// The distributions and the special functions are tested where they are defined.
TEST(RecordedPrograms, CallEveryFunctionOfContainers) {
  std::set<std::string> called;
  const std::function<void(const Expr&)> collect = [&](const Expr& e) {
    if (e.builtin != nullptr) called.insert(e.builtin->name);
    std::for_each(e.operands.begin(), e.operands.end(), collect);
  };
  const std::function<void(const Statement&)> visit = [&](const Statement& s) {
    std::for_each(s.operands.begin(), s.operands.end(), collect);
    std::for_each(s.body.begin(), s.body.end(), visit);
  };
  for (const fs::path& file : list_recorded_programs()) {
    const auto program = compile(Text::read(file, {}));
    for (const auto& block : program->blocks) std::for_each(block.begin(), block.end(), visit);
    for (const FunctionDefinition& function : program->functions) visit(function.body.value_or(Statement()));
  }
  for (const FunctionGroup& group : get_function_groups()) {
    if (group.title == "Distributions" || group.title == "Functions of numbers") continue;
    for (const Builtin& builtin : group.functions) EXPECT_TRUE(called.contains(builtin.name)) << builtin.name;
  }
}

}  // namespace
}  // namespace lockstep::stan
