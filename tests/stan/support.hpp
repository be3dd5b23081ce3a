// Runs small programs for the tests.
#pragma once

#include <gtest/gtest.h>

#include <lockstep/error.hpp>
#include <lockstep/stan.hpp>
#include <map>
#include <string>
#include <vector>

#include "model/model_core.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep::stan {

inline Model make_model(const std::string& source, const std::string& json = "{}") {
  return StanProgram::from_source(source).model(Data::from_json(json, "data.json"));
}

template <class Action>
std::string capture_error_message(Action action) {
  return lockstep::testing::get_exception_message<Error>(action);
}

inline std::string capture_model_error(const std::string& source, const std::string& json = "{}") {
  return capture_error_message([&] { make_model(source, json).get_core().make_quantities(); });
}

inline ::testing::AssertionResult contains_substring(const std::string& message, const std::string& part) {
  if (message.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in:\n" << message;
}

struct PointResult {
  double lp = 0;
  std::vector<double> gradient;
  std::map<std::string, std::vector<double>> values;
};

/// What the compiled kernels give at up to a block of unconstrained positions.
inline std::vector<PointResult> evaluate_model(const Model& model, const std::vector<std::vector<double>>& positions) {
  simd::LaneVector inputs(model.dimension());
  simd::Lanes seeds;
  for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
    seeds[lane] = 1.0 / static_cast<double>(lane + 2);
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i][lane] = positions[lane % positions.size()].at(i);
  }
  simd::Lanes lp;
  simd::LaneVector gradient(inputs.size());
  model.get_core().get_target().make_evaluator()->evaluate(inputs.data(), &lp, gradient.data(), simd::kAllLanes);
  const model::Quantities quantities = model.get_core().make_quantities();
  simd::LaneVector outputs(quantities.map->get_output_count());
  quantities.map->make_mapper()->evaluate(inputs.data(), &seeds, outputs.data());

  std::vector<PointResult> results(positions.size());
  for (std::size_t lane = 0; lane < positions.size(); ++lane) {
    results[lane].lp = lp[lane];
    for (const simd::Lanes& derivative : gradient) results[lane].gradient.push_back(derivative[lane]);
    std::size_t next = 0;
    for (const Variable& variable : quantities.variables) {
      std::vector<double>& values = results[lane].values[variable.name];
      while (values.size() < variable.size()) values.push_back(outputs[next++][lane]);
    }
  }
  return results;
}

}  // namespace lockstep::stan
