// conformance/gguf_files.py compares the values of every type with the gguf package's.
#include "io/gguf_fixtures.hpp"

namespace wick::fixtures {
namespace {

using Gguf = WithFolder;

GgufEntry six_floats(const std::string& name) {
  return {name, {3, 2}, 0, bits_of(arange(6).to(DType::Float32))};
}

/// A block of Q8_0 with a scale of 0.5, whose integers count up from -16.
GgufEntry counting_block() {
  std::string block = number(0x3800, 2);
  for (int i = -16; i < 16; ++i) block += static_cast<char>(i);
  return {"q", {32, 1}, 8, block};
}

TEST_F(Gguf, LoadsTensorsAndMetadata) {
  const GgufKeys keys{{"name", gguf_text("é")},
                      {"eps", gguf_real(1e-5F)},
                      {"signed", number(3, 4) + number(0xfffe, 2)},
                      {"few", gguf_texts({"a", "b"})},
                      {"many", gguf_list(std::vector(65, gguf_count(1)))}};
  for (const std::uint32_t version : {2, 3}) {
    const StateDict state = parse(gguf_of(keys, {six_floats("x"), counting_block()}, version));
    EXPECT_THAT(state.at("x"), IsNear(tensor({{0.0, 1.0, 2.0}, {3.0, 4.0, 5.0}})));
    EXPECT_EQ(state.at("q").dtype(), DType::Float32);
    EXPECT_THAT(state.at("q"), IsNear(arange(-16, 16).unsqueeze(0) * 0.5));
    EXPECT_THAT(state.metadata,
                ElementsAre(testing::Pair("eps", "1e-05"), testing::Pair("few", R"(["a", "b"])"),
                            testing::Pair("many", "a list of 65 numbers"),
                            testing::Pair("name", "é"), testing::Pair("signed", "-2")));
  }
}

TEST_F(Gguf, ATypeWithoutKernelsIsDequantized) {
  // MXFP4 with a scale of 2. The low nibbles are 1.5, and the high ones -6.
  const GgufEntry block{"x", {32}, 39, '\x80' + std::string(16, '\xf3')};
  EXPECT_THAT(parse(gguf_of({}, {block})).at("x"),
              IsNear(cat({full({16}, 3.0), full({16}, -12.0)})));
}

TEST_F(Gguf, TheCatalogNamesTypesAndListsWhatIsBesideAnUnknownOne) {
  const auto path = write("a.gguf", gguf_of({}, {counting_block(), {"odd", {8}, 77, "x"}}));
  const FileCatalog catalog = read_catalog(path);
  EXPECT_EQ(catalog.format, "gguf");
  ASSERT_EQ(catalog.tensors.size(), 1);
  EXPECT_EQ(catalog.tensors[0].dtype_name, "q8_0");
  EXPECT_THAT(catalog.unsupported, ElementsAre(testing::HasSubstr("type number 77")));
  EXPECT_FAILS(load(path), Format, "type number 77");
  EXPECT_FAILS(parse(gguf_of({}, {{"x", {256}, 15, ""}})), Format, "type q8_k");
}

TEST_F(Gguf, ASplitFileLoadsFromItsFirstPart) {
  const auto part = [&](std::uint32_t index, const GgufEntry& tensor, std::uint32_t claim) {
    return write("m-0000" + std::to_string(index + 1) + "-of-00002.gguf",
                 gguf_of({{"split.no", gguf_count(claim)},
                          {"split.count", gguf_count(2)},
                          {"split.tensors.count", gguf_count(2)}},
                         {tensor}));
  };
  const auto first = part(0, six_floats("a"), 0);
  EXPECT_FAILS(load(first), Io, "m-00002-of-00002.gguf");
  const auto second = part(1, six_floats("b"), 1);
  EXPECT_THAT(names_of(load(first)), ElementsAre("a", "b"));
  EXPECT_THAT(read_catalog(first).shards, ElementsAre(second));
  EXPECT_FAILS(load(second), Format, "is part 2 of 2: give the path of the first");
  part(1, six_floats("a"), 1);
  EXPECT_FAILS(load(first), Format, R"(has the tensor "a" twice)");
  part(1, six_floats("b"), 0);
  EXPECT_FAILS(load(first), Format, "does not say that it is part 2 of 2");
}

TEST_F(Gguf, AMalformedFileIsRefusedWithItsCause) {
  const auto at = [](std::uint64_t offset) {
    GgufEntry tensor = six_floats("y");
    tensor.offset = offset;
    return gguf_of({}, {six_floats("x"), tensor});
  };
  const auto shaped = [](const std::vector<std::uint64_t>& sizes, std::uint32_t type) {
    return gguf_of({}, {{"x", sizes, type, ""}});
  };
  const auto valued = [](const std::string& value) { return gguf_of({{"k", value}}, {}); };
  EXPECT_FAILS(parse(gguf_of({}, {}, 1)), Format, "version 1, and Wick reads versions 2 and 3");
  EXPECT_FAILS(parse(gguf_of({}, {}, 3 << 24)), Format, "big-endian");
  EXPECT_FAILS(parse(at(0)), Format, "overlaps");
  EXPECT_FAILS(parse(at(28)), Format, "not aligned to 32");
  EXPECT_FAILS(parse(at(UINT64_MAX)), Format, "cut off");
  EXPECT_FAILS(parse(shaped({1, 1, 1, 1, 1}, 0)), Format, "5 dimensions");
  EXPECT_FAILS(parse(shaped({1ULL << 40, 1ULL << 40}, 0)), Format, "too large");
  EXPECT_FAILS(parse(shaped({33}, 8)), Format, "a block of q8_0 has 32");
  EXPECT_FAILS(parse(valued(number(13, 4))), Format, "unknown type 13");
  EXPECT_FAILS(parse(valued(gguf_list({gguf_texts({"a"})}))), Format, "list of lists");
  EXPECT_FAILS(parse(valued(number(9, 4) + number(12, 4) + number(1ULL << 61, 8))), Format,
               "cut off");
  EXPECT_FAILS(parse(gguf_of({{"general.alignment", gguf_count(0)}}, {})), Format, "power of 2");
  EXPECT_FAILS(parse("GGUF" + number(3, 4) + number(1 << 30, 8) + number(0, 8)), Format, "limit");
  EXPECT_FAILS(save({}, folder / "a.gguf"), Value, "convert_to_gguf");
}

TEST_F(Gguf, SurvivesDamage) {
  expect_damage_is_survived(
      gguf_of({{"k", gguf_texts({"a", "bc"})}}, {six_floats("x"), counting_block()}));
}

}  // namespace
}  // namespace wick::fixtures
