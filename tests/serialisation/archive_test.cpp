// Round trips through both encodings, compatibility between versions of a structure, and damaged input.
#include "serialisation/archive.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "serialisation/lanes.hpp"
#include "serialisation/sampler_fields.hpp"

namespace lockstep::serialisation {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Circle {
  static constexpr std::string_view kName = "circle";
  double radius = 0;
  void visit_fields(Archive& archive) { archive.field("radius", radius); }
};

struct Polygon {
  static constexpr std::string_view kName = "polygon";
  std::uint8_t corner_count = 0;
  void visit_fields(Archive& archive) { archive.field("corner_count", corner_count); }
};

struct Record {
  std::vector<double> numbers;
  std::optional<std::string> label;
  std::vector<std::variant<Circle, Polygon>> shapes;
  simd::LaneVector points;
  SamplerKind kind = SamplerKind::automatic;

  void visit_fields(Archive& archive) {
    archive.field("numbers", numbers);
    archive.field("label", label);
    archive.field("shapes", shapes);
    archive.field("points", points);
    archive.field("kind", kind);
  }
};

constexpr Format kRecordFormat{"test record", 3};

Record make_record() {
  using Limits = std::numeric_limits<double>;
  return {{-0.0, 3, 0x1p64, 0.1 + 0.2, Limits::denorm_min(), -Limits::infinity(), std::nan("7")},
          "name",
          {Polygon{5}, Circle{0.5}},
          {simd::broadcast(1), simd::broadcast(-2)},
          SamplerKind::hmc};
}

TEST(Document, RestoresEveryBit) {
  const Record expected = make_record();
  Record actual{.numbers = {1}, .shapes = {Circle{}}};
  decode_document(kRecordFormat, encode_document(kRecordFormat, expected), actual);
  ASSERT_EQ(actual.numbers.size(), expected.numbers.size());
  for (std::size_t i = 0; i < expected.numbers.size(); ++i)
    EXPECT_EQ(std::bit_cast<std::uint64_t>(actual.numbers[i]), std::bit_cast<std::uint64_t>(expected.numbers[i]));
  EXPECT_EQ(actual.label, expected.label);
  ASSERT_EQ(actual.shapes.size(), 2);
  EXPECT_EQ(std::get<Polygon>(actual.shapes[0]).corner_count, 5);
  EXPECT_EQ(std::get<Circle>(actual.shapes[1]).radius, 0.5);
  EXPECT_TRUE(actual.points == expected.points);
  EXPECT_EQ(actual.kind, expected.kind);
}

TEST(Document, IsRejectedUnderAnotherNameOrVersion) {
  const Bytes document = encode_document(kRecordFormat, make_record());
  EXPECT_TRUE(has_format(document, kRecordFormat));
  EXPECT_FALSE(has_format(document, {"other record", 3}));
  EXPECT_FALSE(has_format({}, kRecordFormat));
  Record record;
  EXPECT_THAT(
      [&] {
        decode_document({"test record", 4}, document, record);
      },
      ThrowsMessage<DecodeError>(HasSubstr("version 4")));
}

TEST(Document, IsRejectedWhenTruncatedAndSafeWhenCorrupted) {
  const Bytes document = encode_document(kRecordFormat, make_record());
  std::size_t rejection_count = 0;
  for (std::size_t offset = 0; offset < document.size(); ++offset) {
    Record record;
    EXPECT_THROW(decode_document(kRecordFormat, std::span(document).first(offset), record), DecodeError);
    // The tags of an empty map, a null, and the widest blob, array and map.
    for (const int tag : {0x80, 0xc0, 0xc6, 0xdd, 0xdf}) {
      Bytes corrupted = document;
      corrupted[offset] = static_cast<std::byte>(tag);
      try {
        decode_document(kRecordFormat, corrupted, record);
      } catch (const DecodeError&) {
        ++rejection_count;
      }
    }
  }
  EXPECT_GT(rejection_count, document.size());
}

TEST(MessagePack, NamesAMissingField) {
  Polygon polygon;
  EXPECT_THAT([&] { decode(encode(Circle{1}), polygon); }, ThrowsMessage<DecodeError>(HasSubstr("'corner_count'")));
}

TEST(MessagePack, HasASizeIndependentOfTheNumbers) {
  EXPECT_EQ(encode(WarmupRound{}).size(), encode(WarmupRound{std::uint64_t{1} << 60, 0.1, 0.2, -1e300}).size());
}

TEST(Json, UsesKeysNamesAndPythonsNonFiniteNumbers) {
  EXPECT_EQ(encode_json(SamplerOptions{.kind = SamplerKind::hmc, .beta = INFINITY, .thin = 2}),
            R"({"kind":"hmc","proposal":null,"beta":Infinity,"target_acceptance":null,"warmup":null,"thin":2})");
}

TEST(Json, SkipsUnknownKeysAndKeepsDefaultsOfMissingKeys) {
  WarmupRound round{.step_count = 7};
  decode_json(R"({"future": [{}], "beta": 2, "acceptance": 0.30000000000000004, "log_density": -3})", round);
  EXPECT_EQ(round.step_count, 7);
  EXPECT_EQ(round.beta, 2);
  EXPECT_EQ(round.acceptance, 0.1 + 0.2);
  EXPECT_EQ(round.log_density, -3);
}

TEST(Json, RejectsWrongTypesRangesAndNames) {
  Polygon polygon;
  for (const char* json : {R"({"corner_count": 256})", R"({"corner_count": -1})", R"({"corner_count": "3"})"})
    EXPECT_THAT([&] { decode_json(json, polygon); }, ThrowsMessage<DecodeError>(HasSubstr("'corner_count'")));
  SamplerOptions options;
  EXPECT_THROW(decode_json(R"({"kind": "nuts"})", options), DecodeError);
  EXPECT_THROW(decode_json("{", options), DecodeError);
  EXPECT_THROW(decode_json(std::string(100'000, '[') + std::string(100'000, ']'), options), DecodeError);
}

TEST(Json, ReadsTheSentencesOfAnEarlierReportAsIssues) {
  SamplerReport report;
  decode_json(R"({"warnings": ["slow"], "doubts": ["x drifts"]})", report);
  ASSERT_EQ(report.issues.size(), 2);
  EXPECT_TRUE(report.has_issue(IssueSeverity::kInvalidatesRun));
  EXPECT_EQ(report.issues[0].recorded_text, "x drifts");
  EXPECT_EQ(get_severity(report.issues[1].kind), IssueSeverity::kWarning);
}

TEST(Json, ListsTheSentencesOfIssuesWithoutReadingThemTwice) {
  SamplerReport report{.issues = {{.kind = WarmupIssueKind::kUnboundedDrift, .recorded_text = "x drifts"},
                                  {.kind = WarmupIssueKind::kNotSettled, .recorded_text = "slow"}}};
  const std::string json = encode_json(report);
  EXPECT_THAT(json, HasSubstr(R"("doubts":["x drifts"],"warnings":["slow"])"));
  SamplerReport decoded;
  decode_json(json, decoded);
  ASSERT_EQ(decoded.issues.size(), 2);
  EXPECT_EQ(decoded.issues[0].kind, WarmupIssueKind::kUnboundedDrift);
}

}  // namespace
}  // namespace lockstep::serialisation
