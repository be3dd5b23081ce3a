// JSON, HDF5, text encodings and settings, and their combination.
#include "lockstep/data.hpp"
#include "lockstep/error.hpp"

#include <gmock/gmock.h>
#include <hdf5.h>
#include <hdf5_hl.h>

#include <cmath>
#include <fstream>

#include "support/temporary_directory.hpp"

namespace lockstep {
namespace {

using ::testing::ElementsAre;
using testing::get_exception_message;
using ::testing::HasSubstr;
using Shape = std::vector<std::size_t>;

TEST(Json, ReadsNumbersOfEveryKind) {
  const Data data = Data::from_json(
      R"({"big": 5000000000, "tenth": 0.1, "odd": ["NaN", "Inf", "-inf", NaN, -Infinity, Infinity, true]})");
  EXPECT_THAT(data.at("big").values, ElementsAre(5e9));
  EXPECT_THAT(data.at("tenth").values, ElementsAre(0.1));
  EXPECT_TRUE(data.at("big").shape.empty());
  EXPECT_THAT(data.at("odd").values,
              ElementsAre(::testing::IsNan(), INFINITY, -INFINITY, ::testing::IsNan(), -INFINITY, INFINITY, 1));
}

TEST(Json, TheDeclarationDecidesWhatAnEmptyListIs) {
  const Data data = Data::from_json(R"({"m": []})", "d.json");
  EXPECT_NO_THROW(data.at("m").check_shape(Shape{0, 3}));
  EXPECT_EQ(get_exception_message<Error>([&] {
              data.at("m").check_shape(Shape{2, 2});
            }),
            "d.json, 'm': found 0 values, but its declaration requires 2 x 2 values");
}

TEST(Json, AnInvalidVariableIsReportedOnlyIfItIsUsed) {
  const Data data = Data::from_json(
      R"({"m": [[1,2],[3]], "deep": [1,[2]], "gap": [[1,null]], "title": "run", "a": 1, "a": 2, "X": [[1,2],[3,4]]})",
      "d.json");
  EXPECT_EQ(get_exception_message<Error>([&] { data.at("m"); }),
            "d.json, 'm': it is ragged: m[2] has 1 values, but those before it have 2");
  EXPECT_THAT(get_exception_message<Error>([&] { data.at("deep"); }), HasSubstr("deep[2] is not nested like"));
  EXPECT_THAT(get_exception_message<Error>([&] { data.at("gap"); }), HasSubstr("gap[1,2] is null"));
  EXPECT_THAT(get_exception_message<Error>([&] { data.at("a"); }), HasSubstr("given twice"));
  EXPECT_THAT(get_exception_message<Error>([&] { data.at("x"); }), HasSubstr("no value for 'x'"));
  EXPECT_EQ(data.at("X").format_location(2), "d.json, X[2,1]");
}

TEST(Json, TuplesAndRecordsGiveAnArrayForEachMember) {
  const Data tuples = Data::from_json(R"({"t": [{"1": 1, "2": [2, 3]}, {"1": 4, "2": [5, 6]}]})");
  EXPECT_THAT(tuples.at("t.1").values, ElementsAre(1, 4));
  EXPECT_THAT(tuples.at("t.2").shape, ElementsAre(2, 2));
  EXPECT_THAT(Data::from_json(R"([{"x": 1, "y": 2}, {"y": 4, "x": 3}])").at("y").values, ElementsAre(2, 4));
}

TEST(Json, ASyntaxErrorHasALocationAndNestingIsLimited) {
  EXPECT_THAT(get_exception_message<Error>([] { Data::from_json("{\n \"a\": [1 2]}", "d.json"); }),
              HasSubstr("d.json, line 2, column 10"));
  EXPECT_THAT(get_exception_message<Error>([] { Data::from_json(std::string(1000000, '[')); }),
              HasSubstr("nested more than 64"));
}

class DataFiles : public ::testing::Test {
 protected:
  std::filesystem::path write_file(const std::string& name, const std::string& text) {
    std::ofstream(directory_ / name) << text;
    return directory_ / name;
  }
  testing::TemporaryDirectory directory_;
};

TEST_F(DataFiles, CombineAndASettingOverridesThem) {
  const std::vector files{write_file("a.json", R"({"k": 1, "same": 2, "conflict": 3})"),
                          write_file("b.json", R"({"same": 2, "conflict": 4})"), write_file("c.csv", "y\n1\n2\n")};
  const Data data = Data::read(files, std::vector<std::string>{"k=.5", "w = [[1, 2]]"});
  EXPECT_THAT(data.at("k").values, ElementsAre(0.5));
  EXPECT_THAT(data.at("same").values, ElementsAre(2));
  EXPECT_THAT(data.at("w").shape, ElementsAre(1, 2));
  EXPECT_EQ(data.get_table_row_count(), 2);
  EXPECT_THAT(get_exception_message<Error>([&] { data.at("conflict"); }),
              HasSubstr("give different values for 'conflict'"));
  for (const char* setting : {"k", "=1", "k=", "k=abc", "k=1,5", "k=[1,[2]]"}) {
    EXPECT_THROW(Data().assign(setting), UsageError) << setting;
  }
}

TEST_F(DataFiles, ThatAreUnreadableAreReportedWithTheCause) {
  EXPECT_THAT(get_exception_message<Error>([&] { Data::read(directory_ / "none.csv"); }), HasSubstr("No such file"));
  EXPECT_THAT(get_exception_message<Error>([&] { Data::read(directory_ / "."); }), HasSubstr("Is a directory"));
  EXPECT_THAT(get_exception_message<Error>([&] { Data::read(write_file("e.csv", "\n")); }), HasSubstr("is empty"));
  EXPECT_THAT(get_exception_message<Error>([&] { Data::read(write_file("b.xlsx", std::string("PK\3\4\24\0\6", 7))); }),
              HasSubstr("not UTF-8 or UTF-16"));
  for (const std::string& utf16 : {std::string("\xff\xfey\0\n\0\0\xdc"
                                               "1\0",
                                               10),
                                   std::string("\xff\xfey\0\n\0"
                                               "1\0"
                                               "2",
                                               9),
                                   std::string("\xff\xfey\0\n\0"
                                               "1\0\0\0"
                                               "2\0",
                                               12)}) {
    EXPECT_THAT(get_exception_message<Error>([&] { Data::read(write_file("u.txt", utf16)); }),
                HasSubstr("u.txt, line 2"));
  }
}

TEST_F(DataFiles, InEveryTextFormatMayBeUtf16) {
  for (const std::u16string text : {u"id\ty\r\n\u00e9\U0001f600\t0,5\r\nb\t\u22122\r\n", u"{\"y\": [0.5, -2]}",
                                    u"[{\"y\": 0.5}, {\"y\": -2}]", u"# R\ny <- c(0.5, -2)"}) {
    for (const bool is_big_endian : {false, true}) {
      std::string bytes;
      for (const char16_t unit : u"\ufeff" + text) {
        bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
        bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
      }
      EXPECT_THAT(Data::read(write_file("data.txt", bytes)).at("y").values, ElementsAre(0.5, -2));
    }
  }
}

TEST_F(DataFiles, Hdf5HasADatasetForEachVariable) {
  const auto path = directory_ / "d.h5";
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const std::array<hsize_t, 2> shape{2, 3};
  const std::array<int, 6> values{1, 2, 3, 4, 5, 6};
  H5LTmake_dataset_int(file, "X", 2, shape.data(), values.data());
  H5LTmake_dataset_int(file, "N", 0, shape.data(), values.data());
  H5LTmake_dataset_string(file, "title", "a run");
  H5Fclose(file);
  const Data data = Data::read(path);
  EXPECT_THAT(data.at("X").shape, ElementsAre(2, 3));
  EXPECT_THAT(data.at("X").values, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_TRUE(data.at("N").shape.empty());
  EXPECT_THAT(get_exception_message<Error>([&] { data.at("title"); }), HasSubstr("does not hold numbers"));
}

TEST_F(DataFiles, Hdf5ValuesAreLoadedOnlyOnLookup) {
  const auto path = directory_ / "d.h5";
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hsize_t size = 2;
  const std::array values{1.5, 2.5};
  for (const char* name : {"x", "y"}) H5LTmake_dataset_double(file, name, 1, &size, values.data());
  H5Fclose(file);
  const Data data = Data::read(std::vector{path, path});
  EXPECT_THAT(data.peek("x")->shape, ElementsAre(2));
  EXPECT_TRUE(data.peek("x")->values.empty());
  EXPECT_THAT(data.at("y").values, ElementsAre(1.5, 2.5));
  std::filesystem::remove(path);
  EXPECT_THAT(data.at("y").values, ElementsAre(1.5, 2.5));
  EXPECT_THAT(get_exception_message<Error>([&] { data.at("x"); }), HasSubstr("has changed since it was opened"));
}

TEST_F(DataFiles, Hdf5UserDefinedLinksAreNotTraversed) {
  H5L_class_t link_class{H5L_LINK_CLASS_T_VERS, static_cast<H5L_type_t>(H5L_TYPE_EXTERNAL + 1), "test"};
  link_class.trav_func = [](const char*, hid_t, const void*, std::size_t, hid_t, hid_t) -> hid_t {
    ADD_FAILURE() << "the link was traversed";
    return H5I_INVALID_HID;
  };
  ASSERT_GE(H5Lregister(&link_class), 0);
  const auto path = directory_ / "d.h5";
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  ASSERT_GE(H5Lcreate_ud(file, "y", link_class.id, nullptr, 0, H5P_DEFAULT, H5P_DEFAULT), 0);
  H5Fclose(file);
  EXPECT_THAT(get_exception_message<Error>([&] { Data::read(path).at("y"); }),
              HasSubstr("'y' is behind a user-defined link"));
}

}  // namespace
}  // namespace lockstep
