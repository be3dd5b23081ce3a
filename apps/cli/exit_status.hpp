// The program's exit statuses.
#pragma once

namespace lockstep::cli {

inline constexpr int kExitSuccess = 0;
/// Invalid input, or a failure of the system.
inline constexpr int kExitError = 1;
inline constexpr int kExitUsage = 2;
/// The result is not to be trusted, or the time limit left none.
inline constexpr int kExitUntrusted = 3;
/// The number of the signal is added to it.
inline constexpr int kExitSignalBase = 128;

}  // namespace lockstep::cli
