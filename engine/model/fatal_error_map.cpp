// A mapper that tests the last output of another mapper.
#include "model/fatal_error_map.hpp"

#include <algorithm>
#include <cmath>
#include <lockstep/builder.hpp>
#include <utility>

#include "model/lane_loop.hpp"

namespace lockstep::model {
namespace {

class FatalErrorMap final : public target::Map {
 public:
  FatalErrorMap(std::unique_ptr<Map> map, std::size_t input_count, std::vector<std::string> messages,
                OutputFunction interpret)
      : map_(std::move(map)),
        input_count_(input_count),
        messages_(std::move(messages)),
        interpret_(std::move(interpret)) {}

  std::size_t get_output_count() const override { return map_->get_output_count() - 1; }
  bool is_random() const override { return map_->is_random(); }
  double get_cost() const override { return map_->get_cost(); }
  std::unique_ptr<target::Mapper> make_mapper() const override { return std::make_unique<CheckingMapper>(*this); }

 private:
  class CheckingMapper final : public target::Mapper {
   public:
    explicit CheckingMapper(const FatalErrorMap& owner)
        : owner_(owner), mapper_(owner.map_->make_mapper()), outputs_(owner.map_->get_output_count()) {}

    void evaluate(const simd::Lanes* inputs, const simd::Lanes* seeds, simd::Lanes* outputs) override {
      mapper_->evaluate(inputs, seeds, outputs_.data());
      std::copy_n(outputs_.begin(), outputs_.size() - 1, outputs);
      for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
        const auto number = static_cast<std::size_t>(outputs_.back()[lane]);
        if (number == 0) continue;
        const std::vector<double> point = extract_lane(inputs, owner_.input_count_, lane);
        if (!std::ranges::all_of(point, [](double x) { return std::isfinite(x); })) continue;
        owner_.interpret_(make_plain_inputs(point, seeds == nullptr ? 0 : (*seeds)[lane]));
        throw FatalError(owner_.messages_[number - 1]);
      }
    }

   private:
    const FatalErrorMap& owner_;
    std::unique_ptr<Mapper> mapper_;
    simd::LaneVector outputs_;
  };

  std::unique_ptr<Map> map_;
  std::size_t input_count_;
  std::vector<std::string> messages_;
  OutputFunction interpret_;
};

}  // namespace

std::unique_ptr<target::Map> make_fatal_error_map(std::unique_ptr<target::Map> map, std::size_t input_count,
                                                  std::vector<std::string> messages, OutputFunction interpret) {
  return std::make_unique<FatalErrorMap>(std::move(map), input_count, std::move(messages), std::move(interpret));
}

}  // namespace lockstep::model
