// What the convergence checks find, as measured values. `format` turns them into text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "diagnostics/outlier_chains.hpp"
#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {

/// The elements that fail one check. The measured values of the issue are those of the worst.
struct FailedElements {
  std::string worst_name;
  std::size_t count = 0;
};

struct NoElementsIssue {
  static constexpr Fault kFault = Fault::kNoElements;
};

struct ShortChainsIssue {
  static constexpr Fault kFault = Fault::kTooShort;
  std::size_t draw_count = 0;
  std::size_t min_draw_count = 0;
};

struct NonFiniteIssue {
  static constexpr Fault kFault = Fault::kNotFinite;
  FailedElements elements;
  std::size_t draw_count = 0;
};

/// Parameters that never moved, and that no constraint fixes.
struct ConstantIssue {
  static constexpr Fault kFault = Fault::kConstant;
  FailedElements elements;
  double value = 0;
  /// Whether the run records which elements its constraints fix.
  bool are_constraints_known = false;
};

struct HighRHatIssue {
  static constexpr Fault kFault = Fault::kHighRHat;
  FailedElements elements;
  double r_hat = 0;
  double max_r_hat = 0;
};

struct LowEssIssue {
  static constexpr Fault kFault = Fault::kLowEss;
  FailedElements elements;
  bool is_tail_ess = false;
  double ess = 0;
  double min_ess = 0;
};

struct OutlierChainIssue {
  static constexpr Fault kFault = Fault::kOutlierChain;
  OutlierChain outlier;
  /// The element that shows the symptom, unless the symptom is in the chain's acceptance.
  std::optional<std::string> element_name;
};

struct DivergenceIssue {
  static constexpr Fault kFault = Fault::kDivergences;
  std::uint64_t divergence_count = 0;
  std::uint64_t step_count = 0;
  double max_fraction = 0;
};

/// An estimate changes beyond its Monte Carlo error when the first half of each chain is discarded.
struct DriftIssue {
  std::string element_name;
  bool is_sd = false;
  double value = 0;
  Estimate second_half;
};

/// Warm-up ended before it had settled, and `cause` keeps the draws from confirming that the chains are stationary.
struct UnsettledWarmupIssue {
  static constexpr Fault kFault = Fault::kWarmupNotSettled;
  std::variant<HighRHatIssue, LowEssIssue, DriftIssue> cause;
};

struct FailedWarmupIssue {
  static constexpr Fault kFault = Fault::kWarmupFailed;
  WarmupIssue cause;
};

/// A reason for a bad verdict.
using Failure = std::variant<FailedWarmupIssue, NoElementsIssue, ShortChainsIssue, NonFiniteIssue, ConstantIssue,
                             HighRHatIssue, LowEssIssue, OutlierChainIssue, DivergenceIssue, UnsettledWarmupIssue>;
/// A check that derived quantities fail. It does not change the verdict.
using DerivedIssue = std::variant<NonFiniteIssue, HighRHatIssue, LowEssIssue>;

}  // namespace lockstep::diagnostics
