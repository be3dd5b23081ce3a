// The declaration and parsing of a command's arguments, and the environment that its work runs in.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "argument_values.hpp"
#include "exit_status.hpp"
#include "streams.hpp"

namespace lockstep::cli {

struct Argument {
  /// "MODEL" for a positional argument; "--seed" or "-o,--output" for an option.
  std::string names;
  /// The placeholder of the value in the help, such as "N" or "FILE". It is empty for a flag, and ends in ",..." for a
  /// comma-separated list.
  std::string value_name;
  std::string help;
  /// Called with each value. Throws UsageError.
  std::function<void(std::string_view)> parse;
  bool is_repeatable = false;
  bool is_required = false;
};

/// The options that every command has.
struct CommonOptions {
  bool json = false;
  bool quiet = false;
  std::optional<double> max_time;
  std::optional<std::size_t> threads;
};

/// A command declares its arguments, and then passes its work to `run`.
class Command {
 public:
  Command(std::string_view name, std::string_view description, std::span<const std::string> command_line);

  /// It is required. A `std::vector` takes one or more values.
  template <class T>
  void add_positional(std::string name, T& value, std::string help) {
    add_option(std::move(name), "", value, std::move(help)).is_required = true;
  }
  /// An option whose `value` is a `std::vector` may be repeated.
  template <class T>
  Argument& add_option(std::string names, std::string value_name, T& value, std::string help) {
    return add_argument({std::move(names), std::move(value_name), std::move(help),
                         [&value](std::string_view text) { parse_value(text, value); }, kIsList<T>});
  }
  void add_flag(std::string names, bool& value, std::string help);
  Argument& add_argument(Argument argument);
  /// Adds a complete command line to the help.
  void add_example(std::string example) { examples_.push_back(std::move(example)); }

  /// Parses the arguments, and calls `work` on the requested threads, under a poller of the stop signals and the time
  /// limit. Returns the exit status, which is that of `work` unless it is cancelled. Throws UsageError.
  int run(const std::function<int()>& work);

  /// These are valid inside `run`.
  const CommonOptions& get_common_options() const { return common_options_; }
  std::chrono::steady_clock::time_point get_start_time() const { return start_time_; }
  /// Prints each of `notes` to standard error, unless the command is quiet.
  void print_notes(std::span<const std::string> notes) const;

 private:
  void add_common_options();
  /// Returns false if it has printed the help.
  bool parse_arguments() const;

  std::string name_;
  std::string description_;
  std::span<const std::string> command_line_;
  std::vector<Argument> arguments_;
  std::vector<std::string> examples_;
  CommonOptions common_options_;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
};

}  // namespace lockstep::cli
