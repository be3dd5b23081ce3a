// Maps a traced number to its element of the data.
#pragma once

#include <lockstep/data.hpp>
#include <lockstep/real.hpp>
#include <vector>

namespace lockstep::model {

struct Datum {
  /// Null for a number that is not an element of the data.
  const DataArray* array = nullptr;
  std::size_t element = 0;
};

/// Inverts `make_traced_data`, which numbers the elements of all arrays consecutively.
class DatumIndex {
 public:
  explicit DatumIndex(const Data& data = {});
  Datum find(Real x) const;

 private:
  Data data_;
  /// For each array, the identity after that of its last element.
  std::vector<std::size_t> end_identities_;
};

}  // namespace lockstep::model
