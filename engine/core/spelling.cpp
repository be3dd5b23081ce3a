// The active spelling of options, and that of the C++ library.
#include "lockstep/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace lockstep {
namespace {

std::string spell_cpp_option(std::string_view key, std::string_view value) {
  // The options whose C++ name is not their key.
  using Entry = std::pair<std::string_view, std::string_view>;
  constexpr std::array kCppNames = {Entry{"commit_every", "commit_seconds"},
                                    Entry{"force", "if_exists"},
                                    Entry{"likelihood_line", "Split::likelihood_lines"},
                                    Entry{"prior_line", "Split::prior_lines"},
                                    Entry{"sampler", "sampler.kind"},
                                    Entry{"set", "Data::set"}};
  const auto* entry = std::ranges::find(kCppNames, key, &Entry::first);
  const std::string_view name = entry == kCppNames.end() ? key : entry->second;
  return value.empty() ? fmt::format("`{}`", name) : fmt::format("`{}` = {}", name, value);
}

std::string spell_cpp_operation(std::string_view key) { return fmt::format("`{}()`", key); }

constinit Spelling active_spelling{spell_cpp_option, spell_cpp_operation};

}  // namespace

void set_spelling(Spelling spelling) { active_spelling = spelling; }

std::string spell_option(std::string_view key, std::string_view value) { return active_spelling.option(key, value); }

std::string spell_operation(std::string_view key) { return active_spelling.operation(key); }

}  // namespace lockstep
