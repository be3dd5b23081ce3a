// Every distribution and special function against mpmath, at arguments from 1e-300 to 1e300, through Stan programs.
// make_sweep.py writes the references and defines the error measure.
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "math/family.hpp"
#include "stan/support.hpp"

namespace lockstep::test {
namespace {

constexpr double kMaxValueError = 1e-9;
constexpr double kMaxGradientError = 1e-7;
/// A reference beyond this counts as overflowed.
constexpr double kOverflow = 1e300;

/// The value and the elasticities x df/dx, with what a perturbation of the arguments may change.
struct Expectation {
  double value = 0;
  double allowed_below = 0;
  double allowed_above = 0;
  double allowed_elasticity_error = 0;
  /// Empty if a derivative overflows.
  std::vector<double> elasticities;
};

struct SweepPoint {
  std::string name;
  /// A Stan expression with {0}, {1} and so on for the operands.
  std::string expression;
  /// For each operand, 'i' for an int, 'p' for a positive real and 'r' for any other.
  std::string types;
  std::vector<double> operands;
  Expectation expected;
};

std::vector<double> parse_numbers(const std::string& text) {
  std::vector<double> numbers;
  std::istringstream words(text);
  for (std::string word; words >> word;) numbers.push_back(std::strtod(word.c_str(), nullptr));
  return numbers;
}

std::vector<SweepPoint> read_sweep_points() {
  const char* full_sweep_path = std::getenv("LOCKSTEP_SWEEP");
  std::ifstream file(full_sweep_path != nullptr ? full_sweep_path : LOCKSTEP_SOURCE_DIR "/tests/math/sweep.txt");
  std::vector<SweepPoint> points;
  SweepPoint point;
  for (std::string line; std::getline(file, line);) {
    std::vector<std::string> fields;
    std::istringstream stream(line + ';');
    for (std::string field; std::getline(stream, field, ';');) fields.push_back(field);
    if (line.starts_with('#')) {
      point = {fields.at(0).substr(1), fields.at(1), fields.at(2), {}, {}};
      continue;
    }
    const std::vector<double> bounds = parse_numbers(fields.at(1));
    point.operands = parse_numbers(fields.at(0));
    point.expected = {bounds.at(0), bounds.at(1), bounds.at(2), bounds.at(3), parse_numbers(fields.at(2))};
    points.push_back(point);
  }
  return points;
}

enum class Role : std::uint8_t { kLiteral, kData, kParameter, kBoundedParameter, kRowParameter };

bool is_parameter(Role role) { return role >= Role::kParameter; }

/// A program that adds the expression once for each row. A data operand has a value for each row. A row parameter is
/// multiplied by a datum of 1, so that the rows are a compiled loop rather than one merged term.
Model make_sweep_model(std::span<const SweepPoint> points, std::span<const Role> roles, std::size_t row_count) {
  const SweepPoint& first = points.front();
  std::string data;
  std::string parameters;
  std::string json = fmt::format(R"("one": [{}])", fmt::join(std::vector(row_count, 1), ","));
  std::string expression = first.expression;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const bool is_int = first.types[i] == 'i';
    std::string operand = fmt::format("x{}", i);
    if (roles[i] == Role::kLiteral) {
      operand = is_int ? fmt::format("({:.0f})", first.operands[i]) : fmt::format("({:.17e})", first.operands[i]);
    } else if (roles[i] == Role::kData) {
      std::vector<double> column;
      for (std::size_t row = 0; row < row_count; ++row) column.push_back(points[row % points.size()].operands[i]);
      data += fmt::format("array[{}] {} {};", row_count, is_int ? "int" : "real", operand);
      json += fmt::format(R"(, "{}": [{}])", operand, fmt::join(column, ","));
      operand += "[n]";
    } else {
      parameters += fmt::format("real{} {};", roles[i] == Role::kBoundedParameter ? "<lower=0>" : "", operand);
      if (roles[i] == Role::kRowParameter) operand = fmt::format("({} * one[n])", operand);
    }
    const std::string placeholder = fmt::format("{{{}}}", i);
    for (std::size_t at = 0; (at = expression.find(placeholder)) != std::string::npos;) {
      expression.replace(at, placeholder.size(), operand);
    }
  }
  // The last parameter keeps a program of known operands from being refused for an infinite term.
  return stan::make_model(fmt::format("data {{ vector[{0}] one; {1} }} parameters {{ {2} real zero; }} "
                                      "model {{ for (n in 1:{0}) target += zero + {3}; }}",
                                      row_count, data, parameters, expression),
                          "{" + json + "}");
}

struct WorstErrors {
  std::size_t point_count = 0;
  std::size_t evaluation_count = 0;
  double value = 0;
  double gradient = 0;
};

double measure_value_error(double actual, const Expectation& expected) {
  const double lowest = expected.value - expected.allowed_below;
  const double highest = expected.value + expected.allowed_above;
  // Where the exact value overflows or nearly does, a rejection is right too.
  if (!(lowest > -kOverflow) && !(actual > std::max(highest, -kOverflow))) return 0;
  if (!(highest < kOverflow) && !(actual < std::min(lowest, kOverflow))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(expected.value)) return math::kInf;
  return std::max({lowest - actual, actual - highest, 0.0}) / std::max(1.0, std::abs(expected.value));
}

/// The expectation for the mean of `points`.
Expectation average_expectations(std::span<const SweepPoint> points) {
  Expectation mean{.elasticities = std::vector<double>(points.front().operands.size())};
  const auto count = static_cast<double>(points.size());
  for (const SweepPoint& point : points) {
    mean.value += point.expected.value / count;
    mean.allowed_below += point.expected.allowed_below / count;
    mean.allowed_above += point.expected.allowed_above / count;
    mean.allowed_elasticity_error += point.expected.allowed_elasticity_error / count;
    if (point.expected.elasticities.empty()) mean.elasticities.clear();
    for (std::size_t i = 0; i < mean.elasticities.size(); ++i)
      mean.elasticities[i] += point.expected.elasticities[i] / count;
  }
  return mean;
}

class Sweep {
 public:
  /// Evaluates the mean of `points`, which differ only in their data.
  void check_rows(std::span<const SweepPoint> points, std::span<const Role> roles, std::size_t row_count) {
    try {
      check_model(make_sweep_model(points, roles, row_count), points, roles, row_count);
    } catch (const Error& error) {
      // A program is refused if a term without parameters is not finite.
      EXPECT_EQ(measure_value_error(math::kNaN, average_expectations(points)), 0)
          << fmt::format("@ {} at {}: {}", points.front().expression, points.front().operands, error.what());
    }
  }

  void check_model(const Model& model, std::span<const SweepPoint> points, std::span<const Role> roles,
                   std::size_t row_count) {
    const SweepPoint& point = points.front();
    std::vector<double> position;
    double log_jacobian = 0;
    for (std::size_t i = 0; i < roles.size(); ++i) {
      if (!is_parameter(roles[i])) continue;
      position.push_back(roles[i] == Role::kBoundedParameter ? std::log(point.operands[i]) : point.operands[i]);
      if (roles[i] == Role::kBoundedParameter) log_jacobian += position.back();
    }
    position.push_back(0);
    const stan::PointResult actual = stan::evaluate_model(model, {position})[0];

    const Expectation expected = average_expectations(points);
    const auto count = static_cast<double>(row_count);
    const double value = (actual.lp - log_jacobian) / count;
    const double value_error = measure_value_error(value, expected);
    const std::string context = fmt::format("{} at {} with roles {} in {} rows", point.expression, point.operands,
                                            describe_roles(roles), row_count);
    EXPECT_LE(value_error, kMaxValueError) << fmt::format("@ {}: value {} for {}", context, value, expected.value);

    WorstErrors& worst = worst_errors_[point.name];
    ++worst.evaluation_count;
    worst.value = std::max(worst.value, value_error);
    for (std::size_t i = 0, coordinate = 0; i < expected.elasticities.size(); ++i) {
      if (!is_parameter(roles[i])) continue;
      const double derivative = actual.gradient[coordinate++];
      const double elasticity =
          (roles[i] == Role::kBoundedParameter ? derivative - 1 : derivative * point.operands[i]) / count;
      const double excess = std::abs(elasticity - expected.elasticities[i]) - expected.allowed_elasticity_error;
      const double error = std::isnan(excess) ? math::kInf : excess / std::max(1.0, std::abs(expected.elasticities[i]));
      EXPECT_LE(error, kMaxGradientError)
          << fmt::format("@ {}: elasticity {} is {} for {}", context, i, elasticity, expected.elasticities[i]);
      worst.gradient = std::max(worst.gradient, error);
    }
  }

  void count_point(const SweepPoint& point) { ++worst_errors_[point.name].point_count; }

  void print_table() const {
    for (const auto& [name, worst] : worst_errors_) {
      fmt::print("| `{}` | {} | {} | {:.0e} | {:.0e} |\n", name, worst.point_count, worst.evaluation_count, worst.value,
                 worst.gradient);
    }
  }

 private:
  static std::string describe_roles(std::span<const Role> roles) {
    std::string letters;
    for (const Role role : roles) letters += "LDPBR"[static_cast<int>(role)];
    return letters;
  }

  std::map<std::string, WorstErrors> worst_errors_;
};

std::vector<Role> assign_roles(const SweepPoint& point, Role real_role) {
  std::vector<Role> roles;
  for (const char type : point.types) roles.push_back(type == 'i' ? Role::kData : real_role);
  return roles;
}

std::vector<Role> draw_roles(const SweepPoint& point, std::mt19937& generator) {
  std::vector<Role> roles;
  for (const char type : point.types)
    roles.push_back(static_cast<Role>(generator() % (type == 'i' ? 2 : type == 'r' ? 3 : 4)));
  return roles;
}

bool have_equal_arguments(const SweepPoint& a, const SweepPoint& b) {
  return a.expression == b.expression && std::equal(a.operands.begin() + 1, a.operands.end(), b.operands.begin() + 1);
}

TEST(SlowSweep, ValuesAndGradientsMatchMpmath) {
  // Enough rows for the rewrites of sums, and for machine code.
  constexpr std::size_t kRepeatCount = 4;
  constexpr std::size_t kCompiledRowCount = 64;
  const std::vector<SweepPoint> points = read_sweep_points();
  Sweep sweep;
  std::mt19937 generator(1);
  std::map<std::string, Model> compiled_models;
  for (auto first = points.begin(); first != points.end();) {
    const auto last =
        std::find_if_not(first, points.end(), [&](const auto& p) { return have_equal_arguments(*first, p); });
    const std::span group(first, last);
    first = last;
    for (const SweepPoint& point : group) {
      sweep.count_point(point);
      sweep.check_rows({&point, 1}, assign_roles(point, Role::kParameter), 1);
      sweep.check_rows({&point, 1}, draw_roles(point, generator), 1);
      sweep.check_rows({&point, 1}, draw_roles(point, generator), 1);
      if (point.types.find('i') != std::string::npos) continue;
      const std::vector<Role> roles = assign_roles(point, Role::kRowParameter);
      if (!compiled_models.contains(point.expression)) {
        compiled_models.emplace(point.expression, make_sweep_model({&point, 1}, roles, kCompiledRowCount));
      }
      sweep.check_model(compiled_models.at(point.expression), {&point, 1}, roles, kCompiledRowCount);
    }
    for (const Role argument_role : {Role::kParameter, Role::kRowParameter}) {
      std::vector<Role> roles = assign_roles(group.front(), argument_role);
      roles[0] = Role::kData;
      sweep.check_rows(group, roles, group.size() * kRepeatCount);
    }
  }
  sweep.print_table();
}

TEST(SweepReferences, CoverEveryFamily) {
  std::set<std::string> covered;
  for (const SweepPoint& point : read_sweep_points())
    covered.insert(point.expression.substr(0, point.expression.find('(')));
  for (const math::Family& family : math::get_families()) {
    const std::string name(family.name);
    EXPECT_TRUE(covered.contains(name + (family.is_discrete() ? "_lpmf" : "_lpdf"))) << name;
    EXPECT_EQ(covered.contains(name + "_lcdf") && covered.contains(name + "_lccdf"), family.log_tail != nullptr)
        << name;
  }
}

TEST(NegativeBinomial, HasNoFalseModeAtAHugeLogMean) {
  const Model model = stan::make_model(
      "data { array[5] int n; } parameters { real a; real shape; } model { n ~ neg_binomial_2_log(a, shape); }",
      R"({"n": [4, 2, 8, 8, 12]})");
  // Every other term is below the rounding of -shape * a.
  const double expected = -5 * 3.36728e-16 * 1.4732e33;
  EXPECT_NEAR(stan::evaluate_model(model, {{1.4732e33, 3.36728e-16}})[0].lp, expected, 1e-14 * -expected);
}

}  // namespace
}  // namespace lockstep::test
