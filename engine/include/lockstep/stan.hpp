// Stan programs as models.
#pragma once

#include <cstdint>
#include <filesystem>
#include <lockstep/data.hpp>
#include <memory>
#include <string>
#include <vector>

namespace lockstep {

class Model;

namespace stan {
struct Program;
}

/// A parsed and type-checked Stan program. Cheap to copy. Every Error shows the file, line, column and source line.
class StanProgram {
 public:
  /// `#include` searches the directory of the including file, that of `file`, and then `include_paths`.
  static StanProgram read(const std::filesystem::path& file,
                          const std::vector<std::filesystem::path>& include_paths = {});
  /// Messages use `name` as the file name. `#include` searches only `include_paths`.
  static StanProgram from_source(std::string source, const std::string& name = "model.stan",
                                 const std::vector<std::filesystem::path>& include_paths = {});

  const std::string& name() const;
  /// The text with every `#include` replaced, from which `from_source` makes the same program.
  const std::string& source() const;
  /// The program's file and the files that it includes.
  const std::vector<std::filesystem::path>& files() const;

  /// Checks `data` against the data block and returns only the variables that the block declares, under their
  /// declared names and shapes, with the sizes that were inferred.
  Data select_data(const Data& data) const;

  /// Checks the data and runs `transformed data`, whose `_rng` calls draw from `seed`.
  Model model(const Data& data = {}, std::uint64_t seed = 0) const;

  /// The checked syntax tree, for the engine's own use.
  const stan::Program& get_syntax_tree() const { return *program_; }

 private:
  explicit StanProgram(std::shared_ptr<const stan::Program> program) : program_(std::move(program)) {}

  std::shared_ptr<const stan::Program> program_;
};

/// The Markdown page that lists every function and distribution that a Stan program may call.
std::string stan_function_reference();

}  // namespace lockstep
