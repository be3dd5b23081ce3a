// Hashes each input, and compares the hashes of all ranks.
#include "driver/rank_consistency.hpp"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "driver/initial_points.hpp"
#include "lockstep/version.hpp"
#include "simd/random.hpp"

namespace lockstep::driver {
namespace {

/// A 64-bit hash of a sequence of arrays. It detects accidents, not attacks.
class Fingerprint {
 public:
  template <class Array>
  Fingerprint& add(const Array& array) {
    const auto bytes = std::as_bytes(std::span(array));
    const std::string_view characters(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    hash_ = simd::derive_seed(hash_, std::hash<std::string_view>()(characters));
    return *this;
  }

  void check_same(ExecutionContext& context, std::string_view subject) const {
    const std::vector<std::uint64_t> hashes = context.gather_values(std::span(&hash_, 1));
    for (std::size_t rank = 1; rank < hashes.size(); ++rank) {
      if (hashes[rank] != hashes[0]) throw RankMismatchError(rank, subject);
    }
  }

 private:
  std::uint64_t hash_ = 0;
};

/// A callback of dl_iterate_phdr. If `object` holds this function, it adds the object's code and constants to the
/// Fingerprint at `fingerprint`. A version number would not distinguish two builds of one version.
int add_own_segments(dl_phdr_info* object, std::size_t /*size*/, void* fingerprint) {
  const auto own_address = reinterpret_cast<std::uintptr_t>(&add_own_segments);
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_own_address = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && own_address - (object->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_own_address)) return 0;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader reports addresses as integers
    const auto* start = reinterpret_cast<const std::byte*>(object->dlpi_addr + segment.p_vaddr);
    static_cast<Fingerprint*>(fingerprint)->add(std::span(start, segment.p_filesz));
  }
  return 1;
}

void check_same_log_density(ExecutionContext& context, const target::Target& target,
                            const std::vector<std::vector<double>>& initial_points) {
  constexpr double kProbeRadius = 2;
  Points points = draw_uniform_points(target.get_dimension(), simd::kLanes, kProbeRadius, 0);
  for (std::size_t index = 0; index < points.size() && !initial_points.empty(); ++index) {
    std::ranges::transform(initial_points[index % initial_points.size()], points[index], points[index].begin(),
                           [](double given, double drawn) { return std::isnan(given) ? drawn : given; });
  }
  const std::vector<double> local_values = evaluate_log_densities(target, points);
  const std::vector<double> values = context.gather_values(std::span(local_values));
  for (std::size_t index = points.size(); index < values.size(); ++index) {
    if (is_same_log_density(values[index % points.size()], values[index])) continue;
    throw RankMismatchError(index / points.size(), "the model's log density");
  }
}

}  // namespace

RankMismatchError::RankMismatchError(std::size_t rank, std::string_view subject)
    : Error(fmt::format("MPI ranks 0 and {} differ in {}. All ranks of a run must have the same build, program, data "
                        "and options",
                        rank, subject)) {}

void check_same_build(ExecutionContext& context, std::string_view operation) {
  if (context.get_rank_count() == 1) return;
  Fingerprint build;
  dl_iterate_phdr(add_own_segments, &build);
  build.check_same(context, "the build of Lockstep");
  // Every rank repeats warm-up's decisions, so all must round alike.
  Fingerprint().add(get_instruction_set()).check_same(context, "the vector instruction set");
  Fingerprint().add(operation).check_same(context, "the command");
}

void check_same_model(ExecutionContext& context, const model::ModelCore& model,
                      const std::vector<std::vector<double>>& initial_points) {
  if (context.get_rank_count() == 1) return;
  Fingerprint().add(model.get_source().text).check_same(context, "the program");
  Fingerprint data;
  for (const Data& data_set : model.get_data_sets()) {
    for (const auto& array : data_set.arrays()) data.add(array->name).add(array->shape).add(array->values);
  }
  data.check_same(context, "the data");
  if (model.get_source().text.empty()) check_same_log_density(context, model.get_target(), initial_points);
}

void check_same_options(ExecutionContext& context, const storage::Header& header, const storage::Status& status) {
  if (context.get_rank_count() == 1) return;
  const std::string goal = fmt::format("{} {}", status.goal_ess.value_or(0), status.goal_draw_count.value_or(0));
  Fingerprint().add(storage::to_json(header)).add(goal).check_same(context, "the options");
}

void check_same_bytes(ExecutionContext& context, std::string_view subject, std::span<const std::byte> bytes) {
  if (context.get_rank_count() > 1) Fingerprint().add(bytes).check_same(context, subject);
}

}  // namespace lockstep::driver
