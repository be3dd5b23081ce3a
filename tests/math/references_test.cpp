// Every function and distribution against the table of make_references.py: plain, compiled and differentiated.
#include <fstream>
#include <set>
#include <sstream>

#include "math/family.hpp"
#include "math/functions.hpp"
#include "math/traced.hpp"

namespace lockstep::test {
namespace {

using math::Form;

struct Reference {
  struct Extent {
    std::size_t size = 0;
    std::size_t rows = 0;  // 0 for a scalar
  };
  std::string line;
  std::string kind;
  std::string name;
  std::vector<Extent> operands;
  std::vector<double> numbers;
  double expected = 0;

  const math::Family* get_family() const { return kind == "function" ? nullptr : math::find_family(name); }

  Real operator()(Builder& builder, const std::vector<Real>& x) const {
    if (kind == "function") return math::find_scalar_function(name)->apply(x.data());
    std::vector<Operand> all;
    std::span remaining(x);
    for (const auto [size, rows] : operands) {
      all.push_back(rows == 0 ? Operand(remaining[0]) : Operand(remaining.first(size), rows == 1 ? size : rows));
      remaining = remaining.subspan(size);
    }
    Distribution distribution{get_family(), {}};
    std::copy(all.begin() + 1, all.end(), distribution.arguments.begin());
    if (kind == "lpdf") return builder.log_density(all[0], distribution);
    return kind == "lcdf" ? builder.log_cdf(x[0], distribution) : builder.log_ccdf(x[0], distribution);
  }

  /// For each number, whether it can only be data.
  std::vector<bool> find_integer_operands() const {
    std::vector<bool> result;
    const std::set<std::string> first{"lmgamma",
                                      "binary_log_loss",
                                      "bessel_first_kind",
                                      "bessel_second_kind",
                                      "modified_bessel_first_kind",
                                      "modified_bessel_second_kind"};
    const std::set<std::string> second{"ldexp", "rising_factorial", "falling_factorial"};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Form form = get_family() == nullptr
                            ? Form::kReal
                            : (i == 0 ? get_family()->variate : get_family()->arguments[i - 1]).form;
      const bool is_integer =
          form == Form::kInteger || form == Form::kIntegers || (i < 2 && (i == 0 ? first : second).contains(name));
      result.insert(result.end(), operands[i].size, is_integer);
    }
    return result;
  }
};

const std::vector<Reference>& get_references() {
  static const std::vector<Reference> all = [] {
    std::vector<Reference> list;
    std::ifstream file(LOCKSTEP_SOURCE_DIR "/tests/math/references.txt");
    for (std::string line; std::getline(file, line);) {
      Reference& entry = list.emplace_back(Reference{.line = line});
      std::istringstream words(line);
      words >> entry.kind >> entry.name;
      for (std::string word; words >> word && word != "=";) {
        if (word == "|") {
          entry.operands.emplace_back();
        } else if (word == "[" || word == ";") {
          ++entry.operands.back().rows;
        } else if (word != "]") {
          entry.numbers.push_back(std::strtod(word.c_str(), nullptr));
          ++entry.operands.back().size;
        }
      }
      entry.expected = std::strtod(line.c_str() + line.rfind(' '), nullptr);
    }
    return list;
  }();
  return all;
}

/// A log density is a sum of larger terms, so near 0 its error is absolute. Tails and functions keep their relative
/// precision.
::testing::AssertionResult matches_reference(double actual, const Reference& reference) {
  return is_close(actual, reference.expected, 1e-11, reference.kind == "lpdf" ? 1e-12 : 1e-300)
         << " in " << reference.line;
}

TEST(References, CoverEveryFunctionAndFamily) {
  std::set<std::pair<std::string, std::string>> covered;
  for (const Reference& reference : get_references()) covered.emplace(reference.kind, reference.name);
  for (const auto& function : math::get_scalar_functions())
    EXPECT_TRUE(covered.contains({"function", std::string(function.name)})) << function.name;
  for (const auto& family : math::get_families()) {
    const std::string name(family.name);
    EXPECT_TRUE(covered.contains({"lpdf", name})) << name;
    EXPECT_EQ(covered.contains({"lcdf", name}) && covered.contains({"lccdf", name}), family.log_tail != nullptr)
        << name;
  }
}

TEST(References, PlainNumbersMatch) {
  for (const Reference& reference : get_references())
    EXPECT_TRUE(matches_reference(evaluate_plain(reference, reference.numbers), reference));
}

TEST(References, KernelsMatch) {
  for (const Reference& reference : get_references()) {
    std::vector<bool> is_data = reference.find_integer_operands();
    EXPECT_TRUE(matches_reference(evaluate_compiled(reference, reference.numbers, is_data).value, reference));
    if (reference.kind == "function") continue;
    std::fill_n(is_data.begin(), reference.operands[0].size, true);
    EXPECT_TRUE(matches_reference(evaluate_compiled(reference, reference.numbers, is_data).value, reference))
        << " with the variate as data";
  }
}

TEST(References, CountsMayBeSymbolic) {
  for (const Reference& reference : get_references()) {
    if (reference.kind != "lpdf" || !reference.get_family()->is_discrete() || reference.numbers[0] > 1e4) continue;
    EXPECT_TRUE(matches_reference(evaluate_compiled(reference, reference.numbers).value, reference));
  }
}

/// Directions in which an operand stays symmetric, triangular, a simplex or a correlation matrix.
std::vector<std::vector<double>> list_directions(const Reference& reference) {
  std::vector<std::vector<double>> all;
  const std::vector<bool> is_data = reference.find_integer_operands();
  std::size_t first = 0;
  for (const auto [size, rows] : reference.operands) {
    std::vector<double> direction(reference.numbers.size());
    if (rows == 0) {
      direction[first] = reference.numbers[first] == 0 && reference.kind != "function" ? 1 : reference.numbers[first];
    } else if (rows == 1) {
      direction[first] = 1;
      direction[first + 1] = -1;
    } else {
      direction[first + size / rows] = 1;
      direction[first + 1] = reference.numbers[first + 1] == 0 ? 0 : 1;
    }
    if (!is_data[first]) all.push_back(direction);
    first += size;
  }
  return all;
}

TEST(References, GradientsMatchDifferences) {
  constexpr double kStep = 2e-6;
  for (const Reference& reference : get_references()) {
    const auto* function = math::find_scalar_function(reference.name);
    if (reference.kind == "function" && function->is_discontinuous) continue;
    const ValueAndGradient result = evaluate_compiled(reference, reference.numbers, reference.find_integer_operands());
    for (const std::vector<double>& direction : list_directions(reference)) {
      double derivative = 0;
      for (std::size_t i = 0; i < direction.size(); ++i)
        derivative += direction[i] == 0 ? 0 : direction[i] * result.gradient[i];
      const double rounding_error = 1e-7 * std::abs(reference.expected) + (reference.kind == "lpdf" ? 1e-5 : 1e-290);
      EXPECT_TRUE(is_close(derivative, differentiate_numerically(reference, reference.numbers, direction, kStep), 1e-5,
                           rounding_error))
          << reference.line << " along " << ::testing::PrintToString(direction);
    }
  }
}

}  // namespace
}  // namespace lockstep::test
