// One variable of a Data object, whose values may be loaded on demand.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "lockstep/data.hpp"

namespace lockstep::data {

/// Safe to use from several threads.
class Entry {
 public:
  /// Returns the values, or throws Error.
  using Loader = std::function<std::vector<double>()>;
  /// Throws Error if the values are ambiguous for a program with the `declared` variables.
  using AmbiguityCheck = std::function<void(std::span<const std::string> declared)>;

  /// Either function may be empty. With a `loader`, `array` is complete except for its values.
  explicit Entry(DataArray array, Loader loader = {}, AmbiguityCheck ambiguity_check = {});

  const DataArray& array() const { return array_; }
  /// Throws Error if the array is invalid or ambiguous.
  void check(std::span<const std::string> declared) const;
  /// Loads the values once. A failure is recorded in the array's `problem`.
  void load();

 private:
  DataArray array_;
  Loader loader_;
  AmbiguityCheck ambiguity_check_;
  mutable std::mutex mutex_;
  std::atomic<bool> is_loaded_;
};

/// The result of one reader.
struct ParsedSource {
  std::vector<std::shared_ptr<Entry>> entries;
  std::vector<std::string> notes;

  void add(DataArray array, Entry::Loader loader = {}, Entry::AmbiguityCheck ambiguity_check = {});
};

/// An entry for a name that two files define. It is valid if both are, and have the same values.
std::shared_ptr<Entry> merge_entries(const std::shared_ptr<Entry>& first, const std::shared_ptr<Entry>& second);

}  // namespace lockstep::data
