// How messages refer to options and operations. The engine knows only their keys; each front end has its own syntax.
#pragma once

#include <string>
#include <string_view>

namespace lockstep {

/// The syntax of one front end. Keys are in snake case, such as "target_acceptance" and "resume".
struct Spelling {
  /// `value` is empty if the message refers to the option alone.
  std::string (*option)(std::string_view key, std::string_view value);
  std::string (*operation)(std::string_view key);
};

/// Replaces the default, which is the syntax of the C++ library. Call it before any other function of the library.
void set_spelling(Spelling spelling);

/// The option `key`, set to `value` unless that is empty, in the syntax of the front end.
std::string spell_option(std::string_view key, std::string_view value = {});
/// The command or function `key` in the syntax of the front end.
std::string spell_operation(std::string_view key);

}  // namespace lockstep
