// Option keys as flags, and operation keys as commands.
#include "spelling.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lockstep/spelling.hpp"

namespace lockstep::cli {
namespace {

std::string spell_flag(std::string_view key, std::string_view value) {
  std::string flag = fmt::format("--{}", key);
  std::ranges::replace(flag, '_', '-');
  return value.empty() ? flag : fmt::format("{} {}", flag, value);
}

std::string spell_command(std::string_view key) { return fmt::format("`lockstep {}`", key); }

}  // namespace

void install_command_line_spelling() { set_spelling({spell_flag, spell_command}); }

}  // namespace lockstep::cli
