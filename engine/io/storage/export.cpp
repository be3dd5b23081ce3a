// Writes a run's draws as a CSV table, one chain after another.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/cancellation.hpp"
#include "io/storage/destination.hpp"
#include "io/storage/store.hpp"
#include "lockstep/run.hpp"
#include "parallel/parallel.hpp"

namespace lockstep {
namespace {

/// The number of values that are read at a time (256 MiB), and that one task formats.
constexpr std::size_t kBatchValueCount = std::size_t{1} << 25;
constexpr std::size_t kTaskValueCount = std::size_t{1} << 14;
/// A task reads at least one cache line of each element.
constexpr std::size_t kMinTaskLineCount = 8;
constexpr std::size_t kTextBufferCount = 64;
/// The length of "-2.2250738585072014e-308".
constexpr std::size_t kMaxNumberLength = 24;

/// Quotes `text` as RFC 4180 requires, and adds an apostrophe if a spreadsheet would evaluate it as a formula.
std::string format_csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

/// Writes the shortest digits that parse to `value`. R and pandas both read these spellings of non-finite values.
/// A real always has a decimal point, also before an exponent, since ROOT otherwise infers another column type.
char* write_number(char* out, double value, bool is_integer) {
  if (!std::isfinite(value)) {
    return std::ranges::copy(std::string_view(std::isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf"), out).out;
  }
  if (is_integer) return std::to_chars(out, out + kMaxNumberLength, static_cast<std::int64_t>(value)).ptr;
  char* const end = std::to_chars(out, out + kMaxNumberLength, value).ptr;
  char* const mantissa_end =
      std::find_if(out, end, [](char character) { return character == '.' || character == 'e'; });
  if (mantissa_end != end && *mantissa_end == '.') return end;
  constexpr std::string_view kFraction = ".0";
  std::copy_backward(mantissa_end, end, end + kFraction.size());
  std::ranges::copy(kFraction, mantissa_end);
  return end + kFraction.size();
}

class CsvWriter {
 public:
  CsvWriter(storage::DiskFile& file, const std::vector<Variable>& variables) : file_(file) {
    for (const Variable& variable : variables)
      is_integer_.insert(is_integer_.end(), variable.size(), variable.is_integer);
  }

  void append(std::string_view text) {
    file_.write(size_, std::as_bytes(std::span(text)));
    size_ += text.size();
  }

  /// Formats blocks of lines in parallel, and writes them in order.
  void append(const storage::Selection& selection, const double* values) {
    const storage::Range lines{0, selection.chains.count * selection.draws.count};
    const std::size_t task_line_count = std::max(kMinTaskLineCount, kTaskValueCount / (selection.rows.count + 2));
    std::vector<std::string> buffers(kTextBufferCount);
    const auto format_task = [&](std::size_t task) {
      buffers[task % kTextBufferCount] =
          format_lines(selection, values, lines.intersect({task * task_line_count, task_line_count}));
    };
    const auto write_task = [&](std::size_t task) {
      core::check_cancellation();
      append(std::exchange(buffers[task % kTextBufferCount], {}));
    };
    parallel::run_pipeline((lines.count + task_line_count - 1) / task_line_count, kTextBufferCount,
                           {.transform = format_task, .consume = write_task});
  }

 private:
  /// Formats `lines` of the table of `selection`, whose elements are `values`.
  std::string format_lines(const storage::Selection& selection, const double* values, storage::Range lines) const {
    constexpr std::size_t kMaxCellLength = kMaxNumberLength + std::string_view(".0,").size();
    const std::size_t stride = selection.chains.count * selection.draws.count;
    std::string text(lines.count * (selection.rows.count + 2) * kMaxCellLength, '\0');
    char* out = text.data();
    for (std::size_t line = lines.first; line < lines.end(); ++line) {
      out = std::to_chars(out, out + kMaxCellLength, selection.chains.first + line / selection.draws.count + 1).ptr;
      *out++ = ',';
      out = std::to_chars(out, out + kMaxCellLength, selection.draws.first + line % selection.draws.count + 1).ptr;
      for (std::size_t row = 0; row < selection.rows.count; ++row) {
        *out++ = ',';
        out = write_number(out, values[row * stride + line], is_integer_[row]);
      }
      *out++ = '\n';
    }
    text.resize(out - text.data());
    return text;
  }

  storage::DiskFile& file_;
  std::uint64_t size_ = 0;
  std::vector<bool> is_integer_;
};

}  // namespace

void Run::export_csv(const std::filesystem::path& output, IfExists if_exists) const {
  storage::Destination destination(output, if_exists, std::span(&file(), 1));
  CsvWriter table(*destination.file(), variables());
  const std::size_t row_count = reader_->get_contents().variable_row_count;
  std::string header = "chain,draw";
  for (std::size_t row = 0; row < row_count; ++row) header += ',' + format_csv_cell(elements()[row].name);
  table.append(header + '\n');

  // A batch is several whole chains, or a range of the draws of one chain.
  const std::size_t line_count = std::max<std::size_t>(1, kBatchValueCount / std::max<std::size_t>(1, row_count));
  const std::size_t batch_draws = std::clamp<std::size_t>(draws(), 1, line_count);
  const std::size_t batch_chains = std::clamp<std::size_t>(line_count / batch_draws, 1, chains());
  const auto values = std::make_unique_for_overwrite<double[]>(row_count * batch_chains * batch_draws);
  for (std::size_t chain = 0; chain < chains(); chain += batch_chains) {
    for (std::size_t draw = 0; draw < draws(); draw += batch_draws) {
      const storage::Selection batch{{0, row_count},
                                     {chain, std::min(batch_chains, chains() - chain)},
                                     {draw, std::min(batch_draws, draws() - draw)}};
      reader_->read(batch, values.get());
      table.append(batch, values.get());
    }
  }
  destination.publish();
}

}  // namespace lockstep
