#include <wick/table.hpp>

#include <cmath>

#include "support/testing.hpp"

namespace wick {
namespace {

using testing::HasSubstr;
using Metadata = std::map<std::string, std::string>;

const char* const kFruit = "size,colour,kind\n1,red,pear\n3,Green,apple\n,red,pear\n2,,\n";

/// A table of 30 rows, each of which `row` makes from its number.
Table table_of(const std::string& header, const std::function<std::string(int)>& row) {
  std::string text = header + '\n';
  for (int i = 0; i < 30; ++i) text += row(i) + '\n';
  return parse_table(text);
}

std::string digits(int number) { return std::to_string(number); }

TEST(TableEncoder, StandardisesNumbersAndGivesEachCategoryAFeature) {
  const Table table = parse_table(kFruit);
  const auto encoder = TableEncoder::fit(table, {.target = "kind"});
  EXPECT_THAT(encoder.columns(), ElementsAre("colour", "size"));
  EXPECT_THAT(encoder.classes(), ElementsAre("apple", "pear"));
  const double z = std::sqrt(1.5);
  EXPECT_THAT(encoder.features(table),
              HasValues({0, 1, 0, -z, 0, 1, 0, 0, z, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0}, 1e-6));
  EXPECT_THAT(encoder.targets(table), HasValues({1, 0, 1, -1}));
  EXPECT_THAT(encoder.decode(tensor({{0.0, std::log(3.0)}})), HasValues({0.25, 0.75}, 1e-6));
  EXPECT_FAILS(encoder.decode(zeros({1, 3})), Shape, "must be [N, 2]");
  EXPECT_FAILS(encoder.unpack(zeros({1, 3})), Shape, "must be [N, 2]");
}

TEST(TableEncoder, MatchesAnotherTableByName) {
  const auto encoder = TableEncoder::fit(parse_table(kFruit), {.target = "kind"});
  const Table other = parse_table("note;SIZE;Colour;kind\n#REF!;2,0;GREEN;plum\n1;2;blue;pear\n");
  EXPECT_THAT(encoder.pack(other), HasValues({0, 0, kInf, 0}));
  EXPECT_THAT(encoder.features(other), HasValues({1, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_FAILS(encoder.targets(other), Format, R"(line 2, column "kind": "plum" is none of)");
  EXPECT_FAILS(encoder.features(parse_table("a\n1\n")), Value, R"(no column "colour", "size")");
  EXPECT_FAILS(encoder.features(parse_table("size,colour\n1e30,red\n")), Format, "too far");
  EXPECT_EQ(encoder.features(parse_table("size,colour\n")).shape(), Shape({0, 5}));
}

TEST(TableEncoder, EachRowOfAnotherTableGivesOneRowOrAnError) {
  const auto encoder = TableEncoder::fit(parse_table("x,c\n1,a\n,\n3,b\n"));
  const auto pack = [&](const std::string& text, const TableOptions& options = {}) {
    return encoder.pack(parse_table(text, options));
  };
  for (const char* text :
       {"x,c\n1,a\n,\n3,b\n", "x,c\n1,a\n\"\",\"\"\n3,b\n,\n", "x,c\n1,a\n , \n3,b"}) {
    EXPECT_FAILS(pack(text), Format, "line 3: the row is empty");
    EXPECT_THAT(pack(text, {.skip_empty_rows = true}), HasValues({0, -1, 1, 1}));
  }
  EXPECT_FAILS(pack("x,c\n1,a\n,\n"), Format, "the option skip_empty_rows");
  EXPECT_THAT(pack(",\nx,c\n\n1,a\n\n3,b\n,\n\n", {.skip_lines = {7}}), HasValues({0, -1, 1, 1}));

  EXPECT_FAILS(pack("id,x,c\n7,1,a\n8,,NA\n"), Format, "line 3: the row has none of the values");
  EXPECT_FAILS(pack("x,c\n,a\n#N/A,b\n"), Format, R"(the column "x" is empty in every row)");
  EXPECT_THAT(pack("x,c\n,a\n,\n,NA\n", {.skip_empty_rows = true, .allow_empty = true}),
              HasValues({0, kNaN, kNaN, kNaN}));
  EXPECT_THAT(pack("x,c\n,b\n"), HasValues({1, kNaN}));
  for (const char* text :
       {"x,c,y\n,name,kg\n1,a,5\n", "x,c,y\n-,name,\n1,a,\n", "x,c,y\n,[text],\n1,a,\n"})
    EXPECT_FAILS(pack(text), Format, "line 2: this looks like a row of units");
  EXPECT_THAT(pack("x,c\n,new\n1,a\n"), HasValues({kInf, kNaN, 0, -1}));
}

TEST(TableEncoder, ABlankLineInOneColumnIsAnEmptyRow) {
  const auto encoder = TableEncoder::fit(parse_table("x\n1\n3\n"));
  EXPECT_FAILS(encoder.pack(parse_table("x\n1\n\n3\n")), Format, "line 3: the row is empty");
  EXPECT_FAILS(encoder.pack(parse_table("x\n1\n\"\"\n")), Format, "line 3: the row is empty");
  EXPECT_THAT(encoder.pack(parse_table("\nx\n1\n3\n\n\n")), HasValues({-1, 1}));
}

TEST(TableEncoder, HeldOutRowsGiveNoMeanAndNoCategory) {
  const Table table = parse_table("x,c,y\n0,a,1e9\n2,b,1000000004\n99,c,0.5\n");
  const auto encoder = TableEncoder::fit(table, {.target = "y", .rows = tensor({1, 0})});
  EXPECT_THAT(encoder.features(table), HasValues({1, 0, -1, 0, 1, 1, 0, 0, 98}));
  EXPECT_THAT(encoder.decode(tensor({{-1.0}, {0.5}})), HasValues({1e9, 1e9 + 3}));
  EXPECT_FAILS(TableEncoder::fit(table, {.rows = tensor({3})}), Index, "no row 3 among 3");
}

TEST(TableEncoder, ChoosesTheTask) {
  const Table table = table_of("few,many,half,text", [](int i) {
    return digits(i % 3) + ".0," + digits(i * i) + ',' + digits(i % 2) + ".5,n" + digits(i);
  });
  const auto classes = [&](const char* target, std::optional<TableTask> task = {}) {
    return TableEncoder::fit(table, {.target = target, .task = task}).classes();
  };
  EXPECT_THAT(classes("few"), ElementsAre("0", "1", "2"));
  EXPECT_THAT(classes("many"), ElementsAre());
  EXPECT_THAT(classes("half"), ElementsAre());
  EXPECT_THAT(classes("few", TableTask::Regression), ElementsAre());
  EXPECT_THAT(classes("half", TableTask::Classification), ElementsAre("0.5", "1.5"));
  EXPECT_FAILS(classes("text"), Value, "mostly in one row only");
  EXPECT_FAILS(classes("text", TableTask::Regression), Format, R"("n0" is not a number)");
  EXPECT_FAILS(TableEncoder::fit(parse_table("x,y\n1,a\n2,A\n3,a\n"), {.target = "y"}), Value,
               R"(the target "y" is always "a")");
}

TEST(TableEncoder, LeavesOutIdentifiersAndConstants) {
  const Table table = table_of("n,UserId,name,same,paid,shop_id", [](int i) {
    return digits(i + 1) + ',' + digits(i * 7) + ",N" + digits(i) + ",0.1," + digits(i * 3) + ',' +
           digits(i % 3);
  });
  const auto encoder = TableEncoder::fit(table);
  EXPECT_THAT(encoder.columns(), ElementsAre("paid", "shop_id"));
  EXPECT_THAT(encoder.notes(),
              ElementsAre(HasSubstr("\"n\" is left out"), HasSubstr("one row only"),
                          HasSubstr("the same in every row"), HasSubstr("UserId")));
  EXPECT_THAT(TableEncoder::fit(table, {.features = {{"N", "name"}}}).width(), 31);
  EXPECT_THAT(TableEncoder::fit(table, {.ignore = {"paid"}, .categorical = {"shop_id"}}).width(),
              3);
  EXPECT_FAILS(TableEncoder::fit(table, {.ignore = {"payed"}}), Value, R"(no column "payed")");
}

TEST(TableEncoder, KeepsTheCommonestCategories) {
  std::string text = "x\nc999\n";
  for (int i = 0; i < 2000; ++i) text += 'c' + digits(i % 1000) + '\n';
  const auto encoder = TableEncoder::fit(parse_table(text));
  EXPECT_EQ(encoder.width(), 256);
  EXPECT_THAT(encoder.pack(parse_table("x\nc999\nc998\n")), HasValues({255, kInf}));
  EXPECT_THAT(encoder.notes(), ElementsAre(HasSubstr("has 1000 categories")));
}

TEST(TableEncoder, NumbersThatAreSpoiltNeverBecomeCategoriesInSilence) {
  const Table stray = table_of("x", [](int i) { return i == 4 ? "ca. 7" : digits(i % 5); });
  EXPECT_FAILS(TableEncoder::fit(stray), Format, R"(line 6, column "x": "ca. 7" is not a number)");
  EXPECT_EQ(TableEncoder::fit(stray, {.categorical = {"x"}}).width(), 6);
  EXPECT_FAILS(
      TableEncoder::fit(table_of("x", [](int i) { return i % 2 ? "unknown" : digits(i); })), Format,
      R"("unknown" is not a number)");
  EXPECT_FAILS(TableEncoder::fit(table_of("x", [](int i) { return digits(i) + ".5 kg"; })), Format,
               R"(line 2, column "x": "0.5 kg" is a number with a unit)");
  const Table doors = table_of("x", [](int i) { return i % 4 ? digits(i % 4) : "5more"; });
  EXPECT_EQ(TableEncoder::fit(doors).width(), 4);
}

TEST(TableEncoder, ALongColumnIsJudgedByItsStartButNoStrayIsMissed) {
  std::string text = "name,x\n";
  for (int i = 0; i < 100'010; ++i) text += 'n' + digits(i) + ',' + digits(i * 3) + '\n';
  const Table table = parse_table(text + "last,?!\nlast,1\n");
  EXPECT_FAILS(TableEncoder::fit(table), Format, R"(line 100012, column "x": "?!" is not)");
  EXPECT_EQ(TableEncoder::fit(table, {.ignore = {"x"}}).width(), 0);
  EXPECT_THAT(TableEncoder::fit(table, {.features = {{"name"}}}).pack(parse_table("name\nlast\n")),
              HasValues({0}));
}

// Files with these keys are in users' hands. They must open for good.
const Metadata kVersion1{
    {"table.version", "1"},
    {"table.columns", "2"},
    {"table.column.0.name", "c"},
    {"table.column.0.categories", "2"},
    {"table.column.0.category.0", "a"},
    {"table.column.0.category.1", "B"},
    {"table.column.0.marks_missing", "0"},
    {"table.column.1.name", "x"},
    {"table.column.1.categories", "0"},
    {"table.column.1.mean", "2"},
    {"table.column.1.scale", "0.5"},
    {"table.column.1.marks_missing", "1"},
    {"table.target.name", "y"},
    {"table.target.categories", "2"},
    {"table.target.category.0", "no"},
    {"table.target.category.1", "yes"},
    {"table.target.marks_missing", "0"},
};

TEST(TableEncoder, ItsMetadataHasTheKeysOfVersion1) {
  const Table table = parse_table("x,c,y\n1.5,a,no\n2.5,B,yes\n,a,no\n");
  Metadata version2 = kVersion1;
  version2["table.version"] = "2";
  EXPECT_EQ(TableEncoder::fit(table, {.target = "y"}).metadata(), version2);
  const auto stored = TableEncoder::from_metadata(kVersion1);
  EXPECT_EQ(stored.metadata(), kVersion1);
  EXPECT_THAT(stored.features(table), HasValues({1, 0, -1, 0, 0, 1, 1, 0, 1, 0, 0, 1}));
  EXPECT_THAT(stored.targets(table), HasValues({0, 1, 0}));
}

TEST(TableEncoder, DamagedMetadataIsRefusedByKey) {
  for (const auto& [key, value] : kVersion1) {
    Metadata damaged = kVersion1;
    damaged.erase(key);
    EXPECT_FAILS(TableEncoder::from_metadata(damaged), Format, key);
    if (value[0] > '9') continue;
    damaged[key] = "1e999";
    EXPECT_FAILS(TableEncoder::from_metadata(damaged), Format, key);
  }
}

}  // namespace
}  // namespace wick
