// Numbers, tables and JSON as text.
#include <gmock/gmock.h>
#include <rapidjson/document.h>

#include <limits>
#include <random>

#include "diagnostics/synthetic_draws.hpp"
#include "format/text/json_writer.hpp"
#include "format/text/numbers.hpp"
#include "format/text/table.hpp"
#include "format/text/utf8.hpp"
#include "lockstep/error.hpp"

namespace lockstep::format {
namespace {

using testing::HasSubstr;

TEST(Numbers, AreRoundedToTheirErrors) {
  EXPECT_EQ(round_to_error(10.12345, 0.003), "10.123");
  EXPECT_EQ(round_to_error(12345.6, 30), "12350");
  EXPECT_EQ(round_to_error(-0.0001, 0.02), "0.00");
  EXPECT_EQ(round_to_error(1.2345e-12, 2e-14), "1.23e-12");
  EXPECT_EQ(round_to_error(100000000.512, 0.01), "100000000.51");
  EXPECT_EQ(round_to_error(NAN, 1), "-");
  EXPECT_EQ(format_count(1234567.8), "1,234,567");
}

TEST(Numbers, AreFiniteAtTheLimitsOfADouble) {
  using Limits = std::numeric_limits<double>;
  EXPECT_EQ(round_to_error(Limits::max(), Limits::max()), "2e+308");
  EXPECT_EQ(round_to_error(Limits::denorm_min(), Limits::denorm_min()), "5e-324");
}

TEST(Table, EscapesMarkupInNames) {
  const Table table{{"", "a"}, {"<b>_1|&%", "-1"}};
  EXPECT_THAT(format_table(table, TableFormat::kMarkdown), HasSubstr(R"(| \<b\>\_1\|\&% |)"));
  EXPECT_THAT(format_table(table, TableFormat::kLatex), HasSubstr(R"($<$b$>$\_1$|$\&\% & $-$1 \\)"));
  EXPECT_THAT(format_table(table, TableFormat::kHtml), HasSubstr("<td>&#60;b&#62;_1|&#38;%</td>"));
  EXPECT_EQ(escape_text("[a](b)\n\xff<", TableFormat::kMarkdown), "[a]\\(b) \xef\xbf\xbd\\<");
}

TEST(Table, KeepsTheSlowestElementWhenItIsTruncated) {
  SyntheticDraws draws(4, 200);
  for (int i = 1; i <= 100; ++i) draws.add_autoregressive(i == 90 ? 0.95 : 0);
  const std::string text = to_table(summarise(draws), TableFormat::kText, 10);
  EXPECT_THAT(text, HasSubstr("x[90]"));
  EXPECT_THAT(text, HasSubstr("10 of 100 elements"));
}

rapidjson::Document parse_strictly(const std::string& json) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseValidateEncodingFlag>(json.c_str());
  return document;
}

TEST(JsonWriter, WritesValidJsonForAnyBytes) {
  // Latin-1, a truncated sequence, an overlong one, a surrogate, a code point above U+10FFFF, and control characters.
  std::vector<std::string> names{"caf\xe9",          "\xe2\x82", "\xc0\xaf",  "\xed\xa0\x80",
                                 "\xf4\x90\x80\x80", "\xe9\"",   {'\0', '\n'}};
  std::mt19937 random(1);
  for (int i = 0; i < 1000; ++i) {
    for (char& byte : names.emplace_back(random() % 8, ' ')) byte = static_cast<char>(random());
  }
  for (const std::string& name : names) {
    const rapidjson::Document document = parse_strictly(JsonWriter().key(name).text(name).finish());
    ASSERT_FALSE(document.HasParseError()) << testing::PrintToString(name);
    EXPECT_EQ(document.MemberBegin()->name, document.MemberBegin()->value);
  }
}

TEST(JsonWriter, KeepsValidText) {
  const std::string text = "größe 𝜎 \"\\\t";
  EXPECT_EQ(parse_strictly(JsonWriter().key("a").text(text).finish())["a"].GetString(), text);
  EXPECT_EQ(count_characters(text), 11);
}

TEST(JsonWriter, RefusesKeysThatWouldCollide) {
  JsonWriter json;
  json.key("a\xe4").begin_object().key("a\xe4").number(NAN).end_object();
  EXPECT_THROW(json.key("a\xf6"), Error);
}

}  // namespace
}  // namespace lockstep::format
