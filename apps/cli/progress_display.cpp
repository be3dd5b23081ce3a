// Formats the progress bar and the progress lines.
#include "progress_display.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "streams.hpp"

namespace lockstep::cli {
namespace {

std::string format_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

double get_completed_fraction(const Progress& progress) {
  return std::min(1.0,
                  static_cast<double>(progress.completed_count) / static_cast<double>(progress.expected_draw_count));
}

/// In order of importance, since a narrow terminal truncates the line.
std::string format_statistics(const Progress& progress) {
  std::string text = progress.expected_draw_count > 0
                         ? fmt::format("{:.0f}%", 100 * get_completed_fraction(progress))
                         : fmt::format("{} {}", progress.is_warming_up ? "step" : "draw", progress.completed_count);
  if (std::isfinite(progress.remaining_seconds)) {
    text += fmt::format(", {} left", format_duration(progress.remaining_seconds));
  }
  if (std::isfinite(progress.acceptance)) text += fmt::format(", acceptance {:.2f}", progress.acceptance);
  if (std::isfinite(progress.r_hat)) text += fmt::format(", R-hat {:.3f}", progress.r_hat);
  if (std::isfinite(progress.ess)) text += fmt::format(", ESS {:.0f}", progress.ess);
  return text;
}

std::size_t get_terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Without an expected draw count, a single mark moves along the bar.
std::string format_bar(const Progress& progress, std::size_t width) {
  std::string cells(width, '.');
  if (progress.expected_draw_count > 0) {
    std::fill_n(cells.begin(), static_cast<std::size_t>(get_completed_fraction(progress) * static_cast<double>(width)),
                '#');
  } else {
    cells[static_cast<std::size_t>(progress.elapsed_seconds * 10) % width] = '#';
  }
  return cells;
}

}  // namespace

ProgressDisplay::ProgressDisplay() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressDisplay::show_progress(const Progress& progress) {
  const std::string phase =
      progress.is_warming_up ? fmt::format("warm-up ({})", progress.phase) : std::string(progress.phase);
  if (is_terminal_) {
    const std::size_t terminal_width = get_terminal_width();
    const std::size_t bar_width = std::clamp<std::size_t>(terminal_width, 80, 110) - 72;
    const std::string line =
        fmt::format("{} [{}] {}", phase, format_bar(progress, bar_width), format_statistics(progress));
    std::fprintf(stderr, "\r%s\033[K", line.substr(0, terminal_width - 1).c_str());
    is_bar_shown_ = true;
  } else if (progress.elapsed_seconds >= next_line_time_) {
    // The interval between lines doubles, up to a minute.
    next_line_time_ = progress.elapsed_seconds + std::min(progress.elapsed_seconds, 60.0);
    print_message(fmt::format("[{:.0f} s] {}: {}", progress.elapsed_seconds, phase, format_statistics(progress)));
  }
}

void ProgressDisplay::erase_bar() {
  if (is_bar_shown_) std::fputs("\r\033[K", stderr);
  is_bar_shown_ = false;
}

}  // namespace lockstep::cli
