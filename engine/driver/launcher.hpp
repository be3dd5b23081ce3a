// Detects a parallel launcher from the environment, and joins the processes that it started.
#pragma once

#include "driver/process_group.hpp"

namespace lockstep::driver {

/// Null unless a launcher started several processes. Throws Error if it did and they cannot form one group, since each
/// would otherwise make the whole run on its own.
ProcessGroup* join_launched_processes();

}  // namespace lockstep::driver
