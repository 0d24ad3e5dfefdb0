// Labels and names that differ only in how they are spelt.
#include <wick/table.hpp>

#include "support/testing.hpp"

namespace wick {
namespace {

using testing::HasSubstr;
using Counts = std::vector<std::pair<std::string, int>>;

/// The column x has each label as often as `counts` says.
Table labels(const Counts& counts, const TableOptions& options = {}) {
  std::string text = "x;y\n";
  for (const auto& [label, count] : counts) {
    for (int i = 0; i < count; ++i) text += label + ";1\n";
  }
  TableOptions with_header = options;
  with_header.header_line = 1;
  return parse_table(text, with_header);
}

TEST(TableSpellings, TwoCommonOnesAreRefusedUntilAnOptionSettlesThem) {
  const std::vector<std::array<std::string, 2>> pairs{
      {"a", "A"}, {"Masse", "Maße"}, {"3.1", "3.10"}, {"да", "ДА"}, {"No", "No."}, {"ⅳ", "Ⅳ"}};
  for (const auto& [usual, other] : pairs) {
    const Counts counts{{usual, 30}, {other, 20}, {"9.5", 2}};
    std::string message = R"(line 32, column "x": ")" + other;
    message += R"(" is in 20 of the rows and ")" + usual + '"';
    EXPECT_FAILS(labels(counts).categories("x"), Format, message);
    EXPECT_FAILS(TableEncoder::fit(labels(counts)), Format, message);
    EXPECT_FAILS(TableEncoder::fit(labels(counts), {.target = "x"}), Format,
                 "the option spellings");
    EXPECT_EQ(TableEncoder::fit(labels(counts), {.ignore = {"x"}}).width(), 0);

    EXPECT_THAT(labels(counts, {.spellings = Spellings::Merge}).categories("x").names,
                testing::UnorderedElementsAre(usual, "9.5"));
    const Table kept = labels(counts, {.spellings = Spellings::Keep});
    const auto stored =
        TableEncoder::from_metadata(TableEncoder::fit(kept, {.target = "x"}).metadata());
    ASSERT_THAT(stored.classes(), testing::UnorderedElementsAre(usual, other, "9.5"));
    const auto codes = stored.targets(labels({{usual, 1}, {other, 1}})).to_vector<std::int64_t>();
    EXPECT_EQ(stored.classes()[codes[0]], usual);
    EXPECT_EQ(stored.classes()[codes[1]], other);
  }
}

TEST(TableSpellings, ARareOneIsMergedAndReported) {
  const Table table = labels({{"YES", 1}, {"yes", 2}, {"no", 30}, {"No", 3}, {"9.0", 1}, {"9", 2}});
  EXPECT_THAT(table.categories("x").names, ElementsAre("9", "no", "yes"));
  const auto note = HasSubstr(R"("9.0", "No", "YES" into "9", "no", "yes")");
  EXPECT_THAT(table.notes("x"), ElementsAre(note));
  EXPECT_THAT(table.notes("y"), ElementsAre());
  EXPECT_THAT(TableEncoder::fit(table, {.ignore = {"y"}}).notes(), ElementsAre(note));
  EXPECT_THAT(TableEncoder::fit(table, {.target = "x", .ignore = {"y"}}).notes(),
              ElementsAre(note));
}

TEST(TableSpellings, RareMeansOnceOrATenthAndTheSquareRootAtMost) {
  for (const auto& [usual, other] : {std::pair(2, 1), {20, 2}, {400, 20}})
    EXPECT_THAT(labels({{"a", usual}, {"A", other}}).categories("x").names, ElementsAre("a"));
  for (const auto& [usual, other] : {std::pair(1, 1), {19, 2}, {399, 20}})
    EXPECT_FAILS(labels({{"a", usual}, {"A", other}}).categories("x"), Format, "one label or two");
  EXPECT_THAT(labels({{"a", 1}, {"A", 1}, {"b", 98}}).categories("x").names, ElementsAre("a", "b"));
}

TEST(TableSpellings, TextsThatLookTheSameAreAlwaysOne) {
  const Counts counts{{"é a", 6}, {"e\u0301\u00A0 ａ", 5}, {"한", 6}, {"\u1112\u1161\u11AB", 5}};
  EXPECT_THAT(labels(counts).categories("x").names, ElementsAre("é a", "한"));
  EXPECT_THAT(labels(counts, {.spellings = Spellings::Keep}).categories("x").names,
              ElementsAre("é a", "한"));
  EXPECT_THAT(labels({{"m²", 5}, {"m2", 5}}).categories("x").names, ElementsAre("m2", "m²"));
}

TEST(TableSpellings, MeasurementsStayNumbersHoweverTheyAreWritten) {
  Counts prices{{"2.5", 2}, {"2.50", 2}};
  for (int i = 0; i < 20; ++i) prices.emplace_back(std::to_string(i) + ".25", 1);
  EXPECT_EQ(TableEncoder::fit(labels(prices)).width(), 1);
  EXPECT_EQ(TableEncoder::fit(labels({{"0", 9}, {"0.0", 9}, {"0.5", 9}})).width(), 1);
}

TEST(TableSpellings, AColumnNeverStandsInForItsNamesake) {
  const Table both = parse_table("Maße,Masse,y,Y\n1,10,5,a\n3,30,7,b\n");
  EXPECT_FAILS(both.numbers("MASSE"), Format, R"("Maße")");
  const auto encoder = TableEncoder::fit(both, {.target = "Y"});
  EXPECT_THAT(encoder.pack(parse_table("y,Masse,Maße\n7,10,3\n")), HasValues({-1, 1, 1}));
  EXPECT_FAILS(encoder.pack(parse_table("y,Masse\n7,10\n")), Value, R"(no column "Maße")");
  EXPECT_FAILS(encoder.pack(parse_table("Y,Masse,Maße\n7,10,3\n")), Value, R"(no column "y")");
  EXPECT_FAILS(encoder.targets(parse_table("y\na\n")), Value, R"(no column "Y")");
}

TEST(TableSpellings, AStoredEncoderKeepsItsOwnMatching) {
  const Counts known{{"3.1", 1}, {"İz", 1}, {"Maße", 1}, {"Ⅳ", 1}, {"한", 1}};
  auto metadata = TableEncoder::fit(labels(known), {.categorical = {"x"}}).metadata();
  const Table asked =
      labels({{"3.10", 1}, {"iz", 1}, {"MASSE", 1}, {"ⅳ", 1}, {"\u1112\u1161\u11AB", 1}});
  EXPECT_THAT(TableEncoder::from_metadata(metadata).pack(asked), HasValues({0, 1, 2, 3, 4}));
  // As the release that wrote version 1 has it.
  metadata["table.version"] = "1";
  EXPECT_THAT(TableEncoder::from_metadata(metadata).pack(asked),
              HasValues({kInf, 1, 2, kInf, kInf}));
}

TEST(TableSpellings, OneRowEachIsAmbiguousUnlessOnlyAWordsCapitalDiffers) {
  EXPECT_THAT(parse_table("n,kind\n1,Apple\n2, apple\n3,pear\n").categories("kind").names,
              ElementsAre("Apple", "pear"));
  EXPECT_FAILS(parse_table("n,kind\n1,A\n2,a\n").categories("kind"), Format, "one label or two");
}

using StoredSpellings = WithFolder;

TEST_F(StoredSpellings, AnEncodersRulesCarryOverToANewFit) {
  const std::filesystem::path path = write("a.csv", "x,y\nNo,1\nNo.,2\nno,3\nNo,4\n");
  const auto refit = [&](std::map<std::string, std::string> metadata) {
    metadata["table.columns"] = "0";
    const Table table = TableEncoder::from_metadata(metadata).read_table(path);
    const TableEncoder encoder = TableEncoder::fit(table, {.categorical = {"x"}});
    return std::pair(encoder.metadata().at("table.version"), table.categories("x").names.size());
  };
  EXPECT_THAT(refit({{"table.version", "1"}}), testing::Pair("1", 2));
  EXPECT_THAT(refit({{"table.version", "2"}}), testing::Pair("2", 1));
  EXPECT_THAT(refit({{"table.version", "2"}, {"table.keeps_spellings", "1"}}),
              testing::Pair("2", 3));
}

TEST(TableSpellings, AWholeNumberIsNamedPlainly) {
  for (const char* cell : {"3", "3.0", "3.0e+00"}) EXPECT_EQ(category_name(cell), "3");
  for (const char* cell : {"3.5", "Pear", "007"}) EXPECT_EQ(category_name(cell), cell);
}

TEST(TableCells, AFormulaIsToldFromASignedNumber) {
  for (const char* cell : {"=1+1", " @SUM(A1)", "-2+3", "\u3000＝A1"})
    EXPECT_TRUE(is_spreadsheet_formula(cell)) << cell;
  for (const char* cell : {"", "-", "-2.5", "+1,5", "a=b"})
    EXPECT_FALSE(is_spreadsheet_formula(cell)) << cell;
}

}  // namespace
}  // namespace wick
