// Assigns an identity to each element of the data, and looks elements up by identity.
#include "model/datum.hpp"

#include <algorithm>
#include <lockstep/builder.hpp>

#include "graph/graph.hpp"

namespace lockstep {

std::vector<Real> make_traced_data(const Data& data, std::string_view name) {
  const DataArray& requested = data.at(name);
  std::size_t identity = 0;
  for (const auto& array : data.arrays()) {
    if (array.get() == &requested) break;
    identity += array->values.size();
  }
  std::vector<Real> elements;
  elements.reserve(requested.values.size());
  for (const double value : requested.values)
    elements.push_back(Real::make_datum(value, static_cast<std::uint32_t>(identity++)));
  return elements;
}

namespace model {

DatumIndex::DatumIndex(const Data& data) : data_(data) {
  std::size_t end = 0;
  for (const auto& array : data.arrays()) end_identities_.push_back(end += array->values.size());
}

Datum DatumIndex::find(Real x) const {
  const auto identity = graph::get_datum_identity(x);
  if (!identity) return {};
  const auto end = std::ranges::upper_bound(end_identities_, *identity);
  if (end == end_identities_.end()) return {};
  const DataArray& array = *data_.arrays()[end - end_identities_.begin()];
  const std::size_t element = *identity - (*end - array.values.size());
  const double value = array.values[element];
  return value < x.value() || value > x.value() ? Datum{} : Datum{&array, element};
}

}  // namespace model
}  // namespace lockstep
