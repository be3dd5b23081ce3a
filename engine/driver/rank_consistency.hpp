// Verifies that all ranks of a run hold the same inputs. Their draws are pooled, so any difference would be a wrong
// answer. Each function is collective, throws RankMismatchError on every rank, and does nothing on a single process.
#pragma once

#include <cstddef>
#include <string_view>

#include "driver/execution_context.hpp"
#include "io/storage/record.hpp"
#include "lockstep/error.hpp"
#include "mcmc/warmup.hpp"
#include "model/model_core.hpp"

namespace lockstep::driver {

class RankMismatchError : public Error {
 public:
  /// `subject` names the input that differs, such as "the data".
  RankMismatchError(std::size_t rank, std::string_view subject);
};

/// Compares the build, the instruction set and the name of the `operation`. It must be the first collective operation.
void check_same_build(ExecutionContext& context, std::string_view operation);

/// Compares the program and the data. For a model in C++, whose code cannot be compared, it compares the log density
/// at a few points, which take their coordinates from `initial_points` as far as those have any.
void check_same_model(ExecutionContext& context, const model::ModelCore& model,
                      const std::vector<std::vector<double>>& initial_points);

/// Compares the options that decide the draws and the goal.
void check_same_options(ExecutionContext& context, const storage::Header& header, const storage::Status& status);

/// Compares `bytes`, which represent `subject`.
void check_same_bytes(ExecutionContext& context, std::string_view subject, std::span<const std::byte> bytes);

}  // namespace lockstep::driver
