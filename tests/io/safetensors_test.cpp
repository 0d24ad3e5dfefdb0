#include <cstring>
#include <limits>

#include "fixtures.hpp"
#include "io/lazy_tensor.hpp"

namespace wick {
namespace {

using fixtures::parse;
using Safetensors = WithFolder;

std::string file_of(const std::string& header, const std::string& data = "") {
  return bits_of(tensor(header.size())) + header + data;
}

TEST_F(Safetensors, KeepsOrderDTypesAndMetadata) {
  StateDict state{{"z \"é\"", tensor({true, false, true})},
                  {"transposed", arange(6.0).view({2, 3}).t()},
                  {"number", tensor(7)},
                  {"nothing", empty({0, 3})},
                  {"unsigned", tensor({1, 70000}).to(DType::UInt64)},
                  {"brain", ones({3}, {DType::BFloat16})},
                  {"complex", randn({2}, {.dtype = DType::Complex64})}};
  state.set("tied", state.at("transposed"));
  state.metadata["note"] = "two\nlines";
  save(state, folder / "a");
  for (const bool mmap : {false, true}) {
    const StateDict loaded = load(folder / "a", {.mmap = mmap});
    EXPECT_EQ(loaded.metadata, state.metadata);
    ASSERT_EQ(loaded.size(), state.size());
    auto entry = loaded.begin();
    for (const auto& [name, x] : state) {
      EXPECT_EQ(entry->first, name);
      EXPECT_EQ(entry->second.dtype(), x.dtype());
      EXPECT_EQ(entry->second.shape(), x.shape());
      EXPECT_EQ(bits_of((entry++)->second), bits_of(x));
    }
  }
}

TEST_F(Safetensors, Float8IsWidenedExactly) {
  const double inf = std::numeric_limits<double>::infinity();
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const auto& [code, values] : std::map<std::string, std::vector<double>>{
           {"F8_E4M3", {0x1p-9, 384, nan, -0.0, -448}},
           {"F8_E4M3FNUZ", {0x1p-10, 192, 240, nan, -224}},
           {"F8_E5M2", {0x1p-16, inf, nan, -0.0, nan}},
           {"F8_E5M2FNUZ", {0x1p-17, 32768, 57344, nan, -49152}},
           {"F8_E8M0", {0x1p-126, 0x1p-3, 1, 2, 0x1p127}}}) {
    const std::string header =
        R"({"q":{"dtype":")" + code + R"(","shape":[5],"data_offsets":[0,5]}})";
    const auto path = write(code, file_of(header, "\x01\x7c\x7f\x80\xfe"));
    for (const bool mmap : {false, true}) {
      const Tensor q = load(path, {.mmap = mmap}).at("q");
      EXPECT_EQ(q.dtype(), DType::BFloat16);
      EXPECT_THAT(q.to(DType::Float64).to_vector<double>(),
                  testing::Pointwise(testing::NanSensitiveDoubleEq(), values))
          << code;
    }
  }
  EXPECT_THAT(read_catalog(folder / "F8_E5M2").tensors,
              ElementsAre(testing::FieldsAre("q", DType::BFloat16, "float8_e5m2", Shape{5})));
}

TEST_F(Safetensors, Float8CanBeReadByRows) {
  const auto path =
      write("a", file_of(R"({"q":{"dtype":"F8_E4M3","shape":[2,2],"data_offsets":[0,4]}})",
                         std::string{0x38, 0x40, 0x44, 0x48}));
  EXPECT_THAT(files::open_tensors(path.string()).at(0).rows(1, 1), HasValues({3, 4}));
}

TEST_F(Safetensors, WritesWiderDTypesFirstAfterAPaddedHeader) {
  save({{"b", tensor({9}, {DType::UInt8})}, {"w", tensor({1.0})}}, folder / "a");
  EXPECT_EQ(read(folder / "a"),
            file_of(R"({"b":{"dtype":"U8","shape":[1],"data_offsets":[4,5]},)"
                    R"("w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}      )",
                    std::string("\0\0\x80\x3f\x09", 5)));
}

TEST_F(Safetensors, AMappingIsPrivateAndOutlivesItsFile) {
  const auto path =
      write("a", file_of(R"({"odd":{"dtype":"I16","shape":[],"data_offsets":[1,3],"other":[{}]},)"
                         R"("byte":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})",
                         "\x05\x01\x02"));
  const StateDict mapped = load(path, {.mmap = true});
  mapped.at("byte").add_(1);
  EXPECT_THAT(load(path).at("byte"), HasValues({5}));
  save({}, path);
  EXPECT_THAT(mapped.at("byte"), HasValues({6}));
  EXPECT_THAT(mapped.at("odd"), HasValues({513}));
  EXPECT_TRUE(load(path).empty());
}

TEST_F(Safetensors, EveryCutIsAnError) {
  save({{"w", ones({3})}}, folder / "a");
  const std::string whole = read(folder / "a");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_FAILS(load(write("cut", whole.substr(0, size))), Format, "cut is cut off") << size;
  EXPECT_FAILS(load(folder / "absent"), Io, "absent: No such file or directory");
  EXPECT_FAILS(load(folder), Io, "not a regular file");
}

TEST_F(Safetensors, ABadHeaderNamesItsFault) {
  const auto entry = [](const std::string& name, const std::string& shape,
                        const std::string& offsets) {
    return '"' + name + R"(":{"dtype":"U8","shape":)" + shape + R"(,"data_offsets":)" + offsets +
           '}';
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {entry("a", "[1]", "[0,1]"), "1 bytes follow its last tensor"},
      {entry("a", "[1]", "[1,2]"), R"("a" starts at byte 1)"},
      {entry("a", "[2]", "[0,2]") + ',' + entry("b", "[2]", "[0,2]"), "starts at byte 0"},
      {entry("a", "[1]", "[0,1]") + ',' + entry("a", "[1]", "[1,2]"), R"("a" comes twice)"},
      {entry("a", "[3]", "[0,2]"), "do not fit"},
      {entry("a", "[2]", "[2]"), "do not fit"},
      {entry("a", "[9223372036854775807]", "[0,9223372036854775807]"), "cut off"},
      {entry("a", "[4294967296,4294967296]", "[0,0]"), "do not fit"},
      {entry("a", "[-2]", "[0,2]"), "sizes as its shape"},
      {entry("a", "[2.0]", "[0,2]"), "sizes as its shape"},
      {entry("a", "[2]", "[0,18446744073709551615]"), "sizes as its data_offsets"},
      {R"("a":)" + std::string(100'000, '[') + std::string(100'000, ']'), "nests over 64"},
      {R"("__metadata__":{"n":1})", "strings to strings"},
      {"oops", "not JSON"},
  };
  for (const auto& [members, fault] : cases) {
    const std::string bytes = file_of('{' + members + '}', "xy");
    EXPECT_FAILS(parse(bytes), Format, fault);
  }
  EXPECT_FAILS(parse(bits_of(tensor(100'000'001)) + "{}"), Format, "the limit is 100000000");
  EXPECT_FAILS(parse(file_of(R"({"q":{"dtype":"F4","shape":[2],"data_offsets":[0,1]}})", "x")),
               DType, R"("q" in the data is F4)");
}

TEST_F(Safetensors, AFailedSaveLeavesTheOldFileAndNoOther) {
  const auto path = write("a", "old");
  EXPECT_FAILS(save({{"z", ones({1}, {DType::Complex128})}}, path), DType, R"("z" is complex128)");
  EXPECT_FAILS(save({{"\xff", ones({1})}}, path), Value, "not UTF-8");
  EXPECT_FAILS(save({}, folder / "absent" / "a"), Io, "cannot write");
  EXPECT_EQ(read(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST(StateDict, KeepsItsOrderThroughChanges) {
  StateDict state{{"c", tensor(1)}, {"a", tensor(2)}, {"b", tensor(3)}};
  EXPECT_TRUE(state.erase("c"));
  state.set("a", tensor(4));
  EXPECT_EQ(state.begin()->first, "a");
  EXPECT_THAT(state.at("b"), HasValues({3}));
  EXPECT_FAILS(state.at("c"), Index, R"(there is no "c")");
}

}  // namespace
}  // namespace wick
