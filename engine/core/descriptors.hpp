// Protection of the standard file descriptors.
#pragma once

namespace lockstep::core {

/// Occupies each of the descriptors 0 to 2 that is closed, so that no file opened later receives the process's
/// output. Reads and writes on a placeholder fail as they do on a closed descriptor. Throws Error.
void reserve_standard_descriptors();

}  // namespace lockstep::core
