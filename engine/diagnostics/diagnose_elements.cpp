// Diagnoses many elements in parallel within a memory budget: exactly if their draws fit, and otherwise by streaming.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include "core/cancellation.hpp"
#include "diagnostics/diagnosis.hpp"
#include "diagnostics/exact.hpp"
#include "diagnostics/large_vector.hpp"
#include "diagnostics/streaming.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::diagnostics {
namespace {

/// Merges ascending `element_indexes` into ranges of consecutive elements.
std::vector<DrawRange> merge_into_ranges(std::span<const std::size_t> element_indexes, std::size_t draw_count) {
  std::vector<DrawRange> ranges;
  for (const std::size_t index : element_indexes) {
    if (!ranges.empty() && ranges.back().first_element + ranges.back().elements == index) {
      ++ranges.back().elements;
    } else {
      ranges.push_back({index, 1, 0, draw_count});
    }
  }
  return ranges;
}

/// Reads one group of elements while it diagnoses the previous group.
std::vector<Diagnosis> diagnose_exactly(const Draws& draws, std::span<const std::size_t> element_indexes,
                                        const DiagnosisRequest& request, std::size_t memory_bytes) {
  // A group of this size reads a run file's chunks whole, and has several elements for each worker.
  constexpr std::size_t kPreferredGroupSize = 32;
  constexpr std::size_t kElementsPerWorker = 4;
  const std::size_t worker_bytes = memory_bytes / 2;
  const std::size_t buffer_bytes = memory_bytes / 6;
  const std::size_t value_count = request.chain_count * request.draw_count;
  const std::size_t stride = std::max<std::size_t>(1, value_count);
  const std::size_t worker_count =
      std::clamp<std::size_t>(worker_bytes / (stride * ExactDiagnoser::kBytesPerDraw), 1, parallel::get_thread_count());
  const std::size_t group_size = std::clamp<std::size_t>(
      buffer_bytes / (stride * sizeof(double)), 1, std::max(kPreferredGroupSize, kElementsPerWorker * worker_count));

  std::optional<NormalScores> scores;
  std::vector<std::optional<ExactDiagnoser>> diagnosers(worker_count);
  std::vector<Diagnosis> diagnoses(element_indexes.size());
  std::array<std::unique_ptr<double[]>, 2> buffers;
  const auto get_group = [&](std::size_t group) {
    const auto remaining = element_indexes.subspan(group * group_size);
    return remaining.first(std::min(group_size, remaining.size()));
  };

  const auto read_group = [&](std::size_t group) {
    auto& buffer = buffers[group % buffers.size()];
    if (!buffer) {
      buffer.reset(new double[get_group(group).size() * stride]);
      prefer_huge_pages(buffer.get(), get_group(group).size() * stride * sizeof(double));
    }
    double* output = buffer.get();
    for (const DrawRange& range : merge_into_ranges(get_group(group), request.draw_count)) {
      core::check_cancellation();
      if (value_count > 0) draws.read(range, output);
      output += range.elements * stride;
    }
  };
  const auto produce = [&](std::size_t group) {
    if (group > 0) return read_group(group);
    // The table of scores is computed while the first group is read.
    parallel::for_each_index(2, [&](std::size_t task) {
      if (task == 0) return read_group(group);
      scores.emplace(ExactDiagnoser::count_split_draws(request));
    });
  };
  const auto diagnose_group = [&](std::size_t group) {
    const double* values = buffers[group % buffers.size()].get();
    std::atomic<std::size_t> next_element = 0;
    parallel::for_each_index(worker_count, [&](std::size_t worker) {
      for (std::size_t e = next_element++; e < get_group(group).size(); e = next_element++) {
        if (!diagnosers[worker]) diagnosers[worker].emplace(request, *scores);
        diagnoses[group * group_size + e] = diagnosers[worker]->diagnose({values + e * stride, value_count});
      }
    });
  };
  const std::size_t group_count = (element_indexes.size() + group_size - 1) / group_size;
  parallel::run_pipeline(group_count, buffers.size(), {.produce = produce, .consume = diagnose_group});
  return diagnoses;
}

/// The exact method needs at least one worker, the table of scores and two buffers. Its ranks have 32 bits.
bool fits_exact_method(const DiagnosisRequest& request, std::size_t memory_bytes) {
  constexpr std::size_t kMinBytesPerDraw = ExactDiagnoser::kBytesPerDraw + 4 * sizeof(double);
  const std::size_t max_value_count =
      std::min<std::size_t>(memory_bytes / kMinBytesPerDraw, std::numeric_limits<std::uint32_t>::max());
  return request.chain_count == 0 || request.draw_count <= max_value_count / request.chain_count;
}

}  // namespace

std::vector<Diagnosis> diagnose_elements(const Draws& draws, std::span<const std::size_t> element_indexes,
                                         const DiagnosisRequest& request, std::size_t memory_bytes) {
  std::vector<Diagnosis> diagnoses;
  if (fits_exact_method(request, memory_bytes) || request.draw_count < kMinDrawsPerChain) {
    diagnoses = diagnose_exactly(draws, element_indexes, request, memory_bytes);
  } else {
    for (const DrawRange& range : merge_into_ranges(element_indexes, request.draw_count)) {
      const auto streamed = diagnose_streaming(draws, range.first_element, range.elements, request, memory_bytes);
      diagnoses.insert(diagnoses.end(), streamed.begin(), streamed.end());
    }
  }
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    const Element& element = draws.elements()[element_indexes[i]];
    diagnoses[i].summary.name = element.name;
    diagnoses[i].summary.role = element.role;
  }
  return diagnoses;
}

}  // namespace lockstep::diagnostics
