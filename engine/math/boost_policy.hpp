// The policy under which Boost.Math returns NaN or an infinity instead of throwing, as a graph::Function must.
#pragma once

#include <boost/math/policies/policy.hpp>

namespace lockstep::math {

inline constexpr auto kIgnoreError = boost::math::policies::ignore_error;
using NonThrowingPolicy = boost::math::policies::policy<
    boost::math::policies::domain_error<kIgnoreError>, boost::math::policies::pole_error<kIgnoreError>,
    boost::math::policies::overflow_error<kIgnoreError>, boost::math::policies::evaluation_error<kIgnoreError>,
    boost::math::policies::rounding_error<kIgnoreError>, boost::math::policies::promote_double<false>>;

}  // namespace lockstep::math
