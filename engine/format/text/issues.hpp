// The warnings of a summary: a sentence for each typed issue, with its measured values and a remedy.
#pragma once

#include <string>
#include <vector>

#include "lockstep/summary.hpp"

namespace lockstep::format {

/// The warnings that do not depend on the draws, for a run that has no diagnostics.
std::vector<std::string> describe_record(const RunRecord& record);

}  // namespace lockstep::format
