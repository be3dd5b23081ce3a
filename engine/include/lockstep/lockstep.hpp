// All of Lockstep that needs no Eigen. lockstep/eigen.hpp adds callbacks on arrays, and lockstep/views.hpp draws as
// matrices.
#pragma once

#include <lockstep/analysis.hpp>
#include <lockstep/builder.hpp>
#include <lockstep/callback.hpp>
#include <lockstep/data.hpp>
#include <lockstep/distribution.hpp>
#include <lockstep/distributions.hpp>
#include <lockstep/draws.hpp>
#include <lockstep/error.hpp>
#include <lockstep/functions.hpp>
#include <lockstep/model.hpp>
#include <lockstep/real.hpp>
#include <lockstep/report.hpp>
#include <lockstep/run.hpp>
#include <lockstep/sample.hpp>
#include <lockstep/sampler.hpp>
#include <lockstep/spelling.hpp>
#include <lockstep/stan.hpp>
#include <lockstep/summary.hpp>
#include <lockstep/throughput.hpp>
#include <lockstep/version.hpp>
