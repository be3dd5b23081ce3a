// The constraints and the defaults of a run's options, and what follows from its header.
#pragma once

#include <cstddef>
#include <cstdint>

#include "io/storage/record.hpp"
#include "lockstep/sample.hpp"
#include "mcmc/warmup.hpp"
#include "target/target.hpp"

namespace lockstep::driver {

inline constexpr double kDefaultEss = 10000;

/// These throw UsageError.
void validate_run_options(const RunOptions& options);
void validate_init_radius(double radius);

/// It depends on the goal and never on the machine, so that a seed gives the same draws everywhere.
std::size_t choose_chain_count(double goal_ess, const target::Target& target);

struct ElementCounts {
  std::size_t parameter_count = 0;
  std::size_t derived_count = 0;
};

/// The numbers of scalar values in one stored draw.
ElementCounts count_elements(const storage::Header& header);

mcmc::WarmupRequest make_warmup_request(const storage::Header& header);

}  // namespace lockstep::driver
