// Tests whether the start of the chains still biases the estimates.
#include "diagnostics/drift.hpp"

#include <cmath>
#include <numbers>
#include <vector>

namespace lockstep::diagnostics {
namespace {

/// A view of the second half of each chain.
class SecondHalves final : public Draws {
 public:
  explicit SecondHalves(const Draws& whole) : whole_(whole) {}

  std::size_t chains() const override { return whole_.chains(); }
  std::size_t draws() const override { return whole_.draws() / 2; }
  const std::vector<Element>& elements() const override { return whole_.elements(); }
  void read(const DrawRange& range, double* output) const override {
    whole_.read({range.first_element, range.elements, range.first_draw + whole_.draws() - draws(), range.draws},
                output);
  }

 private:
  const Draws& whole_;
};

}  // namespace

std::optional<DriftIssue> find_drift(const Draws& draws, std::span<const std::size_t> element_indexes,
                                     std::span<const ElementSummary* const> summaries, std::size_t memory_bytes) {
  // Any level makes the diagnosis include the error of the standard deviation.
  constexpr double kAnyLevel = 0.9;
  const SecondHalves halves(draws);
  const std::vector<Diagnosis> diagnoses = diagnose_elements(
      halves, element_indexes, {halves.chains(), halves.draws(), element_indexes.size(), kAnyLevel}, memory_bytes);

  // For stationary chains, the difference between the estimates from all draws and from half of them has half the
  // variance of the latter. The errors come from the second halves only, since a transient inflates those of the first.
  const double threshold = compute_z_threshold(2 * element_indexes.size()) / std::numbers::sqrt2;
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    const ElementSummary& all = *summaries[i];
    const ElementSummary& half = diagnoses[i].summary;
    for (const DriftIssue& issue : {DriftIssue{all.name, false, all.mean, {half.mean, half.mcse_mean}},
                                    DriftIssue{all.name, true, all.sd, {half.sd, half.mcse_sd}}}) {
      // An undefined error, of second halves that are constant, confirms nothing.
      if (!(std::abs(issue.value - issue.second_half.value) <= threshold * issue.second_half.error)) return issue;
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::diagnostics
