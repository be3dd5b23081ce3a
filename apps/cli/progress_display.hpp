// A run's progress on standard error: a bar on a terminal, and occasional lines elsewhere.
#pragma once

#include "lockstep/sample.hpp"

namespace lockstep::cli {

class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { erase_bar(); }

  void show_progress(const Progress& progress);
  /// Call it before any other output to standard error.
  void erase_bar();

 private:
  bool is_terminal_;
  bool is_bar_shown_ = false;
  /// In seconds since the start of the run.
  double next_line_time_ = 1;
};

}  // namespace lockstep::cli
