// A run in memory whose variables are the coordinates of its target.
#include "driver/sample_target.hpp"

#include <algorithm>
#include <memory>

#include "driver/campaign.hpp"
#include "driver/run_options.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::driver {
namespace {

class IdentityMap final : public target::Map, public target::Mapper {
 public:
  explicit IdentityMap(std::size_t dimension) : dimension_(dimension) {}

  std::size_t get_output_count() const override { return dimension_; }
  bool is_random() const override { return false; }
  double get_cost() const override { return static_cast<double>(dimension_); }
  std::unique_ptr<target::Mapper> make_mapper() const override { return std::make_unique<IdentityMap>(dimension_); }
  void evaluate(const simd::Lanes* inputs, const simd::Lanes* /*seeds*/, simd::Lanes* outputs) override {
    std::copy_n(inputs, dimension_, outputs);
  }

 private:
  std::size_t dimension_;
};

storage::Header make_target_header(const target::Target& target, const TargetSamplingOptions& options) {
  storage::Header header{{.chain_count = options.chain_count,
                          .seed = options.seed,
                          .tuning_ess = options.ess,
                          .initial_points = options.initial_points}};
  for (std::size_t coordinate = 0; coordinate < target.get_dimension(); ++coordinate) {
    header.variables.push_back(
        {.name = target.get_coordinate_name(coordinate), .fixed_elements = std::vector<std::size_t>()});
  }
  header.chunking = storage::choose_chunking(header.variables, options.chain_count,
                                             options.ess / static_cast<double>(options.chain_count));
  return header;
}

}  // namespace

Result sample_target(const target::Target& target, const TargetSamplingOptions& options) {
  const storage::Header header = make_target_header(target, options);
  const IdentityMap map(target.get_dimension());
  const auto run_campaign = [&](ExecutionContext& context) {
    RunContext run{target, map, header, storage::create_in_memory({header})};
    run.stopping_options.max_draw_count = static_cast<double>(options.max_draw_count);
    Campaign campaign(context, run, {{.goal_ess = options.ess, .metadata = {.seed = options.seed}}});
    return campaign.run_from_warmup(mcmc::Warmup(target, make_warmup_request(header), context));
  };
  RunOptions run_options{.threads = parallel::get_thread_count()};
  Result result =
      run_under_active_poller(run_options, [&] { return ExecutionContext::execute(run_options, run_campaign); });
  if (!result.summary.converged) result.summary = result.run.summary();
  return result;
}

}  // namespace lockstep::driver
