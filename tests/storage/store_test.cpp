// The contract of both stores: reads return exactly what was written.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>

#include "core/cancellation.hpp"
#include "lockstep/error.hpp"
#include "lockstep/views.hpp"
#include "storage/known_draws.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep::storage {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class EachStore : public ::testing::TestWithParam<bool> {
 protected:
  std::shared_ptr<Store> create(InitialContents opening) {
    if (!GetParam()) return create_in_memory(std::move(opening));
    return create_run_file(std::make_shared<UnsyncedFile>(remove_existing(directory_ / "run.h5")), std::move(opening));
  }
  /// Commits, and opens the run as a later reader would.
  lockstep::Run finish(const std::shared_ptr<Store>& store, Checkpoint checkpoint) {
    store->commit(std::move(checkpoint), true);
    return GetParam() ? lockstep::Run::open(directory_ / "run.h5") : lockstep::Run(store);
  }

  testing::TemporaryDirectory directory_;
};

INSTANTIATE_TEST_SUITE_P(, EachStore, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "File" : "Memory"; });

TEST_P(EachStore, ReturnsAnySelectionOfAnyShapes) {
  std::mt19937 random(1);
  const auto draw_below = [&random](std::size_t limit) { return random() % limit; };
  const auto draw_subrange = [&](std::size_t size) {
    const std::size_t first = draw_below(size);
    return Range{first, 1 + draw_below(size - first)};
  };
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<Variable> variables(1 + draw_below(4));
    for (std::size_t i = 0; i < variables.size(); ++i) {
      variables[i] = {.name = "v" + std::to_string(i), .shape = Shape(draw_below(4)), .is_integer = draw_below(3) == 0};
      for (std::size_t& extent : variables[i].shape) extent = draw_below(6);
    }
    const auto store = create(make_opening(variables, 1 + draw_below(35), {1 + draw_below(9), 1 + draw_below(12)}));
    const Layout& layout = store->layout();
    std::size_t draws = 0;
    for (int commit = 0; commit < 3; ++commit) {
      store_known_draws(*store, draws += 1 + draw_below(12));
      ASSERT_EQ(count_mismatches(*store, layout), 0) << "before the commit";
      store->commit(make_checkpoint(draws), false);
    }
    const lockstep::Run run = finish(store, make_checkpoint(draws));
    ASSERT_EQ(run.draws(), draws);
    ASSERT_EQ(count_mismatches(run.get_reader(), layout), 0);
    ASSERT_EQ(count_mismatches(
                  run.get_reader(), layout,
                  {draw_subrange(layout.row_count()), draw_subrange(layout.chain_count()), draw_subrange(draws)}),
              0);
  }
}

TEST_P(EachStore, KeepsTheMetadata) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  InitialContents opening =
      make_opening({{"draw", {2}, Variable::Role::kParameter, false, {0, -kInfinity}, {kInfinity, 0.1}},
                    {"log_lik", {3}, Variable::Role::kGenerated}},
                   2, {4, 1});
  opening.header.settings.model_seed = ~std::uint64_t{0};
  opening.program = {"m.stan", "// π\nparameters { real x; }"};
  opening.data = {Data().set("y", {1, 2}), Data().set("y", {0.1, -0.0, 3}).set("a/b", 7).set("none", {}, {0, 3})};
  opening.header.observed = {"y"};
  const auto store = create(opening);
  store_known_draws(*store, 5);
  Checkpoint checkpoint = make_checkpoint(5);
  checkpoint.history = {{10, 0.5, 0.25, -3}, {30, 0.75, 0.5, -2}};
  checkpoint.status.tuning = {.kind = SamplerKind::hmc,
                              .beta = 0.1 + 0.2,
                              .history = checkpoint.history,
                              .issues = {{.kind = WarmupIssueKind::kRecordedFailure, .recorded_text = "x drifts"}}};
  checkpoint.status.chain_statistics = {{5, 0.5, 2, 0}, {5, 0.25, 3, 1}};
  const lockstep::Run run = finish(store, checkpoint);

  EXPECT_EQ(run.elements()[1].name, "draw[2]");
  EXPECT_EQ(run.elements()[2].role, Element::Role::kDerived);
  EXPECT_EQ(run.find_element_index("lp"), 5);
  EXPECT_THAT(run.variables()[0].upper, ElementsAre(kInfinity, 0.1));
  const ModelSource source = run.read_model_source();
  EXPECT_EQ(source.program.text, opening.program.text);
  EXPECT_EQ(source.seed, ~std::uint64_t{0});
  ASSERT_EQ(source.data.size(), 2);
  EXPECT_THAT(source.data[0].at("y").values, ElementsAre(1, 2));
  EXPECT_THAT(source.data[1].at("y").values, ElementsAre(0.1, 0, 3));
  EXPECT_THAT(source.data[1].at("a/b").values, ElementsAre(7));
  EXPECT_THAT(source.data[1].at("none").shape, ElementsAre(0, 3));
  ASSERT_TRUE(run.get_sampler_report());
  EXPECT_EQ(run.get_sampler_report()->beta, 0.1 + 0.2);
  EXPECT_EQ(run.get_sampler_report()->history.at(1).step_count, 30);
  EXPECT_EQ(run.get_chain_statistics().at(1).divergence_count, 1);
  EXPECT_EQ(run.get_reader().get_contents().checkpoint.state, checkpoint.state);
  const Summary summary = run.summary();
  EXPECT_FALSE(summary.converged);
  EXPECT_EQ(summary.warnings.at(0), "x drifts");
}

TEST_P(EachStore, ExposesItsDrawsAsMatrices) {
  const auto store = create(make_opening({{"a"}, {"c", {3}}}, 5, {4, 2}));
  store_known_draws(*store, 7);
  const lockstep::Run run = finish(store, make_checkpoint(7));
  EXPECT_EQ(chains_of(run, "c[2]")(6, 4), get_known_value(store->layout(), 2, 4, 6));
  const DrawsView c = draws_of(run, "c");
  ASSERT_EQ(c.cols(), 3);
  EXPECT_EQ(c(3 * 7 + 2, 2), get_known_value(store->layout(), 3, 3, 2));
  EXPECT_EQ(c.data(), draws_of(run).col(1).data()) << "views, not copies";
  EXPECT_THAT(testing::get_exception_message<Error>([&] { run.values("c[4]"); }), HasSubstr("'c[4]'"));
}

TEST_P(EachStore, ExportsEveryNumberExactly) {
  const auto store = create(make_opening({{"=x"}, {"L", {1, 2}}, {.name = "n", .is_integer = true}}, 2, {4, 1}));
  const double nan = std::nan("");
  const simd::LaneVector lanes = {
      {{0.1 + 0.2, nan}}, {{-2.2250738585072014e-308, 1e21}}, {{-HUGE_VAL, 5}}, {{1e6, nan}}, {}, {}, {}};
  Bytes slab(store->layout().slab_bytes());
  store->layout().pack(lanes.data(), {0, 2}, {0, 1}, slab.data());
  store->write({0, 1}, slab.data());
  const lockstep::Run run = finish(store, make_checkpoint(1));
  run.export_csv(directory_ / "draws.csv");
  EXPECT_EQ(testing::read_file_contents(directory_ / "draws.csv"),
            "chain,draw,'=x,\"L[1,1]\",\"L[1,2]\",n\n"
            "1,1,0.30000000000000004,-2.2250738585072014e-308,-Inf,1000000\n"
            "2,1,NaN,1.0e+21,5.0,NaN\n");
  EXPECT_THROW(run.export_csv(directory_ / "draws.csv"), OutputExistsError);
}

TEST_P(EachStore, ExportsEveryRealInAFormThatRootTypesAsDouble) {
  const auto store = create(make_opening({{"x"}}, 8, {4, 1}));
  const simd::LaneVector lanes = {
      {{1e-5, -2e-300, 5e-324, 1e100, 1e5, -0.0, 1.5e-7, 123456789012345680000.0}}, {}, {}, {}};
  Bytes slab(store->layout().slab_bytes());
  store->layout().pack(lanes.data(), {0, 8}, {0, 1}, slab.data());
  store->write({0, 1}, slab.data());
  finish(store, make_checkpoint(1)).export_csv(directory_ / "draws.csv");
  EXPECT_EQ(testing::read_file_contents(directory_ / "draws.csv"),
            "chain,draw,x\n1,1,1.0e-05\n2,1,-2.0e-300\n3,1,5.0e-324\n4,1,1.0e+100\n5,1,1.0e+05\n6,1,-0.0\n"
            "7,1,1.5e-07\n8,1,123456789012345683968.0\n");
}

TEST_P(EachStore, ACancelledExportLeavesNoFile) {
  const auto store = create(make_opening({{"x"}}, 2, {4, 1}));
  store_known_draws(*store, 3);
  const lockstep::Run run = finish(store, make_checkpoint(3));
  const std::size_t file_count = directory_.count_files();
  core::CancellationPoller poller([] { return true; }, {});
  const core::CancellationScope scope(&poller);
  EXPECT_THROW(run.export_csv(directory_ / "draws.csv"), core::Cancelled);
  EXPECT_EQ(directory_.count_files(), file_count);
}

TEST(Chunking, KeepsSlabsBoundedAndChunksLarge) {
  for (const std::size_t chains : {1, 13, 32, 4096}) {
    for (const std::size_t size : {1, 100, 20000}) {
      const std::vector<Variable> variables = {{"x", {size}}};
      const Layout layout(variables, chains, choose_chunking(variables, chains, 1e6));
      const std::size_t one_draw = 8 * chains * layout.row_count();
      EXPECT_LE(layout.slab_bytes(), std::max<std::size_t>(70 << 20, one_draw)) << chains << " x " << size;
      EXPECT_LE(layout.slab_bytes(), 1.1 * static_cast<double>(one_draw * layout.slab_draw_count())) << "padding";
      EXPECT_GE(layout.tiles().front().size, 16 << 10) << chains << " x " << size;
    }
  }
}

}  // namespace
}  // namespace lockstep::storage
