#include "fixtures.hpp"
#include "support/c_abi.hpp"

namespace wick::fixtures {
namespace {

class Load : public WithFolder {
 protected:
  void SetUp() override {
    WithFolder::SetUp();
    path = folder / "a";
    StateDict state;
    for (const char* name : {"net.module.fc.w", "net.module.fc.b", "net.fc2", "network", "step"})
      state.set(name, tensor(std::ssize(state)));
    state.metadata["epoch"] = "3";
    save(state, path);
  }

  std::filesystem::path path;
};

TEST_F(Load, APrefixTakesItsDotButNeverAWholeName) {
  EXPECT_THAT(names_of(load(path, {.select = "net", .strip_prefix = "module"})),
              ElementsAre("fc.w", "fc.b", "fc2"));
  EXPECT_THAT(names_of(load(path, {.select = "step", .strip_prefix = "step"})),
              ElementsAre("step"));
}

TEST_F(Load, SelectsThenStripsThenRenames) {
  EXPECT_THAT(names_of(load(path, {.select = "net"})),
              ElementsAre("module.fc.w", "module.fc.b", "fc2"));
  EXPECT_THAT(names_of(load(path, {.select = "step"})), ElementsAre("step"));
  const StateDict state = load(
      path,
      {.select = "net.", .strip_prefix = "module.", .rename = {{"fc", "head"}, {"fc.b", "bias"}}});
  EXPECT_THAT(names_of(state), ElementsAre("head.w", "bias", "fc2"));
  EXPECT_THAT(state.at("bias"), HasValues({1}));
  EXPECT_EQ(state.metadata.at("epoch"), "3");
  EXPECT_THAT(names_of(load(path, {.select = "net", .rename = {{"module.", ""}, {"", "body"}}})),
              ElementsAre("fc.w", "fc.b", "body.fc2"));
  EXPECT_THAT(load(path, {.rename = {{"step", "network"}, {"network", "step"}}}).at("step"),
              HasValues({3}));
}

TEST_F(Load, ANameThatIsLostOrUnknownIsAnError) {
  EXPECT_FAILS(load(path, {.rename = {{"step", "network"}}}), Value,
               R"(would both be named "network")");
  EXPECT_FAILS(load(path, {.rename = {{"ne", "x"}}}), Value, R"(has no "ne" to rename)");
  EXPECT_FAILS(load(path, {.select = "model"}), Value, R"(it has "net", "network", "step")");
}

TEST_F(Load, SaysWhatAFileIsInstead) {
  EXPECT_FAILS(parse("version https://git-lfs.github.com/spec/v1\n"), Format, "git lfs pull");
  EXPECT_FAILS(parse("<!DOCTYPE html>"), Format, "a web page");
  EXPECT_FAILS(parse("a,b,c\n1,2,3\n"), Format, "not a safetensors, NumPy, PyTorch or GGUF file");
  EXPECT_FAILS(parse(R"({"model_type": "gpt2"})"), Format, R"(no object "weight_map")");
  expect_damage_is_survived(read(path));
}

TEST_F(Load, AHeadersLengthMayLookLikeAnotherFormat) {
  // An opening brace, a pickle's start, and gzip's.
  for (const std::size_t length : {0x7b, 0x0280, 0x088b1f})
    EXPECT_TRUE(parse(number(length, 8) + "{}" + std::string(length - 2, ' ')).empty());
}

TEST_F(Load, AnIndexGivesOnlyWhatItNamesThroughLinks) {
  namespace fs = std::filesystem;
  fs::create_directory(folder / "snapshot");
  save({{"w", tensor(7)}, {"step", tensor(9)}}, folder / "snapshot/two");
  std::error_code refused;
  fs::create_symlink(path, folder / "snapshot/one", refused);
#ifdef _WIN32
  if (!fs::exists(folder / "snapshot/one")) GTEST_SKIP() << "links need a privilege here";
#endif
  const std::string index = R"({"metadata": {"total_size": 16},
                                "weight_map": {"w": "two", "step": "one"}})";
  fs::create_symlink(write("blob", "\xef\xbb\xbf\r\n" + index), folder / "snapshot/index");
  const StateDict state = load(folder / "snapshot/index");
  EXPECT_THAT(names_of(state), ElementsAre("step", "w"));
  EXPECT_THAT(state.at("step"), HasValues({4}));
  EXPECT_EQ(state.metadata.at("total_size"), "16");
  EXPECT_FAILS(parse(index), Value, "only its path can find");
  for (std::size_t size = 0; size < index.size(); ++size)
    EXPECT_FAILS(parse(index.substr(0, size)), Format, "cut off") << size;
}

TEST_F(Load, ABadIndexNamesItsFault) {
  const auto with = [&](const std::string& members) {
    return load(write("index", R"({"weight_map": {)" + members + "}}"));
  };
  for (const std::string shard : {R"("../a")", R"("/a")", R"("..")", R"("a\u0000")", R"("")", "1"})
    EXPECT_FAILS(with(R"("step": )" + shard), Format, "not the name of a file beside it");
  EXPECT_FAILS(with(R"("step": "absent")"), Io, "absent: No such file");
  EXPECT_FAILS(with(R"("other": "a")"), Format, "which has no such tensor");
  EXPECT_FAILS(with(R"("step": "index")"), Format, "not a safetensors");
  EXPECT_FAILS(with(R"("step": "a", "step": "a")"), Format, "comes twice");
  EXPECT_FAILS(with("\n  oops"), Format, "line 2, column 3");
}

wick_value text_value(const char* name, const char* letters) {
  return {name, WICK_VALUE_TEXT, std::ssize(std::string_view(letters)), 0, 0, letters};
}

TEST_F(Load, CTakesTheOptionsAndReportsTheKeys) {
  const std::array names{text_value(nullptr, "fc"), text_value(nullptr, "head")};
  std::array options{text_value("select", "net"), text_value("strip_prefix", "module."),
                     wick_value{"rename", WICK_VALUE_LIST, 2, 0, 0, names.data()}};
  wick_state_dict state = 0;
  OK(wick_load(path.string().c_str(), {options.data(), 3}, &state));
  const std::array sizes{wick_int(1), wick_int(1)};
  wick_module layer = 0;
  OK(wick_module_new("Linear", {sizes.data(), 2}, &layer));
  const wick_value lenient = wick_named("strict", wick_value_of(WICK_VALUE_BOOL, 0));
  wick_texts missing{};
  wick_texts unexpected{};
  OK(wick_module_load_state_dict(layer, state, {&lenient, 1}, &missing, &unexpected));
  EXPECT_THAT(taken(missing), ElementsAre("weight", "bias"));
  EXPECT_THAT(taken(unexpected), ElementsAre("head.w", "head.b", "fc2"));
  OK(wick_free(layer));
  OK(wick_free(state));
  options[2].integer = 1;
  REFUSED(wick_load(path.string().c_str(), {options.data(), 3}, &state), VALUE, "rename cannot be");
}

TEST_F(Load, CReadsAndWritesMetadata) {
  wick_state_dict state = 0;
  OK(wick_load(path.string().c_str(), {}, &state));
  const char* value = nullptr;
  OK(wick_state_dict_get_metadata(state, "epoch", &value));
  EXPECT_STREQ(value, "3");
  wick_buffer_free(value);
  OK(wick_state_dict_set_metadata(state, "note", "é"));
  wick_texts pairs{};
  OK(wick_state_dict_metadata(state, &pairs));
  EXPECT_THAT(taken(pairs), ElementsAre("epoch", "3", "note", "é"));
  OK(wick_state_dict_set_metadata(state, "epoch", nullptr));
  OK(wick_state_dict_get_metadata(state, "epoch", &value));
  EXPECT_EQ(value, nullptr);
  OK(wick_save(state, path.string().c_str()));
  EXPECT_THAT(load(path).metadata, ElementsAre(testing::Pair("note", "é")));
  OK(wick_free(state));
}

TEST_F(Load, ACatalogListsWhatLoadWouldRefuse) {
  const std::string header = R"({"__metadata__":{"epoch":"3"},)"
                             R"("a":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]},)"
                             R"("b":{"dtype":"F4","shape":[],"data_offsets":[4,6]}})";
  const FileCatalog catalog =
      read_catalog(write("b", number(header.size(), 8) + header + "123456"));
  EXPECT_EQ(catalog.format, "safetensors");
  EXPECT_EQ(catalog.metadata.at("epoch"), "3");
  EXPECT_THAT(catalog.tensors,
              ElementsAre(testing::FieldsAre("a", DType::Float16, "float16", Shape{2, 1}),
                          testing::FieldsAre("b", std::nullopt, "F4", Shape{})));
  EXPECT_FAILS(read_catalog(write("c", "a,b,c\n1,2,3\n")), Format, "not a safetensors");
}

TEST_F(Load, ACatalogFollowsTheOptionsAndNamesItsShards) {
  const FileCatalog part = read_catalog(path, {.select = "net.module", .rename = {{"fc", "head"}}});
  ASSERT_EQ(part.tensors.size(), 2);
  EXPECT_EQ(part.tensors[0].name, "head.w");
  const FileCatalog index = read_catalog(write("index.json", R"({"weight_map": {"step": "a"}})"));
  EXPECT_EQ(index.format, "shards");
  EXPECT_THAT(index.shards, ElementsAre(path));
}

TEST(CastFloats, LeavesIntegersAndRefusesOverflow) {
  // 65519 rounds down to float16's largest value, and 65520 rounds up to infinity.
  StateDict state{{"w", tensor({65519.0, -kInf})}, {"n", tensor(100'000)}};
  cast_floats(state, DType::Float16);
  EXPECT_THAT(state.at("w"), HasValues({65504, -kInf}));
  EXPECT_EQ(state.at("n").dtype(), DType::Int64);
  state.set("big", tensor({kNaN, -65520.0}));
  EXPECT_FAILS(cast_floats(state, DType::Float16), Value,
               R"("big" in the state dict has values too large for float16)");
  EXPECT_FAILS(cast_floats(state, DType::Int32), DType, "floating-point, not int32");
}

}  // namespace
}  // namespace wick::fixtures
