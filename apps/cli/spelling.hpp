// The command line's syntax for options and commands in the engine's messages.
#pragma once

namespace lockstep::cli {

/// Makes messages refer to the option "target_acceptance" as --target-acceptance.
void install_command_line_spelling();

}  // namespace lockstep::cli
