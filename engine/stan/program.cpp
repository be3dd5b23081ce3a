// The public interface to a Stan program, which runs as the definition of a model.
#include <lockstep/model.hpp>
#include <lockstep/stan.hpp>

#include "stan/check/checker.hpp"
#include "stan/run/blocks.hpp"

namespace lockstep {
StanProgram StanProgram::read(const std::filesystem::path& file,
                              const std::vector<std::filesystem::path>& include_paths) {
  return StanProgram(stan::compile(stan::Text::read(file, include_paths)));
}

StanProgram StanProgram::from_source(std::string source, const std::string& name,
                                     const std::vector<std::filesystem::path>& include_paths) {
  return StanProgram(stan::compile(stan::Text(std::move(source), name, include_paths)));
}

const std::string& StanProgram::name() const { return program_->source.name(); }
const std::string& StanProgram::source() const { return program_->source.text(); }
const std::vector<std::filesystem::path>& StanProgram::files() const { return program_->source.files(); }

Data StanProgram::select_data(const Data& data) const { return stan::select_data(*program_, data); }

Model StanProgram::model(const Data& data, std::uint64_t seed) const {
  Data selected = select_data(data);
  auto definition = [program = program_, state = stan::run_data_blocks(*program_, selected, seed)](Builder& builder) {
    stan::run_model_blocks(*program, state, builder);
  };
  return Model(std::move(definition), std::move(selected), {name(), source()});
}

}  // namespace lockstep
