// Parses a command's arguments with CLI11, which no other file includes.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "command.hpp"
#include "lockstep/error.hpp"
#include "suggestion.hpp"

namespace lockstep::cli {
namespace {

void declare_argument(CLI::App& app, const Argument& argument) {
  if (argument.value_name.empty() && argument.names.starts_with('-')) {
    app.add_flag_callback(
        argument.names, [&argument] { argument.parse({}); }, argument.help);
    return;
  }
  const auto parse_values = [&argument](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      try {
        argument.parse(text);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", argument.names.substr(argument.names.rfind(',') + 1), error.what()));
      }
    }
    return true;
  };
  CLI::Option* option = app.add_option(argument.names, CLI::callback_t(parse_values), argument.help);
  option->required(argument.is_required);
  if (argument.is_repeatable) option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (argument.is_repeatable && option->get_positional()) option->expected(1, -1)->allow_extra_args();
  if (argument.value_name.ends_with(",...")) option->delimiter(',');
  option->option_text(argument.value_name.empty() ? " " : argument.value_name);
}

/// CLI11 takes the arguments in reverse order. It would read the argument after `--keep=` as the option's value, so an
/// empty value becomes an argument of its own.
std::vector<std::string> reverse_for_cli11(std::span<const std::string> command_line) {
  std::vector<std::string> reversed;
  for (auto text = command_line.rbegin(); text != command_line.rend(); ++text) {
    const bool has_empty_value = text->starts_with("--") && text->find('=') == text->size() - 1;
    if (has_empty_value) reversed.emplace_back();
    reversed.push_back(has_empty_value ? text->substr(0, text->size() - 1) : *text);
  }
  return reversed;
}

/// An unknown option is reported first, since it causes whatever else then seems wrong.
void reject_unparsed_arguments(const CLI::App& app) {
  const std::vector<std::string> unparsed = app.remaining();
  for (const std::string& text : unparsed) {
    if (!text.starts_with('-') || text == "--") continue;
    std::vector<std::string> known_names;
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) known_names.push_back("--" + name);
    }
    const std::string name = text.substr(0, text.find('='));
    throw UsageError(fmt::format("unknown option {}{}", name, format_suggestion(name, known_names).value_or("")));
  }
  for (const std::string& text : unparsed) {
    if (text != "--") throw UsageError(fmt::format("unexpected argument '{}'", text));
  }
}

}  // namespace

bool Command::parse_arguments() const {
  CLI::App app(description_, "lockstep " + name_);
  app.allow_extras();
  for (const Argument& argument : arguments_) declare_argument(app, argument);
  std::string footer = examples_.empty() ? "" : "Examples:";
  for (const std::string& example : examples_) footer += "\n  " + example;
  app.footer(footer);

  try {
    app.parse(reverse_for_cli11(command_line_));
  } catch (const CLI::CallForHelp&) {
    print_result(app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    reject_unparsed_arguments(app);
    throw UsageError(error.what());
  }
  reject_unparsed_arguments(app);
  return true;
}

}  // namespace lockstep::cli
