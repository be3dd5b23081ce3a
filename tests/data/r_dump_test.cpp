// R's dump format.
#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "lockstep/data.hpp"
#include "lockstep/error.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep {
namespace {

using ::testing::ElementsAre;
using testing::get_exception_message;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

DataArray read_r_value(const std::string& value) { return Data::from_r_dump("y <- " + value, "d.R").at("y"); }

TEST(RDump, ReadsEverySpellingOfAnAssignment) {
  for (const char* text :
       {"N <- 3\ny <- c(1, 0, 1)\n", "N<-3L;y<-c(1L,0L,1L);", "\"N\" <-\r\n3\r\n'y' <-\r\nc(1,\r\n0, 1)",
        "# data\n`N` = 3 # count\ny = c(a = 1, `b c` = 0, \"d\" = 1)", "N <- 3. y <- c(TRUE, FALSE, TRUE)",
        "N <- 2\ny <- structure(c(1, 0, 1), .Names = c(\"a\", \"b)\", \"c\"))\nN <- 3"}) {
    const Data data = Data::from_r_dump(text);
    EXPECT_THAT(data.at("N").shape, IsEmpty()) << text;
    EXPECT_THAT(data.at("N").values, ElementsAre(3)) << text;
    EXPECT_THAT(data.at("y").values, ElementsAre(1, 0, 1)) << text;
  }
}

TEST(RDump, ReadsNumbersRangesAndZeros) {
  EXPECT_THAT(read_r_value("c(1e+05, -2.5E-3, .5, +7, 0x1.8p+1, Inf, -Inf, Infinity, NaN)").values,
              ElementsAre(1e5, -2.5e-3, 0.5, 7, 3, INFINITY, -INFINITY, INFINITY, ::testing::IsNan()));
  EXPECT_THAT(read_r_value("-1:2").values, ElementsAre(-1, 0, 1, 2));
  EXPECT_THAT(read_r_value("3L:1L").values, ElementsAre(3, 2, 1));
  EXPECT_THAT(read_r_value("c(9, 1:2, 8, 5:5)").values, ElementsAre(9, 1, 2, 8, 5));
  EXPECT_THAT(read_r_value("double(2)").values, ElementsAre(0, 0));
  for (const char* text : {"integer(0)", "integer()", "numeric(0)", "c()"}) {
    EXPECT_THAT(read_r_value(text).shape, ElementsAre(0)) << text;
  }
  EXPECT_THAT(read_r_value("structure(integer(0), .Dim = c(2, 0))").shape, ElementsAre(2, 0));
}

TEST(RDump, ArraysAreColumnMajor) {
  for (const char* text : {"structure(c(1, 2, 3, 4, 5, 6), .Dim = c(2, 3))", "structure(1:6, dim = 2:3)",
                           "structure(1:6, dim = c(2L,\n3L), dimnames = list(NULL, c(\"a\", \"b\", \"c\")))"}) {
    EXPECT_THAT(read_r_value(text).shape, ElementsAre(2, 3)) << text;
    EXPECT_THAT(read_r_value(text).values, ElementsAre(1, 3, 5, 2, 4, 6)) << text;
  }
  EXPECT_THAT(read_r_value("structure(1:12, .Dim = c(2, 3, 2))").values,
              ElementsAre(1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12));
}

TEST(RDump, AnInvalidValueIsReportedOnlyIfItIsUsed) {
  const std::pair<std::string, std::string> cases[] = {
      {"c(1,\nNA)", "line 2, 'y': expected a number, found 'NA'"},
      {"\"text\"", "found the string 'text'"},
      {"3 + 2", "found '+'"},
      {"c(1 2)", "expected ',' or ')'"},
      {"list(a = 1, b = c(2, 3))", "found 'list'"},
      {"structure(1:5, .Dim = c(2, 3))", "it has 5 values, but its dimensions hold 6"},
      {"structure(2:1, levels = c(\"5\", \"7\"), class = \"factor\")", "it is a factor"},
      {"1:Inf", "not a valid size"}};
  for (const auto& [value, expected] : cases) {
    const Data data = Data::from_r_dump("y <- " + value + "\nhuge <- 1:2000000000\nN <- 3", "d.R");
    EXPECT_THAT(get_exception_message<Error>([&] { data.at("y"); }), HasSubstr(expected));
    EXPECT_THAT(data.at("N").values, ElementsAre(3)) << value;
  }
}

TEST(RDump, ATruncatedFileIsReported) {
  EXPECT_EQ(get_exception_message<Error>([] { Data::from_r_dump("N <- 3\ny <- c(1, 0", "d.R"); }),
            "d.R, line 2: a parenthesis is not closed");
  EXPECT_THAT(get_exception_message<Error>([] { read_r_value(""); }), HasSubstr("found the end of the file"));
}

}  // namespace
}  // namespace lockstep
