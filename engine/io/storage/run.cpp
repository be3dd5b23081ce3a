// The public interface of a stored run.
#include "lockstep/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/storage/store.hpp"
#include "lockstep/error.hpp"

namespace lockstep {

void storage::Contents::list_elements() {
  for (const Variable& variable : header.variables) {
    const auto role = variable.role == Variable::Role::kParameter ? Element::Role::kParameter : Element::Role::kDerived;
    for (std::size_t i = 0, size = variable.size(); i < size; ++i) {
      elements.push_back({format_element_name(variable.name, variable.shape, i), role});
    }
  }
  variable_row_count = elements.size();
  if (has_stat[kLogDensityRow]) elements.push_back({"lp", Element::Role::kLogDensity});
}

Run Run::open(const std::filesystem::path& file) { return Run(storage::read_file(file)); }

Run::Run(std::shared_ptr<const storage::Reader> reader) : reader_(std::move(reader)) {}

const std::filesystem::path& Run::file() const { return reader_->get_contents().file; }
std::size_t Run::chains() const { return reader_->get_contents().header.settings.chain_count; }
std::size_t Run::draws() const { return reader_->get_contents().draw_count; }
const std::vector<Element>& Run::elements() const { return reader_->get_contents().elements; }
const std::vector<Variable>& Run::variables() const { return reader_->get_contents().header.variables; }
const std::vector<ChainStatistics>& Run::get_chain_statistics() const {
  return reader_->get_contents().checkpoint.status.chain_statistics;
}
const RunMetadata& Run::get_metadata() const { return reader_->get_contents().checkpoint.status.metadata; }
const std::optional<SamplerReport>& Run::get_sampler_report() const {
  return reader_->get_contents().checkpoint.status.tuning;
}
std::span<const double> Run::view() const { return reader_->view(); }

void Run::read(const DrawRange& range, double* out) const {
  if (range.first_element + range.elements > elements().size() || range.first_draw + range.draws > draws()) {
    throw Error(fmt::format("the run has only {} elements and {} draws", elements().size(), draws()));
  }
  reader_->read({{range.first_element, range.elements}, {0, chains()}, {range.first_draw, range.draws}}, out);
}

std::size_t Run::find_element_index(std::string_view name) const {
  const std::string_view variable_name = name.substr(0, name.find('['));
  std::size_t first = 0;
  for (const Variable& variable : variables()) {
    const std::size_t end = first + variable.size();
    if (variable.name == name && end > first) return first;
    for (std::size_t i = first; variable.name == variable_name && i < end; ++i) {
      if (elements()[i].name == name) return i;
    }
    first = end;
  }
  if (name == "lp" && first < elements().size()) return first;
  throw Error(fmt::format("the run has no variable or element named '{}'", name));
}

std::vector<double> Run::values(std::string_view element) const {
  std::vector<double> values(chains() * draws());
  read({find_element_index(element), 1, 0, draws()}, values.data());
  return values;
}

std::vector<double> Run::values(SampleStat stat) const {
  const storage::Contents& contents = reader_->get_contents();
  const std::size_t row = stat == SampleStat::kDiverging ? storage::kDivergingRow : storage::kAcceptanceRow;
  if (!contents.has_stat[row]) return {};
  std::vector<double> values(chains() * draws());
  reader_->read({{contents.variable_row_count + row, 1}, {0, chains()}, {0, draws()}}, values.data());
  return values;
}

ModelSource Run::read_model_source() const {
  const storage::Contents& contents = reader_->get_contents();
  return {contents.program, reader_->read_data_sets(), contents.header.settings.model_seed,
          contents.header.settings.split};
}

RunRecord Run::make_record() const {
  return storage::make_run_record(reader_->get_contents().header, reader_->get_contents().checkpoint.status);
}

}  // namespace lockstep
