// A builder for code that has no parameters, such as Stan's transformed data.
#pragma once

#include <cstdint>
#include <lockstep/builder.hpp>
#include <memory>

namespace lockstep::model {

/// Its checks throw immediately and name elements of `data`. `seed` determines its random variates.
std::unique_ptr<Builder> make_plain_builder(std::uint64_t seed, const Data& data = {});

}  // namespace lockstep::model
