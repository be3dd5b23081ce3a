// Whether two models describe the same observations, which a Bayes factor requires.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/model_core.hpp"

namespace lockstep::analysis {

bool is_continuous(const model::Observation& observation);

enum class ObservationMatch : std::uint8_t {
  kSame,
  kUnchecked,  ///< a likelihood is a formula, and the data give no means to compare the models
  kDoubtful,   ///< a likelihood is a formula, and the data or their use differ
  kDifferent,
};

/// The values whose probability a model's likelihood is. They are sorted, since the order of rows and of data sets does
/// not affect the evidence.
class ObservedData {
 public:
  ObservedData(const model::ModelCore& core, const model::Observations& observations);

  ObservationMatch compare_with(const ObservedData& other) const;

 private:
  struct Array {
    std::vector<double> values;
    bool is_scalar = false;
    /// Whether some distribution has an element of it as its variate.
    bool is_observed = false;
  };

  void collect_distinct_variates(const model::Observations& observations, const std::vector<double>& observed_values);
  ObservationMatch compare_data_with(const ObservedData& other) const;

  /// Empty if the likelihood is a formula.
  std::vector<double> variates_;
  /// False if `variates_` has each value once, however many observations have it.
  bool has_multiplicities_ = true;
  /// Whether the variates are a function or a subset of the data, rather than whole arrays.
  bool is_derived_ = false;
  std::map<std::string, Array> data_;
};

}  // namespace lockstep::analysis
