// The optimal string alignment distance, by dynamic programming.
#include "core/edit_distance.hpp"

#include <algorithm>
#include <vector>

namespace lockstep::core {

std::size_t compute_edit_distance(std::string_view first, std::string_view second) {
  std::vector table(first.size() + 1, std::vector<std::size_t>(second.size() + 1));
  for (std::size_t i = 0; i <= first.size(); ++i) {
    for (std::size_t j = 0; j <= second.size(); ++j) {
      std::size_t& distance = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      const std::size_t substitution_cost = first[i - 1] == second[j - 1] ? 0 : 1;
      distance = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + substitution_cost});
      if (i > 1 && j > 1 && first[i - 1] == second[j - 2] && first[i - 2] == second[j - 1]) {
        distance = std::min(distance, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table.back().back();
}

}  // namespace lockstep::core
