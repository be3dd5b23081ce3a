// Maps that run a kernel, and maps that run a definition at every point.
#include "model/output_map.hpp"

#include <algorithm>
#include <lockstep/error.hpp>
#include <utility>

#include "backend/kernel.hpp"
#include "model/lane_loop.hpp"
#include "model/lazy.hpp"

namespace lockstep::model {
namespace {

using simd::Lanes;

class KernelMapper final : public target::Mapper {
 public:
  KernelMapper(const backend::Kernel& kernel, std::size_t input_count, bool is_random)
      : runner_(kernel), inputs_with_seed_(is_random ? input_count + 1 : 0) {}

  void evaluate(const Lanes* inputs, const Lanes* seeds, Lanes* outputs) override {
    if (inputs_with_seed_.empty()) return runner_.evaluate_outputs(inputs, outputs);
    std::copy_n(inputs, inputs_with_seed_.size() - 1, inputs_with_seed_.begin());
    if (seeds != nullptr) inputs_with_seed_.back() = *seeds;
    runner_.evaluate_outputs(inputs_with_seed_.data(), outputs);
  }

 private:
  backend::KernelExecutor runner_;
  simd::LaneVector inputs_with_seed_;
};

class KernelMap final : public target::Map {
 public:
  KernelMap(Trace trace, std::vector<Real> outputs)
      : trace_(std::move(trace)),
        outputs_(std::move(outputs)),
        is_random_(trace_.graph->get_input_count() > trace_.input_count) {}

  std::size_t get_output_count() const override { return outputs_.size(); }
  bool is_random() const override { return is_random_; }
  double get_cost() const override { return get_kernel().get_statistics().value_cost; }
  std::unique_ptr<target::Mapper> make_mapper() const override {
    return std::make_unique<KernelMapper>(get_kernel(), trace_.input_count, is_random_);
  }

 private:
  const backend::Kernel& get_kernel() const {
    return kernel_.get([&] {
      backend::Kernel kernel = backend::Kernel::compile_outputs(*trace_.graph, outputs_);
      trace_.graph.reset();
      return kernel;
    });
  }

  mutable Trace trace_;
  std::vector<Real> outputs_;
  bool is_random_;
  Lazy<backend::Kernel> kernel_;
};

class InterpretedMapper final : public target::Mapper {
 public:
  InterpretedMapper(const OutputFunction& compute, std::size_t input_count, std::size_t output_count)
      : compute_(compute), input_count_(input_count), output_count_(output_count) {}

  void evaluate(const Lanes* inputs, const Lanes* seeds, Lanes* outputs) override {
    lane_loop_.run(simd::kAllLanes, [&](std::size_t lane) {
      std::vector<Real> values =
          compute_(make_plain_inputs(extract_lane(inputs, input_count_, lane), seeds == nullptr ? 0 : (*seeds)[lane]));
      if (values.size() > output_count_) throw Error("the sizes of the model's derived quantities depend on the draw");
      values.resize(output_count_, graph::kNaN);
      for (std::size_t i = 0; i < output_count_; ++i) outputs[i][lane] = values[i].value();
    });
  }

 private:
  const OutputFunction& compute_;
  std::size_t input_count_;
  std::size_t output_count_;
  LaneLoop lane_loop_;
};

class InterpretedMap final : public target::Map {
 public:
  InterpretedMap(const Trace& trace, std::size_t output_count, OutputFunction compute)
      : compute_(std::move(compute)),
        input_count_(trace.input_count),
        output_count_(output_count),
        cost_(estimate_interpretation_cost(trace)) {}

  std::size_t get_output_count() const override { return output_count_; }
  /// The definition may draw a variate at some points only.
  bool is_random() const override { return true; }
  double get_cost() const override { return cost_; }
  std::unique_ptr<target::Mapper> make_mapper() const override {
    return std::make_unique<InterpretedMapper>(compute_, input_count_, output_count_);
  }

 private:
  OutputFunction compute_;
  std::size_t input_count_;
  std::size_t output_count_;
  double cost_;
};

}  // namespace

std::vector<double> apply_map(const target::Map& map, std::span<const double> point) {
  simd::LaneVector inputs;
  for (const double x : point) inputs.push_back(simd::broadcast(x));
  simd::LaneVector outputs(map.get_output_count());
  map.make_mapper()->evaluate(inputs.data(), nullptr, outputs.data());
  return extract_lane(outputs.data(), outputs.size(), 0);
}

double estimate_interpretation_cost(const Trace& trace) {
  // Interpreting a definition costs about this many operations in lanes for each node that it records.
  constexpr double kCostPerNode = 1500;
  return kCostPerNode * static_cast<double>(trace.graph->size());
}

std::unique_ptr<target::Map> make_compiled_map(Trace trace, std::vector<Real> outputs) {
  return std::make_unique<KernelMap>(std::move(trace), std::move(outputs));
}

std::unique_ptr<target::Map> make_map(Trace trace, std::vector<Real> outputs, OutputFunction compute) {
  if (!trace.failure_reason) return make_compiled_map(std::move(trace), std::move(outputs));
  return std::make_unique<InterpretedMap>(trace, outputs.size(), std::move(compute));
}

}  // namespace lockstep::model
