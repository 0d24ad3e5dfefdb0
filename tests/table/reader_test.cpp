#include <zlib.h>
#include <wick/table.hpp>

#include "support/testing.hpp"

namespace wick {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string utf16(const std::u16string& text, bool little) {
  std::string bytes;
  for (const unsigned unit : text) {
    const std::string pair{static_cast<char>(unit), static_cast<char>(unit >> 8U)};
    bytes += little ? pair : std::string(pair.rbegin(), pair.rend());
  }
  return bytes;
}

const std::string kClean = "name,price,kind\nZoë,1234.5,a\nBo,-2.25,b\nAl €,0.5,a\n";

void expect_clean(const std::string& bytes, const TableOptions& options = {}) {
  SCOPED_TRACE(bytes);
  const Table table = parse_table(bytes, options);
  EXPECT_THAT(table.columns(), ElementsAre("name", "price", "kind"));
  EXPECT_THAT(table.strings("name"), ElementsAre("Zoë", "Bo", "Al €"));
  EXPECT_THAT(table.numbers("price"), HasValues({1234.5, -2.25, 0.5}));
  EXPECT_THAT(table.categories("kind").codes, HasValues({0, 1, 0}));
}

Tensor numbers_of(const Texts& cells, const TableOptions& options = {}) {
  std::string text = "x;y\n";
  for (const std::string& cell : cells) text += cell + ";1\n";
  return parse_table(text, options).numbers("x");
}

TEST(Table, DelimitersQuotesAndLineEndsChangeNothing) {
  for (const char* end : {"\n", "\r\n", "\r", "\r\r\n", "\n\n", "\n  \n", "\n,,\n", ",\n", ",,,\n"})
    expect_clean(replaced(kClean, "\n", end));
  for (const char* delimiter : {";", "\t", "|", ", ", " ; ", "\u00A0,"})
    expect_clean(replaced(kClean, ",", delimiter));
  expect_clean(replaced(replaced(kClean, ",", ";"), ".", ","));
  expect_clean(replaced(kClean, "1234.5", R"("1,234.5")"));
  expect_clean(replaced(kClean, "Bo,", " \" Bo \" ,"));
  expect_clean(replaced(kClean, "Bo,", "Bo\0\0,"s));
  expect_clean(replaced(kClean, "Bo,", "name,price,kind\nBo,"));
  expect_clean(kClean.substr(0, kClean.size() - 1));
  expect_clean(kClean + "\x1A");
  expect_clean("```csv\n" + kClean + "```\n");
  expect_clean(replaced(replaced(kClean, "-2.25", "－２．２５"), "0.5,a", "0.5,ａ"));
  expect_clean("sep=:\n" + replaced(kClean, ",", ":"));
  expect_clean(replaced(kClean, ",", "#"), {.delimiter = '#'});
}

TEST(Table, EncodingsChangeNothing) {
  const std::u16string wide =
      u"name\tprice\tkind\r\nZoë\t1234,5\ta\r\nBo\t-2,25\tb\r\nAl €\t0,5\ta";
  for (const bool little : {true, false}) {
    expect_clean(utf16(wide, little), {.encoding = little ? "utf-16le" : "UTF-16BE"});
    expect_clean(utf16(u"\uFEFF" + wide, little));
  }
  expect_clean("\xEF\xBB\xBF" + kClean);
  expect_clean("\xEF\xBB\xBF" + kClean, {.encoding = "gbk"});
  expect_clean(replaced(replaced(kClean, "ë", "\xEB"), "€", "\x80"), {.encoding = "windows-1252"});
  EXPECT_THAT(parse_table(utf16(u"\uFEFFx\n😀\n", true)).strings("x"), ElementsAre("😀"));
  EXPECT_THAT(parse_table("\xFF\xFE\0\0x\0\0\0\n\0\0\0\xE9\0\0\0"s).strings("x"), ElementsAre("é"));
}

TEST(Table, AnotherEncodingIsReadOnlyByItsName) {
  // The bytes are from Python's codecs.
  const std::vector<std::array<std::string, 3>> cases{{"windows-1251", "\xE4\xE0", "да"},
                                                      {"koi8-r", "\xC4\xC1", "да"},
                                                      {"windows-1250", "\xB3\xF3\x64\x9F", "łódź"},
                                                      {"windows-1252", "\xE9t\xE9", "été"},
                                                      {"gbk", "\xD6\xD0\xCE\xC4", "中文"},
                                                      {"big5", "\xA4\xA4\xA4\xE5", "中文"},
                                                      {"shift_jis", "\x93\xFA\x96\x7B", "日本"},
                                                      {"euc-kr", "\xC7\xD1\xB1\xDB", "한글"},
                                                      {"windows-1255", "\xEB\xEF", "כן"}};
  for (const auto& [encoding, bytes, word] : cases) {
    const std::string file = "x\na\n" + bytes;
    EXPECT_THAT(parse_table(file, {.encoding = encoding}).strings("x"), ElementsAre("a", word));
    EXPECT_FAILS(parse_table(file), Format, "line 3: the byte");
    EXPECT_FAILS(parse_table(file), Format, "the option encoding");
  }
  for (const std::string& unmarked : {utf16(u"a,b\n1,2\n", true), "x\n\x1B$BF|K\\\x1B(B\n"s})
    EXPECT_FAILS(parse_table(unmarked), Format, "the option encoding");
  for (const char* name : {"klingon", "", "ascii//IGNORE"})
    EXPECT_FAILS(parse_table(kClean, {.encoding = name}), Value, "the option encoding");
  // A surrogate, an overlong slash, a number above U+10FFFF, and a character that is cut off.
  for (const char* bytes : {"\xED\xA0\x80", "\xC0\xAF", "\xF4\x90\x80\x80", "\xE2\x82"})
    EXPECT_FAILS(parse_table("x\n"s + bytes), Format, "line 2: the byte");
}

TEST(Table, WhatStandsAboveTheHeaderIsPassedOver) {
  for (const char* above : {"Prices\n\n", "Prices,,\n,,\n", "Prices, by kind\n", "\n\n# a note\n",
                            "Exported,2024\nBy,Jo\n\n", "Exported,2024,\nBy,Jo,\n", ",Sale,\n",
                            "\"Prices;\nall of them\"\n"})
    expect_clean(above + kClean);
  expect_clean("Prices, May, 2024\n" + replaced(replaced(kClean, ",", ";"), ".", ","));
  expect_clean("a,b,c\n" + kClean, {.header_line = 2});
  EXPECT_EQ(parse_table("Prices\n\n" + kClean).line(2), 6);
}

TEST(Table, HeadersOfEveryUsualKind) {
  EXPECT_THAT(parse_table(",x\n0,a\n1,b\n").columns(), ElementsAre("1", "x"));
  EXPECT_THAT(parse_table("a,,c\n1,2,3\n4,5,6\n").columns(), ElementsAre("a", "2", "c"));
  EXPECT_THAT(parse_table(",,a,b\n,,1,2\n").columns(), ElementsAre("a", "b"));
  EXPECT_THAT(parse_table("land,2019,2020\nA,5,6\n").columns(),
              ElementsAre("land", "2019", "2020"));
  EXPECT_THAT(parse_table("0,1,2\n.5,.25,1\n").columns(), ElementsAre("0", "1", "2"));
  EXPECT_THAT(parse_table("a, kg;b, m\n1,5;2,5\n").columns(), ElementsAre("a, kg", "b, m"));
  EXPECT_THAT(parse_table("a,b,c\n1,,\n2,,\n").numbers("a"), HasValues({1, 2}));
  EXPECT_THAT(parse_table("x\n1,5\n2,5\n").numbers("x"), HasValues({1.5, 2.5}));
  EXPECT_EQ(parse_table("a,b\n").rows(), 0);
  EXPECT_THAT(parse_table(std::string(300'000, '\n') + "a,b\n1,2\n").columns(),
              ElementsAre("a", "b"));

  const std::string bare = "5.1,3.5,setosa\n4.9,3.0,setosa\n";
  EXPECT_FAILS(parse_table(bare), Format, "line 1: this looks like data");
  EXPECT_THAT(parse_table(bare, {.header_line = 0}).numbers("2"), HasValues({3.5, 3}));
  EXPECT_FAILS(parse_table(bare, {.header_line = 9}), Format, "line 9: the option header_line");
}

TEST(Table, NamesMatchWhateverTheirCase) {
  const Table table = parse_table("Größe,\"Net\r\n weight\",x,X,y,y\n1,2,3,4,5,6\n");
  EXPECT_THAT(table.numbers(" GRO\u0308SSE"), HasValues({1}));
  EXPECT_THAT(table.numbers("net weight"), HasValues({2}));
  EXPECT_THAT(table.numbers("X"), HasValues({4}));
  EXPECT_FAILS(table.numbers("y"), Format, R"(line 1: 2 columns are named "y")");
  EXPECT_FAILS(table.numbers("z"), Value, R"(no column "z". Its header, on line 1, has "Größe")");
}

TEST(Table, QuotesHoldDelimitersQuotesAndLines) {
  const Table table = parse_table("a,b\n\"x,\"\"y\"\"\r\nz\",1\n5\" nail,2\n\"Big\" Joe,oops\n");
  EXPECT_THAT(table.strings("a"), ElementsAre("x,\"y\"\nz", "5\" nail", "\"Big\" Joe"));
  EXPECT_FAILS(table.numbers("b"), Format, R"(line 5, column "b": "oops" is not a number)");
}

TEST(Table, NumbersAsPeopleWriteThem) {
  EXPECT_THAT(numbers_of({"+1", "−2.5", "(3.5)", "4-", "1e3", ".5", "6.", "$1,200.50", "-$7",
                          "0.125", "1'000", "12,34,567", "0.1234567890123456789"}),
              HasValues({1, -2.5, -3.5, -4, 1000, 0.5, 6, 1200.5, -7, 0.125, 1000, 1234567,
                         0.1234567890123456789}));
  EXPECT_THAT(numbers_of({"12.5%", "-7 %"}), HasValues({0.125, -0.07}));
  EXPECT_THAT(numbers_of({"1.234", "1\u00A0234,5", "2,5E-1", "9,90 €", "1.234.567"}),
              HasValues({1234, 1234.5, 0.25, 9.9, 1234567}));
  EXPECT_THAT(numbers_of({"", "NA", "n/a", "-", "NaN", "None", "-999", "1"}, {.missing = {"-999"}}),
              HasValues({kNaN, kNaN, kNaN, kNaN, kNaN, kNaN, kNaN, 1}));
  for (const char* text : {"inf", "1e999", "0x10", "1.2.3", "12,34,56", "--1", "+-1", "1 2", "e5",
                           "2024-01-31", "31.01.2024", "#DIV/0!", "$", "-1-", "1e"})
    EXPECT_FAILS(numbers_of({"1", text}), Format, "line 3, column \"x\": \""s + text + "\" is not");
}

TEST(Table, ADecimalMarkInDoubtIsSettledByOtherNumbersOrAnOption) {
  EXPECT_FAILS(numbers_of({"7", "1.234"}), Format,
               R"(line 3, column "x": "1.234" is 1.234 with a decimal point and 1234 with a)");
  EXPECT_THAT(numbers_of({"1.234"}, {.decimal = ','}), HasValues({1234}));
  EXPECT_THAT(numbers_of({"1,234"}, {.decimal = ','}), HasValues({1.234}));
  EXPECT_THAT(numbers_of({"1,234", "0,125"}), HasValues({1.234, 0.125}));
  EXPECT_THAT(parse_table("x;y\n1.234;0,5\n").numbers("x"), HasValues({1234}));
  EXPECT_THAT(parse_table("x;y\n1,234;0.5\n").numbers("x"), HasValues({1234}));
  EXPECT_THAT(parse_table("x,y\n1.234,5\n").numbers("x"), HasValues({1.234}));
  EXPECT_FAILS(parse_table("x,y\n\"1,234\",5\n").numbers("x"), Format, "the option decimal");
  EXPECT_FAILS(numbers_of({"1.5", "2,5"}), Format, R"(but "1.5" on line 2 has a decimal point)");
  EXPECT_FAILS(numbers_of({"2,5"}, {.decimal = '.'}), Format, R"("2,5" has a decimal comma)");
}

TEST(Table, ARowThatDoesNotFitIsNamed) {
  EXPECT_FAILS(parse_table(kClean + "Cy,1,5,a\n"), Format,
               "line 5: the row has 4 cells, but the header on line 1 has 3");
  EXPECT_FAILS(parse_table(kClean + "Cy,1,5,\n"), Format, "line 5: the row has 4 cells");
  EXPECT_FAILS(parse_table(kClean + "Cy,1"), Format, "line 5: the row has 2 cells");
  EXPECT_FAILS(parse_table("a,b\nr1,1,2\n"), Format, "line 2: the row has 3 cells");
  EXPECT_THAT(parse_table(kClean + "Cy", {.pad_rows = true}).numbers("price"),
              HasValues({1234.5, -2.25, 0.5, kNaN}));
  EXPECT_FAILS(parse_table(kClean + "Total,1232.75,\n"), Format,
               R"(line 5, column "price": this is the total)");
  expect_clean(kClean + "Total,1232.75,\n", {.skip_lines = {5}});
  EXPECT_EQ(parse_table(kClean + "Total,7,a\n").rows(), 4);
  EXPECT_EQ(parse_table("n,season\n1,winter\n2,spring\n3,summer\n").rows(), 3);
}

TEST(Table, ABrokenFileIsRefusedWithItsCause) {
  EXPECT_FAILS(parse_table(""), Format, "the table is empty");
  EXPECT_FAILS(parse_table("PK\3\4..."), Format, "is an Excel workbook");
  EXPECT_FAILS(parse_table("\1\2\3\4"), Format, "is not a text file");
  EXPECT_FAILS(parse_table(kClean + "\"Cy,1,a\n"), Format, "line 5: a quote opens a cell");
  EXPECT_FAILS(parse_table(kClean + "\"Cy,1,a\n\"Di\",1,a\n"), Format, "line 5: a quote opens");
  EXPECT_FAILS(parse_table(kClean + "C\0y,1,a\n"s), Format, "line 5: a cell has a zero byte");
  EXPECT_FAILS(parse_table(kClean + "\xE9,1,a\n"), Format, "line 5: the byte 0xE9 is not UTF-8");
  EXPECT_FAILS(parse_table("x\n\x81\n", {.encoding = "cp1252"}), Format,
               "line 2: the byte 0x81 is not cp1252");
  EXPECT_FAILS(parse_table("\xFF\xFEx\0\n\0y"s), Format, "line 2: the byte 0x79 is not UTF-16LE");
  EXPECT_FAILS(parse_table(kClean, {.delimiter = '"'}), Value, "the option delimiter");
}

TEST(Table, ItsLimitsAreErrors) {
  EXPECT_FAILS(parse_table("a" + std::string(1'000'000, ',')), Format, "limit of 1000000 cells");
  std::string open = "a,b\n1,2\n3,4\n\"";
  open.resize(65'000'000, 'x');
  EXPECT_FAILS(parse_table(open), Format, "line 4: the row is over the limit of 64000000 bytes");
}

TEST(Table, EachCutAndEachFlippedByteIsATableOrAFormatError) {
  const std::string text = "Title\r\n" + kClean + "\"a\"\"\r\nb\",\"1,000.5\",c\r\n";
  int refused = 0;
  const auto attempt = [&](const std::string& bytes) {
    try {
      const Table table = parse_table(bytes);
      EXPECT_LE(table.rows(), 7);
      (void)TableEncoder::fit(table).features(table);
    } catch (const Error& error) {
      EXPECT_THAT(error.kind(), testing::AnyOf(ErrorKind::Format, ErrorKind::Value));
      ++refused;
    }
  };
  for (const std::string& good : {text, utf16(u"\uFEFFa;b\n😀;1,5\n\"x\";2\n", true)}) {
    for (std::size_t at = 0; at < good.size(); ++at) {
      attempt(good.substr(0, at));
      for (const char byte : "\0\n\r\",;\x80\xFF\xD8"s)
        attempt(std::string(good).replace(at, 1, 1, byte));
    }
  }
  EXPECT_GT(refused, 100);
}

using TableFile = WithFolder;

TEST_F(TableFile, RowsAndCharactersMayCrossThePiecesThatAreRead) {
  // The row's length is odd, so that pieces end at each place in it.
  const std::string row = "\"€\"\"\r\n😀\" ,12.5\r\n";
  std::string text = "x,y\r\n";
  for (int i = 0; i < 150'000; ++i) text += row;
  ASSERT_EQ(row.size() % 2, 1);
  gzFile packed = gzopen((folder / "t.gz").string().c_str(), "w1");
  gzwrite(packed, text.data(), text.size());
  gzclose(packed);
  for (const std::filesystem::path& path : {write("t.csv", text), folder / "t.gz"}) {
    const Table table = read_table(path);
    EXPECT_THAT(table.categories("x").names, ElementsAre("€\"\n😀"));
    EXPECT_THAT(table.numbers("y").sum(), HasValues({12.5 * 150'000}));
    EXPECT_EQ(table.line(149'999), 300'000);
  }
  const std::string late = "x" + std::string(300'000, '\n') + "\xE9";
  EXPECT_FAILS(parse_table(late), Format, "line 300001: the byte 0xE9");
  // Rows of 5 bytes, so that pieces end within characters too.
  std::string gbk = "x\n";
  for (int i = 0; i < 150'000; ++i) gbk += "\xD6\xD0\xCE\xC4\n";
  EXPECT_THAT(parse_table(gbk, {.encoding = "gbk"}).categories("x").names, ElementsAre("中文"));
  EXPECT_FAILS(parse_table(gbk + "\xD6\n", {.encoding = "gbk"}), Format, "line 150002: the byte");
  EXPECT_FAILS(read_table(folder / "absent.csv"), Io, "absent.csv: No such file");
}

}  // namespace
}  // namespace wick
