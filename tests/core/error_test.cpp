// The typed errors, in the C++ library's spelling of options.
#include "lockstep/error.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lockstep/spelling.hpp"

namespace lockstep {
namespace {

TEST(Errors, NameTheOptionTheValueAndTheConstraint) {
  const InvalidOptionError error("thin", "0", "be at least 1");
  EXPECT_EQ(error.option(), "thin");
  EXPECT_STREQ(error.what(), "`thin` is 0, but must be at least 1");
}

TEST(Errors, UseTheCppNameOfAnOptionWhereItDiffersFromTheKey) {
  EXPECT_THAT(OutputExistsError("run.h5").what(), testing::EndsWith("overwrite it with `if_exists`"));
  EXPECT_EQ(spell_option("sampler", "hmc"), "`sampler.kind` = hmc");
}

}  // namespace
}  // namespace lockstep
