// The density at one point as a table and as JSON.
#include <fmt/core.h>

#include "format/text/json_writer.hpp"
#include "format/text/table.hpp"
#include "lockstep/model.hpp"

namespace lockstep {

std::string to_json(const Density& density) {
  format::JsonWriter json;
  json.key("log_density").number(density.log_density).key("log_jacobian").number(density.log_jacobian).key("gradient");
  density.gradient.size() == density.coordinates.size() ? json.numbers(density.gradient) : json.null();
  return json.key("coordinates").texts(density.coordinates).key("problem").text_or_null(density.problem).finish();
}

std::string to_table(const Density& density) {
  std::string text =
      fmt::format("log density   {:.15g}\nlog Jacobian  {:.15g}\n", density.log_density, density.log_jacobian);
  if (density.gradient.empty()) return text;
  format::Table table{{"unconstrained", "gradient"}};
  for (std::size_t i = 0; i < density.gradient.size(); ++i) {
    table.push_back({density.coordinates[i], fmt::format("{:.12g}", density.gradient[i])});
  }
  return text + "\n" + format::format_table(table, TableFormat::kText);
}

}  // namespace lockstep
