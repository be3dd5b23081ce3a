// Validation of data against the declarations of the data block.
#include <cmath>

#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

Data select_declared(const std::string& declarations, const Data& data) {
  return StanProgram::from_source("data { " + declarations + " }").select_data(data);
}

std::string get_selection_error(const std::string& declarations, const std::string& json) {
  return capture_error_message([&] { select_declared(declarations, Data::from_json(json, "data.json")); });
}

TEST(DeclaredData, TheDeclaredTypeDecides) {
  const Data data =
      select_declared("real big; int whole; matrix[0, 3] none; vector[3] odd; vector[1] one; array[0] int absent;",
                      Data::from_json(R"({"big": 5000000000, "whole": 3.0, "none": [], "unused": [[1], []],
                                                 "odd": ["NaN", "Inf", "-Inf"], "one": 7})"));
  EXPECT_EQ(data.arrays().size(), 6U);
  EXPECT_EQ(data.at("big").values[0], 5e9);
  EXPECT_EQ(data.at("none").shape, (Shape{0, 3}));
  EXPECT_EQ(data.at("one").shape, Shape{1});
  EXPECT_TRUE(std::isnan(data.at("odd").values[0]));
  EXPECT_EQ(data.at("odd").values[2], -INFINITY);
}

TEST(DeclaredData, AnErrorNamesTheFileAndTheValue) {
  const std::string cases[][3] = {
      {"int n;", R"({"n": 5000000000})", "n is 5000000000"},
      {"array[2] int n;", R"({"n": [1, 2.5]})", "n[2] is 2.5, but must be an integer"},
      {"int n;", R"({"n": "NaN"})", "must be an integer"},
      {"matrix[2, 2] X;", R"({"X": []})", "'X'"},
      {"matrix[2, 2] X;", R"({"X": [[1, 2], [3]]})", "'X'"},
      {"matrix[2, 3] X;", R"({"X": [[1, 2], [3, 4], [5, 6]]})", "'X'"},
      {"matrix<lower=0>[2, 2] X;", R"({"X": [[1, 2], [-3, 4]]})", "X[2,1] is -3, but must be at least 0"},
      {"real<lower=0> s;", R"({"s": "NaN"})", "at least 0"},
      {"array[2] int n; array[2] int<upper=n> k;", R"({"n": [9, 5], "k": [7, 7]})", "k[2] is 7, but must be at most 5"},
      {"simplex[2] p;", R"({"p": [0.5, 0.6]})", "'p'"},
      {"cov_matrix[2] S;", R"({"S": [[1, 2], [2, 1]]})", "positive definite"},
      {"tuple(int, real<lower=0>) t;", R"({"t": {"1": 1, "2": -1}})", "t.2 is -1"}};
  for (const auto& [declarations, json, expected] : cases) {
    EXPECT_TRUE(contains_substring(get_selection_error(declarations, json), expected));
    EXPECT_TRUE(contains_substring(get_selection_error(declarations, json), "data.json"));
  }
  EXPECT_TRUE(contains_substring(get_selection_error("int N; vector[N] y;", R"({"y": [1]})"), "'N'"));
}

TEST(DeclaredData, ATableGivesTheNumberOfItsRows) {
  const Data table = Data::from_table("n,Y\n5,1\n6,-2\n7,3\n", "a.csv");
  EXPECT_EQ(select_declared("int N; vector[N] y;", table).at("N").values[0], 3);
  EXPECT_EQ(select_declared("int N; array[N] int n;", table).at("n").values[2], 7);
  EXPECT_TRUE(contains_substring(capture_error_message([&] { select_declared("int N; vector<lower=0>[N] y;", table); }),
                                 "a.csv, row 3, column 'Y'"));
  EXPECT_TRUE(contains_substring(capture_error_message([&] { select_declared("int N; vector[N] z;", table); }), "'z'"));
  EXPECT_TRUE(contains_substring(capture_error_message([&] { select_declared("int<lower=5> M; vector[M] y;", table); }),
                                 "M is 3"));
  EXPECT_TRUE(contains_substring(
      capture_error_message([&] { select_declared("int N; vector[N] y;", Data(table).set("N", 2)); }), "a.csv"));
}

TEST(DeclaredData, EveryInferredSizeIsNoted) {
  const Data table = Data::from_table("X.1,X.2\n1,2\n,\n3,4\n", "a.csv");
  EXPECT_EQ(
      select_declared("int N; matrix[N, 2] X;", table).notes(),
      (std::vector<std::string>{"a.csv: skipped 1 empty row (row 3).", "Inferred N = 2 from the rows of a.csv."}));
  const Data records =
      Data::from_json(R"([{"x": 1, "y": [2, 3]}, {"x": 4, "y": [5, 6]}, {"x": 7, "y": [8, 9]}])", "r.json");
  EXPECT_EQ(
      select_declared("int N; int M; vector[N] x; array[M] vector[2] y;", records).notes(),
      (std::vector<std::string>{"Inferred N = 3 from the rows of r.json.", "Inferred M = 3 from the rows of r.json."}));
  EXPECT_TRUE(select_declared("int N; vector[N] x;", Data(records).set("N", 3)).notes().empty());
}

TEST(DeclaredData, ASettingMustNameDeclaredData) {
  const StanProgram program = StanProgram::from_source(
      "data { int order; int K; tuple(int, real) t; } transformed data { real half = 0.5; } parameters { real mu; }");
  const Data valid = Data().assign("order=4").assign("K=1").assign(R"(t={"1": 1, "2": 2})");
  EXPECT_EQ(program.select_data(valid).at("order").values[0], 4);
  const std::string cases[][2] = {{"Order=4", "did you mean 'order'?"},
                                  {"ordr=4", "did you mean 'order'?"},
                                  {"k=4", "did you mean 'K'?"},
                                  {"mu=0", "'mu' is a parameter"},
                                  {"half=1", "is transformed data"},
                                  {"t.3=1", "'t.3' is not declared"},
                                  {"w=[1,2]", "declares the data order, K, t.1, t.2"}};
  for (const auto& [setting, expected] : cases) {
    const Data data = Data(valid).assign(setting);
    EXPECT_THROW(program.select_data(data), UsageError) << setting;
    EXPECT_TRUE(contains_substring(capture_error_message([&] { program.select_data(data); }), expected));
  }
}

TEST(DeclaredData, TheSelectionAndTheSeedRebuildTheModel) {
  const StanProgram program = StanProgram::from_source(
      "data { int N; vector[N] y; } transformed data { real shift = normal_rng(0, 1); } parameters { real mu; }"
      "model { y ~ normal(mu + shift, 1); }");
  const Data table = Data::from_table("y\n1\n2\n");
  const auto lp = [&](const Data& data, std::uint64_t seed) {
    return evaluate_model(program.model(data, seed), {{0.3}})[0].lp;
  };
  EXPECT_EQ(lp(table, 1), lp(program.select_data(table), 1));
  EXPECT_NE(lp(table, 1), lp(table, 2));
}

}  // namespace
}  // namespace lockstep::stan
