#include "fixtures.hpp"

namespace wick::fixtures {
namespace {

using PyTorch = WithFolder;
using std::string;
using testing::Pair;

// Each gives the instructions that leave one object on a pickle's stack.
string str(const string& letters) { return 'X' + number(letters.size(), 4) + letters; }
string integer(int64_t value) { return "\x8a\x08" + number(value, 8); }
string tuple(const string& items) { return '(' + items + 't'; }
string list(const string& items) { return "](" + items + 'e'; }
string dict(const string& items) { return "}(" + items + 'u'; }
string global(const string& module, const string& name) {
  return 'c' + module + '\n' + name + '\n';
}
string call(const string& module, const string& name, const string& arguments = "") {
  return global(module, name) + tuple(arguments) + 'R';
}

string sizes(const Shape& shape) {
  string items;
  for (const int64_t size : shape) items += integer(size);
  return tuple(items);
}

/// The one storage, which has 40 bytes.
string storage(const string& type = "FloatStorage", int64_t count = 10, const string& more = "") {
  return tuple(str("storage") + global("torch", type) + str("0") + str("cuda:0") + integer(count) +
               more) +
         'Q';
}

string view(int64_t offset, const Shape& shape, const Shape& strides, const string& of = storage(),
            const string& more = "", const string& version = "v2") {
  return call("torch._utils", "_rebuild_tensor_" + version,
              of + integer(offset) + sizes(shape) + sizes(strides) + '\x89' +
                  call("collections", "OrderedDict") + more);
}

string pickle(const string& object) { return "\x80\x02" + object + '.'; }
string ten_floats() { return bits_of(arange(10.0)); }

string zipped(const string& object, const ZipEntry& extra = {"model/version", "3\n"}) {
  return zip_of({{"model/data.pkl", pickle(object)}, {"model/data/0", ten_floats()}, extra});
}

string streamed(const string& object) {
  return pickle("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") + pickle(integer(1001)) +
         pickle("}") + pickle(object) + pickle(list(str("0"))) + number(10, 8) + ten_floats();
}

string checkpoint() {
  const string weight = call("torch._utils", "_rebuild_parameter", view(0, {10}, {1}) + '\x88');
  const string model = call("collections", "OrderedDict") + '(' + str("all") + weight + "q\1" +
                       str("tail") + view(5, {5}, {1}) + 'u' + dict(str("_metadata") + '}') + 'b';
  const string state = dict(integer(0) + list(view(0, {2, 2}, {1, 3}) + str("adam") + "h\1"));
  return dict(str("model") + model + str("opt") + state + str("epoch") + integer(3));
}

TEST_F(PyTorch, NestedTensorsGetDottedNamesAndStayViews) {
  for (const string& bytes : {zipped(checkpoint()), streamed(checkpoint())}) {
    for (const bool mmap : {false, true}) {
      const StateDict state = load(write("a", bytes), {.mmap = mmap});
      EXPECT_THAT(names_of(state), ElementsAre("model.all", "model.tail", "opt.0.0", "opt.0.2"));
      EXPECT_THAT(state.at("model.tail"), HasValues({5, 6, 7, 8, 9}));
      EXPECT_THAT(state.at("opt.0.0"), HasValues({0, 3, 1, 4}));
      EXPECT_TRUE(state.at("model.tail").is_alias_of(state.at("opt.0.2")));
      EXPECT_THAT(state.metadata, ElementsAre(Pair("epoch", "3"), Pair("opt.0.1", "adam")));
    }
    expect_damage_is_survived(bytes);
  }
}

TEST_F(PyTorch, FollowsTheFlagsTheDTypeAndTheByteOrder) {
  const auto one = [](const string& bytes) { return parse(bytes).at("tensor"); };
  const string pairs = storage("ComplexFloatStorage", 5);
  EXPECT_THAT(view_as_real(one(zipped(view(1, {}, {}, pairs, dict(str("conj") + '\x88'))))),
              HasValues({2, -3}));
  EXPECT_THAT(one(zipped(view(2, {}, {}, storage(), dict(str("neg") + '\x88')))), HasValues({-2}));
  const string untyped = storage("UntypedStorage", 40);
  EXPECT_THAT(one(zipped(view(9, {}, {}, untyped, global("torch", "float32"), "v3"))),
              HasValues({9}));
  EXPECT_FAILS(one(zipped(view(0, {}, {}, untyped, global("torch", "uint16"), "v3"))), DType,
               "is uint16");
  // The bytes of 1.0 are 00 00 80 3f.
  EXPECT_THAT(one(zipped(view(1, {}, {}, storage("IntStorage")), {"model/byteorder", "big"})),
              HasValues({0x803f}));
  const string part = storage("FloatStorage", 10, tuple(str("1") + integer(4) + integer(3)));
  EXPECT_THAT(one(streamed(view(1, {2}, {1}, part))), HasValues({5, 6}));
}

TEST_F(PyTorch, KeepsPlainValuesAsMetadata) {
  const string half = 'G' + string("\x3f\xe0\0\0\0\0\0\0", 8);
  const string args = global("argparse", "Namespace") + ")\x81" + dict(str("lr") + half) + 'b';
  const string python2 = call("collections", "OrderedDict", list(list("U\1aI5000000000\n")));
  const string values = list("N\x88" + str("a\"") + "\x8a\x09" + number(0, 8) + "\xff" + "C\1z");
  const StateDict state = parse(zipped(dict(str("args") + args + str("old") + python2 +
                                            str("values") + values + str("\xff") + str("\xff"))));
  EXPECT_THAT(state.metadata,
              ElementsAre(Pair("args.lr", "0.5"), Pair("old.a", "5000000000"),
                          Pair("values", R"([null, true, "a\"", -18446744073709551616, "7a"])"),
                          Pair("\uFFFD", "\uFFFD")));
}

TEST_F(PyTorch, ReadsNumPysArrays) {
  const string dtype = call("numpy", "dtype", str("i2")) + tuple(integer(3) + str(">")) + 'b';
  const string data = call("_codecs", "encode", str("\1\2\1\u00ff") + str("latin1"));
  const string array = call("numpy.core.multiarray", "_reconstruct", global("numpy", "ndarray")) +
                       tuple(integer(1) + sizes({2}) + dtype + '\x89' + data) + 'b';
  EXPECT_THAT(parse(zipped(array)).at("tensor"), HasValues({258, 511}));
  EXPECT_FAILS(parse(zipped(replaced(array, sizes({2}), sizes({3})))), Format, "but has 4 bytes");
}

TEST_F(PyTorch, CodeIsRefusedWithAdviceAndCanBeLeftOut) {
  const string module = global("my.nets", "Net") + ")\x81" + dict(str("w") + view(0, {}, {})) + 'b';
  for (const string& bytes : {zipped(module), streamed(module)}) {
    EXPECT_FAILS(parse(bytes), Format, "the data is a pickled my.nets.Net");
    EXPECT_FAILS(parse(bytes, {.select = "w"}), Format, "torch.save(model.state_dict()");
  }
  const string mixed = zipped(
      dict(str("run") + call("os", "getpid") + str("model") + dict(str("w") + view(1, {}, {}))));
  EXPECT_FAILS(parse(mixed), Format, R"("run" in the data is a pickled os.getpid)");
  EXPECT_THAT(parse(mixed, {.select = "model"}).at("w"), HasValues({1}));
  EXPECT_FAILS(parse(zipped(global("my", "Net"))), Format, "is a pickled my.Net");
  EXPECT_FAILS(parse(zipped("N", {"model/constants.pkl", ""})), Format, "TorchScript");
  EXPECT_FAILS(parse(pickle(str("a pickle from elsewhere"))), Format, "torch.save did not write");
}

TEST_F(PyTorch, ATensorMustLieInItsStorage) {
  const int64_t huge = int64_t{1} << 62;
  for (const string& object :
       {view(6, {5}, {1}), view(0, {2}, {10}), view(0, {5}, {huge}), view(-1, {1}, {1}),
        view(INT64_MAX, {2}, {1}), view(0, {2}, {}), view(0, {huge, huge}, {0, 0})}) {
    EXPECT_FAILS(parse(zipped(object)), Format, "does not fit its storage of 40 bytes");
  }
  EXPECT_FAILS(parse(zipped(view(5, {2}, {-1}))), Format, "sizes for its shape and strides");
  const string claims = view(0, {1}, {1}, storage("FloatStorage", huge / 8));
  EXPECT_FAILS(parse(zipped(claims)), Format, "has a storage of 40 bytes");
  EXPECT_FAILS(parse(streamed(claims)), Format, "has the wrong size");
  EXPECT_FAILS(parse(zipped(replaced(storage(), str("0"), str("7")))), Format, "lacks its storage");
  EXPECT_THAT(parse(zipped(view(3, {1}, {huge}))).at("tensor"), HasValues({3}));
}

TEST_F(PyTorch, APickleCannotGrowWithoutBound) {
  EXPECT_FAILS(parse(zipped("]q\1h\1a")), Format, "contains itself");
  EXPECT_FAILS(parse(zipped("}q\1" + str("k") + "h\1s")), Format, "contains itself");
  EXPECT_FAILS(parse(zipped('N' + string(200'000, '\x85'))), Format, "nests over 64");
  EXPECT_EQ(parse(zipped(view(0, {}, {}) + string(64, '\x85'))).size(), 1);
  for (string laughs : {view(0, {}, {}), str("ha"), string("]")}) {
    for (int i = 0; i < 50; ++i) laughs += "q\1h\1\x86";
    EXPECT_FAILS(parse(zipped(laughs)), Format, "repeat so often");
  }
  EXPECT_FAILS(parse(zipped("Nr" + number(UINT32_MAX, 4))), Format, "the memo skips");
  EXPECT_FAILS(parse(zipped('\x8d' + number(UINT64_MAX, 8))), Format, "cut off");
  EXPECT_FAILS(parse(zip_of({{"data.pkl", pickle(string(4 << 20, ']')), true}})), Format,
               "the limit is");
}

TEST_F(PyTorch, NamesThatCollideAreAnError) {
  const auto both = [](const string& first, const string& second) {
    return zipped(dict(str("a.b") + first + str("a") + dict(str("b") + second)));
  };
  EXPECT_FAILS(parse(both(view(0, {}, {}), view(1, {}, {}))), Format, R"(two tensors named "a.b")");
  EXPECT_FAILS(parse(both(integer(1), integer(2))), Format, "two different values");
}

}  // namespace
}  // namespace wick::fixtures
