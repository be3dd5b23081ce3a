// The errors that Lockstep throws. A numerical failure (a divergence, a rejected NaN) is data, and never one of these.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lockstep {

/// Invalid input or failed I/O. The message names the file, the location and the cause. Exit status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call whose options are invalid or inconsistent. Exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// One option whose value violates its constraint.
class InvalidOptionError : public UsageError {
 public:
  /// `option` is a key of `spell_option`. `constraint` completes "must ...", such as "be at least 1".
  InvalidOptionError(std::string_view option, std::string_view value, std::string_view constraint);

  const std::string& option() const { return option_; }

 private:
  std::string option_;
};

/// The output path exists, and the options do not allow overwriting it.
class OutputExistsError : public Error {
 public:
  explicit OutputExistsError(const std::filesystem::path& output_path);
};

/// The file system of the output has less free space than the run needs.
class InsufficientStorageError : public Error {
 public:
  using Error::Error;
};

}  // namespace lockstep
