// Error messages for invalid programs, the decoding of source files, and the limits on nesting.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

namespace fs = std::filesystem;

std::string repeat(const std::string& part, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part;
  return text;
}

TEST(Messages, ShowFileLineColumnAndSource) {
  EXPECT_EQ(capture_model_error("parameters { real sigma; }\nmodel {\n  1 ~ normal(0, sigam);\n}"),
            "model.stan:3:17: 'sigam' is not declared (did you mean 'sigma'?)\n"
            "    1 ~ normal(0, sigam);\n"
            "                  ^");
}

TEST(Messages, NameTheCause) {
  const std::string head = "parameters { real x; vector[2] v; } ";
  const std::pair<std::string, std::string> cases[] = {
      {"data { int<lower=0> y[N, 2]; }", "write 'array[N, 2] int<lower=0> y'"},
      {"functions { real f(real[,] x) { return 1; } }", "write 'array[,] real'"},
      {head + "model { real y; y <- 1; }", "write '='"},
      {"// nothing", "contains no program"},
      {"# note\n", "write '//'"},
      {head + "model { target += normal_log(x, 0, 1); }", "write 'normal_lpdf(y | ...)'"},
      {head + "model { target += fabs(x); }", "write 'abs'"},
      {head + "model { x ~ normal(0, 1) }", "expected ';'"},
      {head + "model { x ~ normal(0, 1);", "'{' is never closed"},
      {"model { } data { }", "in the order"},
      {head + "model { x ~ nromal(0, 1); }", "did you mean 'normal_lpdf'"},
      {head + "model { x ~ normal_lpdf(0, 1); }", "without its suffix"},
      {head + "model { x ~ poisson(1); }", "'poisson_lpmf' cannot take (real, int)"},
      {head + "model { target += v * v; }", "the operator '*' cannot take (vector, vector)"},
      {head + "model { int n = x; }", "must be int, but is real"},
      {head + "model { x = 1; }", "belongs to the parameters block"},
      {head + "model { for (i in 1:2) i = 1; }", "the variable of a loop"},
      {head + "model { real x; }", "'x' is already declared"},
      {head + "model { real<lower=0> y; }", "local variable cannot have constraints"},
      {head + "model { target += v[1, 1]; }", "too many indexes"},
      {head + "model { target += normal_rng(0, 1); }", "random numbers belong"},
      {head + "generated quantities { x ~ normal(0, 1); }", "'~' belongs in the model block"},
      {head + "generated quantities { int n = 2; vector[n] w; }", "data alone"},
      {head + "model { v ~ dirichlet(v) T[0, 1]; }", "cannot be truncated"},
      {head + "model { break; }", "belong in a loop"},
      {"parameters { int n; }", "cannot be ints"},
      {"transformed data { int n = 3000000000; }", "write 3000000000.0"},
      {"functions { real f(real x); }", "declared but never defined"},
      {"functions { int f(int a, real b) { return 1; } int f(real a, int b) { return 2; } } "
       "transformed data { int n = f(1, 1); }",
       "equally well"},
      {head + "model { target += ode_rk45(f, v, 0, {1.0})[1, 1]; }", "'ode_rk45' is not supported"},
      {head + "model { target += solve_newton(f, v)[1]; }", "'solve_newton' is not supported"},
      {"parameters { complex z; }", "'complex' is not supported"},
      {head + "model { x ~ normal(\xE2\x88\x92"
              "1, 1); }",
       "typographic"},
      // These are detected when the program runs.
      {head + "model { target += v[3]; }", "index 3 is out of range: 'v' has size 2"},
      {head + "model { vector[3] w = v; }", "size [3] and the right side [2]"},
      {head + "model { v ~ normal([1, 2, 3], 1); }", "the sizes 2 and 3 must be equal"},
      {head + "model { int n; target += v[n]; }", "never given a value"},
      {"transformed data { int n = 1 %/% 0; }", "division by zero"},
      {"transformed data { real<lower=0> s = -1; }", "-1"},
      {"transformed data { reject(\"n is \", {1, 2}); }", "n is [1,2]"}};
  for (const auto& [source, expected] : cases)
    EXPECT_TRUE(contains_substring(capture_model_error(source), expected)) << source;
}

TEST(Limits, AreEnforcedQuickly) {
  const auto value = [](const std::string& e) {
    return "transformed data { real y = " + e + "; } parameters { real x; }";
  };
  EXPECT_EQ(capture_model_error(value(repeat("(", 150) + "1" + repeat(")", 150))), "nothing was thrown");
  EXPECT_EQ(capture_model_error(value("1" + repeat(" + 1", 1900))), "nothing was thrown");
  EXPECT_TRUE(contains_substring(capture_model_error(value(repeat("(", 100000))), "limit of 200 levels"));
  EXPECT_TRUE(contains_substring(capture_model_error(value(repeat("-", 100000))), "limit of 200 levels"));
  EXPECT_TRUE(contains_substring(capture_model_error("model " + repeat("{", 100000)), "limit of 200 levels"));
  EXPECT_TRUE(contains_substring(capture_model_error(value("1" + repeat(" + 1", 100000))), "limit of 2000 operations"));
  EXPECT_TRUE(contains_substring(capture_model_error("transformed data { matrix[100000, 100000] m; }"),
                                 "limit of 250000000 elements"));
  const std::string recursion = "functions { int f(int n) { if (n == 0) return 0; return 1 + f(n - 1); } } ";
  EXPECT_EQ(capture_model_error(recursion + value("f(1000)")), "nothing was thrown");
  EXPECT_TRUE(
      contains_substring(capture_model_error(recursion + value("f(-1)")), "the recursion of 'f' is past the limit"));
}

class Files : public ::testing::Test {
 protected:
  void SetUp() override { fs::create_directories(directory_ / "parts"); }

  fs::path write(const std::string& name, const std::string& text) const {
    std::ofstream(directory_ / name, std::ios::binary) << text;
    return directory_ / name;
  }

  const lockstep::testing::TemporaryDirectory directory_;
};

TEST_F(Files, IncludesAreResolvedIntoASelfContainedSource) {
  write("parts/twice.stan", "#include <half.stan>\nreal twice(real x) { return half(4 * x); }");
  write("parts/half.stan", "real half(real x) { return x / 2; } // no newline");
  const StanProgram program = StanProgram::read(write("main.stan",
                                                      "functions { #include \"parts/twice.stan\" }\n/* #include none "
                                                      "*/ parameters { real x; } model { target += twice(x); }"));
  EXPECT_EQ(program.files().size(), 3U);
  fs::remove_all(directory_ / "parts");
  EXPECT_EQ(evaluate_model(make_model(program.source()), {{3}})[0].lp, 6);
}

TEST_F(Files, AnErrorNamesTheFileAndLineThatItIsIn) {
  write("parts/bad.stan", "\nreal y = z;\n");
  write("parts/good.stan", "\n\n\nreal y;\n");
  write("parts/cycle.stan", "#include cycle.stan");
  const auto error = [&](const std::string& text) {
    return capture_error_message([&] { StanProgram::read(write("main.stan", text)); });
  };
  EXPECT_TRUE(contains_substring(error("model {\n#include parts/bad.stan\n}"), "bad.stan:2:10:"));
  EXPECT_TRUE(contains_substring(error("model {\n#include parts/good.stan\ny = z; }"), "main.stan:3:5:"));
  EXPECT_TRUE(contains_substring(error("#include parts/cycle.stan"), "includes itself"));
  EXPECT_TRUE(contains_substring(error("\n#include none.stan"), "main.stan:2:"));
  EXPECT_TRUE(contains_substring(capture_error_message([&] { StanProgram::read(directory_ / "none.stan"); }),
                                 "none.stan: No such file"));
}

TEST_F(Files, MayHaveAByteOrderMarkAndAnyLineEnding) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = fmt::format(
        "\xEF\xBB\xBFparameters {{\treal x; }} // \xCF\x83 \xE9{0}model {{\xC2\xA0target += 2 * x; }}{0}", end);
    EXPECT_EQ(evaluate_model(StanProgram::read(write("main.stan", text)).model(), {{3}})[0].lp, 6);
  }
  EXPECT_TRUE(contains_substring(capture_model_error(std::string("\xFF\xFEm\0o\0", 6)), "saved as UTF-8"));
}

// With LOCKSTEP_UPDATE_DOCS set, this writes the page.
TEST(Manual, ListsTheFunctionTable) {
  const char* page = LOCKSTEP_SOURCE_DIR "/docs/stan-functions.md";
  if (std::getenv("LOCKSTEP_UPDATE_DOCS") != nullptr) std::ofstream(page) << stan_function_reference();
  EXPECT_TRUE(lockstep::testing::read_file_contents(page) == stan_function_reference())
      << "run this test with LOCKSTEP_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace lockstep::stan
