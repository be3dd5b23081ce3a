// Advancing, saving and restoring a frozen sampler.
#include "mcmc/sampler.hpp"

#include <utility>

#include "lockstep/error.hpp"
#include "mcmc/frozen_sampler.hpp"
#include "mcmc/gather.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

FrozenSampler FrozenSampler::decode(std::span<const std::byte> checkpoint, std::size_t model_dimension) {
  FrozenSampler frozen{.dimension = model_dimension};
  decode_document(kSamplerCheckpoint, checkpoint, frozen);
  return frozen;
}

void FrozenSampler::visit_fields(serialisation::Archive& archive) {
  visit_dimension(archive, dimension);
  archive.field("sites", sites);
  archive.field("metric", metric);
  archive.field("schedule", schedule);
  archive.field("chain_count", chain_count);
  archive.field("blocks", blocks);
  archive.field("work_per_step", work_per_step);
  visit_report(archive, report);
  archive.require(metric.get_dimension() == dimension && !blocks.empty() &&
                  blocks.size() == get_block_count(chain_count));
  for (const Block& block : blocks) archive.require(block.position.size() == dimension);
}

Sampler::Sampler(FrozenSampler frozen, std::unique_ptr<WorkspacePool> workspaces, Communicator& communicator)
    : frozen_(std::make_unique<FrozenSampler>(std::move(frozen))),
      workspaces_(std::move(workspaces)),
      communicator_(&communicator) {}

Sampler Sampler::restore(const target::Target& target, const SamplerOptions& options, Communicator& communicator,
                         std::span<const std::byte> checkpoint) {
  FrozenSampler frozen = FrozenSampler::decode(checkpoint, target.get_dimension());
  if (std::holds_alternative<CustomProposalKernel>(frozen.schedule.get_local_kernel()) && !options.custom_proposal) {
    throw UsageError("this run was made with a custom proposal, which must be given again to continue it");
  }
  auto workspaces = std::make_unique<WorkspacePool>(Parameterisation(target, frozen.sites), options.custom_proposal);
  return {std::move(frozen), std::move(workspaces), communicator};
}

Sampler::Sampler(Sampler&&) noexcept = default;
Sampler& Sampler::operator=(Sampler&&) noexcept = default;
Sampler::~Sampler() = default;

const SamplerReport& Sampler::get_report() const { return frozen_->report; }

std::size_t Sampler::get_chain_count() const { return frozen_->chain_count; }

double Sampler::get_work_per_draw() const { return frozen_->work_per_step * static_cast<double>(frozen_->report.thin); }

const Block& Sampler::get_block(std::size_t block_index) const { return frozen_->blocks[block_index]; }

void Sampler::visit_block(std::size_t block_index, const BlockVisitor& visit) {
  visit(workspaces_->acquire()->map_to_model(frozen_->blocks[block_index]));
}

void Sampler::advance(std::size_t block_index, std::size_t draw_count, const BlockVisitor& on_draw) {
  const FrozenSampler& frozen = *frozen_;
  ScheduledBlock& block = frozen_->blocks[block_index];
  const auto workspace = workspaces_->acquire();
  workspace->evaluator->set_fatal_errors_enabled(true);
  for (std::size_t draw = 0; draw < draw_count; ++draw) {
    block.latest_statistics = {};
    frozen.schedule.run_steps(frozen.report.thin, frozen.metric, block, *workspace);
    block.total_statistics += block.latest_statistics;
    on_draw(workspace->map_to_model(block));
  }
}

std::optional<std::vector<double>> Sampler::find_nan_position() {
  for (const Block& block : frozen_->blocks) {
    if (!block.nan_example.is_set) continue;
    const Block example{.position = simd::broadcast(block.nan_example.position)};
    return simd::get_lane(workspaces_->acquire()->map_to_model(example).position, 0);
  }
  return std::nullopt;
}

Bytes Sampler::save() {
  all_gather_items(*communicator_, frozen_->blocks);
  return encode_document(kSamplerCheckpoint, *frozen_);
}

}  // namespace lockstep::mcmc
