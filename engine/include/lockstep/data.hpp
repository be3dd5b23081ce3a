// A model's data: named arrays from files, settings or memory, each with its source location.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace lockstep {

namespace data {
class Entry;
struct ParsedSource;
}  // namespace data

struct DataArray {
  /// The name as its source spells it. The members of a tuple `t` are the arrays `t.1`, `t.2`, ...; in an array of
  /// tuples, the array's dimensions come first in each member's shape.
  std::string name;
  /// Empty for a scalar.
  std::vector<std::size_t> shape;
  /// Row-major. Integers are stored as doubles, since the declaration determines the type.
  std::vector<double> values;

  /// The name of the file or option that supplied the array, or empty for memory.
  std::string source;
  /// For a column of a table, the line number of each row.
  std::shared_ptr<const std::vector<std::size_t>> line_numbers;
  /// The error that a lookup of this array throws, such as for an unreadable cell. Empty if the array is valid.
  std::string error_message;
  /// Whether the first axis counts the rows of a table or the records of a JSON list.
  bool is_column = false;
  /// Whether the array came from `Data::assign`.
  bool is_setting = false;

  /// The location of `values[index]`, for a message: "a.csv, row 7, column 'y'" or "a.json, X[2,3]".
  std::string format_location(std::size_t index) const;
  /// The location of the array, for a message: "a.csv, column 'y'" or "a.json, 'X'".
  std::string format_location() const;
  /// Throws Error unless `shape` is compatible with `declared_shape`. `[]` matches any shape without elements, and a
  /// scalar matches a list of one element.
  void check_shape(std::span<const std::size_t> declared_shape) const;
};

/// Copies share their arrays. The values of an HDF5 dataset are loaded by its first lookup.
class Data {
 public:
  /// Reads a table, Stan's JSON, R's dump format, or HDF5 with one dataset for each variable.
  static Data read(const std::filesystem::path& file);
  /// Combines files and `NAME=VALUE` settings. A setting overrides a file. If two files give different values for a
  /// name, its lookup throws Error.
  static Data read(std::span<const std::filesystem::path> files, std::span<const std::string> settings = {});
  static Data from_json(std::string_view text, const std::string& source = {});
  static Data from_table(std::string_view text, const std::string& source = {});
  static Data from_r_dump(std::string_view text, const std::string& source = {});

  /// Each overload replaces an array of the same name.
  Data& set(std::string name, double value);
  Data& set(std::string name, std::vector<double> values);
  Data& set(std::string name, std::vector<double> values, std::vector<std::size_t> shape);
  Data& set(DataArray array);
  /// Applies `NAME=VALUE`, where the value is JSON: `order=4`, `w=[1,2]`. Throws UsageError. A Stan program rejects a
  /// setting that its data block does not declare.
  Data& assign(std::string_view setting);

  /// The array `name`, or null. `declared` lists all variables of the program. A table's column also matches `name`
  /// in another letter case, unless its own spelling is in `declared`. Only the columns in `declared`, or all if it is
  /// empty, can resolve an ambiguity in a table. Throws Error if the array is invalid or ambiguous.
  const DataArray* find(std::string_view name, std::span<const std::string> declared = {}) const;
  /// Like `find`, but does not load `values`.
  const DataArray* peek(std::string_view name, std::span<const std::string> declared = {}) const;
  /// Like `find`, but throws an Error that lists the available names if there is no such array.
  const DataArray& at(std::string_view name, std::span<const std::string> declared = {}) const;

  /// Whether there is an array with exactly this name, valid or not.
  bool contains(const std::string& name) const { return index_by_name_.contains(name); }
  bool empty() const { return entries_.empty(); }
  /// All arrays, valid or not, in input order. This loads the values of every array.
  const std::vector<std::shared_ptr<const DataArray>>& arrays() const;
  /// The distinct non-empty values of `DataArray::source`, in input order.
  std::vector<std::string> list_sources() const;
  /// The names of the arrays that came from `assign`.
  std::vector<std::string> list_settings() const;
  /// The row count, if there is a table or a list of records and all of them have the same.
  std::optional<std::size_t> get_table_row_count() const;

  /// Sentences for the user on how the input was interpreted, such as skipped rows and inferred sizes.
  const std::vector<std::string>& notes() const { return notes_; }
  void add_note(std::string note);

 private:
  static Data from_parsed(data::ParsedSource parsed);
  void insert_or_replace(std::shared_ptr<data::Entry> entry);
  data::Entry* find_entry(std::string_view name, std::span<const std::string> declared) const;

  std::vector<std::shared_ptr<data::Entry>> entries_;
  /// The array of each entry.
  std::vector<std::shared_ptr<const DataArray>> arrays_;
  std::unordered_map<std::string, std::size_t> index_by_name_;
  std::vector<std::string> notes_;
};

/// The name of element `index` of a row-major array, 1-based as in Stan: `c[1]`, `L[2,1]`, or `name` for a scalar.
std::string format_element_name(std::string_view name, std::span<const std::size_t> shape, std::size_t index);

}  // namespace lockstep
