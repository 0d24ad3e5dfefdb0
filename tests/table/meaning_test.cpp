// Cells that are well formed, but do not mean what they seem to.
#include <wick/table.hpp>

#include <random>

#include "support/testing.hpp"

namespace wick {
namespace {

using testing::HasSubstr;

const std::string kHeader = "id,area,city,price\n";
/// Their prices add up to 10000 and to 14008.
const std::string kNorth = "1,50,N,1200\n2,60,N,2300\n3,55,N,3100\n4,70,N,3400\n";
const std::string kSouth = "5,52,S,2500\n6,61,S,3508\n7,58,S,3900\n8,75,S,4100\n";
const std::string kHouses = kHeader + kNorth + kSouth;

Table column_of(const std::vector<std::string>& cells, const TableOptions& options = {}) {
  std::string text = "x;y\n";
  for (const std::string& cell : cells) text += cell + ";1\n";
  return parse_table(text, options);
}

TEST(TableMeaning, SummaryRowsAreFoundByTheirArithmetic) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {kHouses + ",,,24008\n", "10"},
      {kHouses + ",,Gesamtergebnis,24008\n", "10"},
      {kHouses + "9,481,Alle,24008\n", "10"},
      {kHouses + ",,Total,24008\n,,Average,3001\n", "10,11"},
      {kHouses + ",,Average,3001\n,,Total,24008\n", "10,11"},
      {kHouses + ",,Moyenne,3001\n", "10"},
      {kHouses + ",,Total,24008\n\nSource: office,,,\n", "10,12"},
      {kHeader + ",,Total,24008\n" + kNorth + kSouth, "2"},
      {kHeader + kNorth + ",,N Total,10000\n" + kSouth + ",,S Total,14008\n,,,24008\n", "6,11,12"},
      {kHeader + ",,N,10000\n" + kNorth + ",,S,14008\n" + kSouth, "2,7"},
      {kHouses + ",,Median,3250\n", "10"},
      {kHouses + "Count,,,8\n", "10"},
      {"city,price\nN,12\nN,23\nN,31\nN,34\nN,11\nN Total,111\nS,25\nS,35\nS,39\nS,41\nS,2\n", "7"},
      {"k;gain\na;1.500,25\nb;-900,5\nc;-100\nd;7\n;506,75\n", "6"}};
  for (const auto& [text, lines] : cases) {
    EXPECT_THAT([&] { (void)parse_table(text); },
                testing::ThrowsMessage<Error>(testing::EndsWith("skip_lines " + lines)))
        << text;
  }
  EXPECT_EQ(parse_table(kHouses + ",,Total,24008\n,,Average,3001\n", {.skip_lines = {10, 11}})
                .numbers("price")
                .sum()
                .item<double>(),
            24008);
}

TEST(TableMeaning, SumsThatComeByChanceAreData) {
  EXPECT_EQ(parse_table(kHouses + ",,,24999\n").rows(), 9);
  EXPECT_EQ(parse_table("k,n\na,10\nb,10\nc,20\nd,40\ne,80\nf,160\ng,320\n").rows(), 7);
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 300; ++round) {
    const int rows = 5 + round % 60;
    std::string text = "k,small,large\n";
    for (int row = 0; row < rows; ++row) {
      text += "k";
      for (const unsigned range : {4U, 200U})
        text += ',' + (random() % 5 == 0 ? "" : std::to_string(random() % range));
      text += '\n';
    }
    EXPECT_EQ(parse_table(text, {.header_line = 1}).rows(), rows);
  }
}

TEST(TableMeaning, AColumnHasOneUnit) {
  EXPECT_FAILS(column_of({"19%", "20", "21%"}).numbers("x"), Format,
               R"(line 3, column "x": "20" is not in the same unit as "19%" on line 2)");
  EXPECT_FAILS(column_of({"20", "21％"}).numbers("x"), Format, "line 2");
  EXPECT_FAILS(column_of({"$1", "5", "¥2"}).numbers("x"), Format, R"("¥2" is not in the same)");
  EXPECT_THAT(column_of({"0", "50%", "-"}).numbers("x"), HasValues({0, 0.5, kNaN}));
  EXPECT_THAT(column_of({"$1", "2", "($3)"}).numbers("x"), HasValues({1, 2, -3}));

  std::vector<std::string> prices;
  std::vector<std::string> rooms;
  for (int i = 0; i < 30; ++i) {
    prices.push_back("CHF " + std::to_string(100 + i));
    rooms.push_back("Room " + std::to_string(i % 15));
  }
  EXPECT_FAILS(TableEncoder::fit(column_of(prices), {.target = "x"}), Format, R"(Move "CHF" to)");
  EXPECT_EQ(TableEncoder::fit(column_of(rooms)).width(), 15);
}

TEST(TableMeaning, NaIsALabelAmongCodes) {
  const Table regions = column_of({"NA", "EU", "APAC", ""});
  EXPECT_THAT(regions.categories("x").codes, HasValues({2, 1, 0, -1}));
  EXPECT_THAT(column_of({"NA", "EU"}, {.missing = {"NA"}}).categories("x").names,
              ElementsAre("EU"));
  for (const char* other : {"F", "YES", "Europe", "12"})
    EXPECT_THAT(column_of({"NA", other}).categories("x").codes, HasValues({-1, 0}));
  EXPECT_THAT(TableEncoder::fit(regions).pack(column_of({"NA"})), HasValues({2}));
  EXPECT_THAT(TableEncoder::fit(column_of({"EU", "Asia"})).pack(column_of({"NA", "EU"})),
              HasValues({kNaN, 1}));
}

TEST(TableMeaning, CodesWithLeadingZerosAreCategories) {
  EXPECT_THAT(
      TableEncoder::fit(column_of({"80331", "01067", "-", "10115"}), {.target = "x"}).classes(),
      ElementsAre("01067", "10115", "80331"));
  EXPECT_EQ(TableEncoder::fit(column_of({"80331", "01067", "10115"})).width(), 3);
  EXPECT_EQ(TableEncoder::fit(column_of({"5", "07", "12"})).width(), 1);
  EXPECT_EQ(TableEncoder::fit(column_of({"05.5", "07", "12"})).width(), 1);
}

TEST(TableMeaning, DatesAndTimesGetANote) {
  const auto notes = [](const char* one, const char* other) {
    return TableEncoder::fit(column_of({one, other}), {.ignore = {"y"}}).notes();
  };
  for (const char* date : {"31.01.2024", "1/2/24", "2024-01-31T10:00:00Z", "0:52", "3 Feb 2024"})
    EXPECT_THAT(notes(date, "2024-02"), ElementsAre(HasSubstr("has dates or times"))) << date;
  for (const char* other : {"18-25", "1.2.3", "May", "16:9", "T1"})
    EXPECT_THAT(notes(other, "2024-02"), ElementsAre()) << other;
}

TEST(TableMeaning, ANameThatIsBelowTheHeaderPointsToItsLine) {
  EXPECT_FAILS(parse_table("House,Result\narea,price\n1,2\n3,5\n").numbers("Price"), Value,
               "use the option header_line 2");
}

}  // namespace
}  // namespace wick
