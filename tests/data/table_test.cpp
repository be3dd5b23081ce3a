// The rules of the table reader, with examples of each.
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "lockstep/data.hpp"
#include "lockstep/error.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep {
namespace {

using ::testing::ElementsAre;
using testing::get_exception_message;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

/// The last of the `declared` columns.
std::vector<double> read_column(const std::string& text, const Names& declared = {"y"}) {
  const Data data = Data::from_table(text, "t.csv");
  for (const std::string& name : declared) data.at(name, declared);
  return data.at(declared.back(), declared).values;
}

std::string get_table_error(const std::string& text, const Names& declared = {"y"}) {
  return get_exception_message<Error>([&] { read_column(text, declared); });
}

Names get_notes(const std::string& text) { return Data::from_table(text, "t.csv").notes(); }

TEST(Table, EveryDialectGivesTheSameValues) {
  for (const char* text : {
           "x,y\n0.5,3\n-1.25,4\n",
           "x,y\r\n0.5,3\r\n-1.25,4",
           "x,y\r0.5,3\r-1.25,4\r",
           "\ufeffx,y\n0.5,3\n-1.25,4\n",
           "x;y\n0,5;3\n-1,25;4\n",
           "x,y\n\"0,5\",3\n\"-1,25\",4\n",
           "x\ty\n0,5\t3\n-1,25\t4\n",
           "x y\n0,5 3\n-1,25 4\n",
           "  x      y\n  0.5\t 3\n -1.25   4  \n",
           "name\t\tx\ty\nlong_label\t0.5\t3\nb\t\t-1.25\t4\n",
           "id\tx\ty\tnote\nrun 5\t0.5\t3\nrun 6\t-1.25\t4\n",
           "x, y\n0.5, 3\n-1.25, 4\n",
           "x|y\n0.5|3\n-1.25|4\n",
           "\"X\",\"Y\"\n\"0.5\",\"3\"\n-1.25,4\n",
           "# made today\nx,y\n0.5,3 # first\n# halfway\n-1.25,4\n",
           "x,y # in cm\n0.5,3 # first, of two\n#halfway\n########\n# \"open\n-1.25,4\n",
           "x,y\n0.5,3\n#7,8\n# 9,10\n-1.25,4\n",
           "# x y\n0.5 3\n-1.25 4 # last one\n",
           "#,x,y\n1,0.5,3\n2,-1.25,4\n",
           "Results of the run\nx,y\n0.5,3\n-1.25,4\n",
           "Results of the run, 2nd try\n\nx,y\n0.5,3\n-1.25,4\n",
           "Results of the third run\nx y\n0.5 3\n-1.25 4\n",
           "Operator: Smith, J\nDate: Jan 5, 2024\nx y\n0.5 3\n-1.25 4\n",
           "Instrument,ABC\nRun,5\n\nx,y\n0.5,3\n-1.25,4\n",
           "Details,Values\nx,y\n0.5,3\n-1.25,4\n",
           "Results;;\nRun;5;\n;;\nx;y;\n0,5;3;\n;;\n-1,25;4;\n;;\n",
           "Title,,\n2019,x,y\n7,0.5,3\n8,-1.25,4\n",
           "sep=;\nx;y\n0,5;3\n-1,25;4\n",
           "name,x,note,y\nA b,0.5,\"it's, \"\"odd\"\"\nvery\",3\nc,-1.25,,4\n",
           "x,y,note\n0.5,3\n-1.25,4\n",
           "x,y,\n0.5,3,unnamed\n-1.25,4,\n",
           "x,y\n0.5,3,\n-1.25,4,\n",
           "x (m),Y [kg]\n+5E-1,3.0\n\u22121.25,0.4D+01\n",
           "city,x,y\nM\xfcnchen,0.5,3\nOrl\xe9,-1.25,4\n",
           ",x,y\n0,0.5,3\n1,-1.25,4\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_column(text, {"y", "x"}), ElementsAre(0.5, -1.25));
    EXPECT_THAT(read_column(text, {"x", "y"}), ElementsAre(3, 4));
    EXPECT_EQ(Data::from_table(text).get_table_row_count(), 2);
  }
}

TEST(Table, RowLabelsOfRShiftNoColumn) {
  for (const char* text : {
           "\"x\" \"y\"\n\"1\" 1.5 10\n\"2\" 2.5 20\n",
           "\"x\" \"y\" \"note\"\n\"1\" 1.5 10 \"\"\n\"2\" 2.5 20 \"\"\n",
           "\"x\" \"y\" \"note\"\n\"7\" 1.5 10 \"say \\\"a b\\\" c\"\n\"3\" 2.5 20 NA\n",
           "\"x\",\"y\",\"note\"\n\"1\",1.5,10,\"\"\n\"2\",2.5,20,\"b\"\n",
           "x y note\n1 1.5 10 a\n2 2.5 20 b\n",
           "x y note\n1 1.5 10 \"\"\n2 2.5 20 \"\"\n",
           "x y note\n1 1.5 10 \n2 2.5 20 b\n",
           "x note y\n1 1.5  10\n2 2.5 b 20\n",
           "x\ty\tnote\n1\t1.5\t10\t\n2\t2.5\t20\tb\n",
           "x,y\n1,1.5,10\n2,2.5,20\n",
           "x y\nMazda 1.5 10\nFiat 2.5 20\n",
           "    x   y\n1 1.5  10\n2 2.5  20\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_column(text, {"y", "x"}), ElementsAre(1.5, 2.5));
    EXPECT_THAT(read_column(text, {"x", "y"}), ElementsAre(10, 20));
  }
  EXPECT_THAT(read_column("\"y\"\n\"1\" 5\n\"2\" 6\n"), ElementsAre(5, 6));
}

TEST(Table, PossibleRowLabelsAreDecidedByTheUsedColumnsOrReported) {
  for (const char* text : {"x y note\n1 1.5 10 \n2 2.5 20 \n", "x,y,note\n1,1.5,10,\n2,2.5,20,\n"}) {
    EXPECT_THAT(get_table_error(text, {"x", "y"}), HasSubstr("row 2: either each row has a redundant delimiter"));
    EXPECT_THAT(read_column(text, {"note", "y"}), ElementsAre(1.5, 2.5));
  }
  EXPECT_THAT(get_table_error("name;y\na;1;5\nb;2;6\n", {"name"}), Not(HasSubstr("row 2")));
  EXPECT_THAT(get_table_error("name;y\na;1;5\nb;2;6\n"), HasSubstr("row 2: each row has one cell more"));
  EXPECT_THAT(get_table_error("x,y\n1,0,5\n2,1,5\n"), HasSubstr("row 2: it has 3 cells"));
  EXPECT_THAT(get_table_error("x y\n0.5 3 0.1\n0.7 4 0.1\n"), HasSubstr("row 2: it has 3 cells"));
}

TEST(Table, ShortRowsAndTrailingCommentsShiftNoColumn) {
  for (const char* text :
       {"x,y,note\n1,5\n2,6\n", "x y\n1 5 #first\n2 6 #second\n", "x,y\n1,5,# first\n2,6,# second\n"}) {
    EXPECT_THAT(read_column(text, {"x"}), ElementsAre(1, 2)) << text;
  }
}

TEST(Table, OneColumnMayHaveDecimalCommasOrSpacesInItsName) {
  EXPECT_THAT(read_column("y\n1,5\n2,25\n"), ElementsAre(1.5, 2.25));
  EXPECT_THAT(read_column("Bin Width (GeV)\n1\n2\n", {"bin_width"}), ElementsAre(1, 2));
}

TEST(Table, AnUnreadableCellIsReportedOnlyIfItsColumnIsUsed) {
  const std::string text = "x,y,z\n1,2,3\n\n4,,n/a\n5,6,7\n";
  EXPECT_THAT(read_column(text, {"x"}), ElementsAre(1, 4, 5));
  EXPECT_EQ(get_table_error(text), "t.csv, row 4, column 'y': the cell is empty");
  EXPECT_EQ(get_table_error(text, {"z"}), "t.csv, row 4, column 'z': 'n/a' is not a number");
  for (const char* first_row : {"1,nan", "NA,NA", "m,s", "0,", "a,"}) {
    EXPECT_THAT(get_table_error(std::string("x,y\n") + first_row + "\n2,3\n"), HasSubstr("row 2, column 'y'"));
  }
  EXPECT_THAT(get_table_error("t,s\ns,m\n1,2\n", {"s"}), HasSubstr("row 2, column 's'"));
  EXPECT_THAT(get_table_error("x,y\n1,2\nx,y\n3,4\n"), HasSubstr("row 3, column 'y'"));
}

TEST(Table, ALabelMayStartWithAHash) {
  for (const char* text : {"id,y\nA1,1\n#2,2\nB3,3\n", "id;y\n#1;1\n#2;2\n#3;3\n", "id y\n#a 1\nb 2\n#c 3\n",
                           "id,y\n1,1\n\"#2\",2\n3,3\n", "id,y\n1,1\n#N/A,2\n3,3\n", "y id\n1 #1\n2 #2\n3 #3\n"}) {
    EXPECT_THAT(read_column(text), ElementsAre(1, 2, 3)) << text;
  }
  EXPECT_THAT(get_table_error("id,y\n1,1\n#2,2\n3,3\n"), HasSubstr("row 3: the line is either a comment or a row"));
}

TEST(Table, ASpreadsheetErrorInTheFirstCellIsReported) {
  for (const std::string code : {"#N/A", "#NV", "#SPILL!", "########", "#DIV/0!", "#WERT!", "#¡VALOR!", "#Н/Д"}) {
    for (const std::string& text : {"y,x\n1,2\n" + code + ",3\n4,5\n", "y;id\n1;a\n" + code + ";b\n",
                                    "y x\n1 2\n" + code + " 3\n", "y\n1\n" + code + "\n2\n"}) {
      EXPECT_THAT(get_table_error(text), HasSubstr("row 3, column 'y': '" + code + "' is not a number")) << text;
    }
  }
}

TEST(Table, ASecondTableOrAFooterIsReported) {
  for (const char* text : {
           "x,y\n1,10\n2,20\n\nstatistic,x,y\nmean,1.5,15\n",
           "id,y\na,10\nb,20\n\nstatistic,x,y\nfit,1.5,15\n",
           "id,y\na,10\nb,20\n\nid;y\nc;1\n",
           "id y\na 10\nb 20\n\nid y\nc 1\n",
           "x,y\n1,10\n2,20\n\nSource: the laboratory\n",
           "y\n10\n20\n\nfit\n15\n",
       }) {
    EXPECT_THAT(get_table_error(text), HasSubstr("row 5")) << text;
  }
  EXPECT_THAT(get_table_error("1,2\n3,4\nx,y\n5,6\n"), HasSubstr("row 1: found no header"));
}

TEST(Table, ASummaryRowIsReported) {
  for (const char* row : {"Total,3,30", "TOTAL:,3,30", "Grand Total,3,30", "Total (n=2),3,30", "Summe,3,30", "All,3,30",
                          "Mean,1.5,15\nSD,0.7,7.1", "Subtotal,3,30\nc,5,50", ",3,30"}) {
    EXPECT_THAT(get_table_error(std::string("id,x,y\na,1,10\nb,2,20\n") + row), HasSubstr("row 4")) << row;
  }
  EXPECT_THAT(get_table_error("x,y\n1,10\n2,20\nYhteensä,30\n"), HasSubstr("row 4, column 'y': it is the sum"));
  EXPECT_THAT(get_table_error("y,id\n10,a\n20,b\n30,Total\n"), HasSubstr("row 4"));
  EXPECT_THAT(read_column("id,y\na,10\nMax,20\nc,30\n"), ElementsAre(10, 20, 30));
  EXPECT_THAT(read_column("estimator,y\nmean,10\nmedian,20\nmean,5\n"), ElementsAre(10, 20, 5));
}

TEST(Table, APossibleThousandsSeparatorIsReported) {
  for (const char* text :
       {"x;y\n1;1.234\n2;2.500\n3;987\n", "x;y\n1;1.234\n", "x\ty\n1\t1.234\n2\t987\n", "y\n1.234\n987\n",
        "x;y\n0,5;1.234\n", "x\ty\n0.5\t1,234\n", "x,y\n\"1,2\",\"1,234\"\n", "x;y\n1;1,234\n2;0.5\n"}) {
    EXPECT_THAT(get_table_error(text), ::testing::ContainsRegex("row 2, column 'y': '1.234' could be a decimal"))
        << text;
  }
  EXPECT_THAT(get_table_error("x\ty\n0,5\t1.234\n", {"x", "y"}), HasSubstr("'1.234' could be"));
  EXPECT_THAT(get_table_error("x;y\n1;1.234,5\n"), HasSubstr("without thousands separators"));
}

TEST(Table, OnlyUsedColumnsDecideTheDecimalMark) {
  for (const char* text : {"x;y\n0,5;1,234\n", "x;y\n0.5;1.234\n"}) {
    EXPECT_THAT(read_column(text, {"x", "y"}), ElementsAre(1.234));
    EXPECT_THAT(Data::from_table(text).at("y").values, ElementsAre(1.234));
    EXPECT_THAT(get_table_error(text), HasSubstr("could be a decimal"));
  }
  EXPECT_THAT(read_column("x,y\n\"1,2\",1.234\n3,5\n"), ElementsAre(1.234, 5));
  EXPECT_THAT(read_column("x\ty\n1,2\t1.234\n3\t2.500\n"), ElementsAre(1.234, 2.5));
  EXPECT_THAT(read_column("x;y\n1;1.234\n2;0.25\n"), ElementsAre(1.234, 0.25));
}

TEST(Table, SkippedLinesAreCounted) {
  EXPECT_THAT(get_notes("x,y\n1,10\n,\n3,30\n"), ElementsAre("t.csv: skipped 1 empty row (row 3)."));
  EXPECT_THAT(get_notes("y\n1\n\"\"\n\n3\n\n\n"), ElementsAre("t.csv: skipped 2 empty rows (the first is row 3)."));
  EXPECT_THAT(get_notes("x;y\n1;10\n;\n"), ElementsAre("t.csv: skipped 1 empty row (row 3)."));
  EXPECT_THAT(get_notes("x y\n1 10\n# 2 20\n"), ElementsAre("t.csv: skipped 1 commented-out row (row 3)."));
  EXPECT_THAT(get_notes("a,1\nid,y\nb,2\n"), ElementsAre(HasSubstr("the header is row 2")));
  EXPECT_THAT(get_notes("Title\n\nx,y\n1,10\n# end\n\n"), IsEmpty());
}

TEST(Table, AMalformedTableIsReportedWithItsCause) {
  EXPECT_THAT(get_table_error("x,y\n1,2\n0,5,3\n4,5\n"), HasSubstr("row 3: it has 3 cells"));
  EXPECT_THAT(get_table_error("x y z\n1 2 3\n4 5\n6 7 8\n"), HasSubstr("row 3: it has 2 cells"));
  EXPECT_THAT(get_table_error("x,y\n1,2\n\nx,y,z\n3,4,5\n"), HasSubstr("row 4"));
  EXPECT_THAT(get_table_error("y,y\n1,2\n"), HasSubstr("several columns"));
  EXPECT_THAT(get_table_error("y,n\n1,\"a\n2,b\n3,\"c\"\n"), HasSubstr("row 2: a quote"));
  EXPECT_THAT(get_table_error("y,n\n1,a\n2,\"\n3,\"\n4,b\n"), HasSubstr("row 3: a quote"));
  EXPECT_THAT(get_table_error("Ab,aB\n1,2\n", {"ab"}), HasSubstr("rename one"));
  for (const char* text : {"1,2\n3,4\n", "0.5 3\n0.7 4\n", "1\n2\n", "a,1,2\nb,3,4\n", "0,5;3\n0,7;4\n", "1\t2\n"}) {
    EXPECT_THAT(get_table_error(text), HasSubstr("row 1: found no header")) << text;
  }
  for (const char* text : {"x,y\n", "y", "Title\nx;y\n;\n", "x,y\n# none yet\n", "# x y\n"}) {
    EXPECT_THAT(get_table_error(text), HasSubstr("no rows")) << text;
  }
}

TEST(Table, AColumnDoesNotMatchIfAnotherVariableHasItsName) {
  const Names declared{"N", "n"};
  EXPECT_EQ(Data::from_table("n\n5\n6\n").find("N", declared), nullptr);
}

TEST(Table, IndexedColumnsFormAMatrix) {
  const Data data = Data::from_table("X[2],y,X[1]\n2,0,1\n\n4,0,3\n", "t.csv");
  EXPECT_THAT(data.at("X").shape, ElementsAre(2, 2));
  EXPECT_THAT(data.at("X").values, ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(data.at("X").format_location(3), "t.csv, row 4, column 'X[2]'");
}

}  // namespace
}  // namespace lockstep
