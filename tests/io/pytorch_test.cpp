#include "fixtures.hpp"
#include "io/lazy_tensor.hpp"

namespace wick::fixtures {
namespace {

using PyTorch = WithFolder;
using std::string;
using testing::Key;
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

string instance(const string& module, const string& name, const string& attributes) {
  return global(module, name) + ")\x81" + dict(attributes) + 'b';
}

/// The attributes of a `torch.nn.Module`.
string members(const string& parameters, const string& buffers = "", const string& children = "") {
  return str("_parameters") + dict(parameters) + str("_buffers") + dict(buffers) + str("_modules") +
         dict(children);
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
  const auto as = [&](const string& dtype, int64_t offset) {
    return one(zipped(view(offset, {}, {}, untyped, global("torch", dtype), "v3")));
  };
  EXPECT_EQ(as("uint16", 3).dtype(), DType::UInt16);
  EXPECT_EQ(bits_of(as("uint16", 3)), "\x80\x3f");
  EXPECT_THAT(as("float8_e4m3fn", 7), HasValues({1.875}));
  EXPECT_THAT(as("float8_e5m2", 7), HasValues({1.75}));
  EXPECT_FAILS(as("bits8", 0), Format, "is bits8");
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

TEST_F(PyTorch, ReadsTheTextOfProtocols0And1) {
  const string printed = "P('storage', <class 'torch.FloatStorage'>, '0', 'cpu', 10, None)\n";
  const string object =
      "(dp0\nVw\n" + view(2, {}, {}, printed) + "sV\xe9\\u000a\n(lp1\n" +
      "I01\naI-129\naL18446744073709551616L\naF-1.5e3\naS'\\x41\\n'\np2\nag2\nas" +
      "Vold\n(I1\nimy\nOld\ns";
  const string file = "L119547037146038801333356L\n.I1001\n.(d." + object + ".(V0\nl." +
                      number(10, 8) + ten_floats();
  const StateDict state = parse(file);
  EXPECT_THAT(state.at("w"), HasValues({2}));
  EXPECT_THAT(
      state.metadata,
      ElementsAre(Pair("é\n", R"([true, -129, 18446744073709551616, -1500.0, "A\n", "A\n"])")));
  EXPECT_THAT(state.skipped, ElementsAre(Pair("old", "a pickled my.Old")));
  expect_damage_is_survived(file);
}

TEST_F(PyTorch, CodeIsPassedOverAndNeverRuns) {
  const string evidence = (folder / "ran").string();
  const string run = call("os", "system", str("mkdir " + evidence));
  const string object = dict(str("run") + run + str("model") + dict(str("w") + view(1, {}, {})));
  for (const string& bytes : {zipped(object), streamed(object)}) {
    EXPECT_THAT(names_of(parse(bytes)), ElementsAre("model.w"));
    EXPECT_THAT(parse(bytes).skipped, ElementsAre(Pair("run", "a pickled os.system")));
    EXPECT_EQ(read_catalog(write("a", bytes)).skipped, parse(bytes).skipped);
    EXPECT_TRUE(parse(bytes, {.select = "model"}).skipped.empty());
    EXPECT_FAILS(parse(bytes, {.select = "run"}), Format, R"("run" is a pickled os.system)");
  }
  EXPECT_FAILS(parse(zipped(run)), Format, "has no tensor to load");
  EXPECT_FALSE(std::filesystem::exists(evidence));
  EXPECT_FAILS(parse(zipped(global("my", "Net"))), Format, "is a pickled my.Net");
  EXPECT_FAILS(parse(pickle(str("a pickle from elsewhere"))), Format, "torch.save did not write");
}

TEST_F(PyTorch, AModuleGivesItsStateDict) {
  const string layer =
      instance("nn", "Linear", members(str("w") + view(1, {}, {}) + str("b") + 'N'));
  const string net =
      global("my", "Net") + ")\x81q\1" +
      dict(members("", str("mean") + view(2, {}, {}) + str("cache") + view(3, {}, {}),
                   str("0") + layer + "q\2" + str("1") + "h\2" + str("owner") + "h\1") +
           str("_non_persistent_buffers_set") + call("builtins", "set", list(str("cache"))) +
           str("anchors") + list(view(4, {}, {})) + str("nc") + integer(80)) +
      'b';
  const StateDict state = parse(zipped(net));
  EXPECT_THAT(names_of(state), ElementsAre("mean", "0.w", "1.w"));
  EXPECT_THAT(state.at("1.w"), HasValues({1}));
  EXPECT_THAT(state.metadata, ElementsAre(Pair("nc", "80")));
  EXPECT_THAT(state.skipped, ElementsAre(Key("anchors.0"), Key("cache"), Key("owner")));
  expect_damage_is_survived(streamed(net));
}

TEST_F(PyTorch, WeightsThatCannotBeReadBlockOnlyWhatNeedsThem) {
  const string packed = str("_packed_params") + call("torch", "ScriptObject");
  for (const auto& [object, message] : std::vector<std::pair<string, string>>{
           {call("torch._utils", "_rebuild_sparse_tensor"), "sparse tensor"},
           {call("torch.nn.parameter", "UninitializedParameter"), "lazy layer"},
           {view(0, {2}, {1}, storage("QUInt4x2Storage", 40)), "quint4x2"},
           {instance("my", "Holder", str("x") + call("torch._utils", "_rebuild_qtensor")),
            "quantized tensor"},
           {instance("my", "Net", members("") + packed), "packed weights"},
           {instance("my", "Net", members("", "", str("0") + call("my", "Odd"))),
            "pickled my.Odd, which only its own code"}}) {
    const string file = zipped(dict(str("bad") + object + str("good") + view(1, {}, {})));
    EXPECT_THAT(names_of(parse(file)), ElementsAre("good"));
    EXPECT_THAT(parse(file).skipped,
                testing::Contains(Pair(testing::StartsWith("bad"), testing::HasSubstr(message))));
    EXPECT_FAILS(files::open_tensors(write("a", file).string()), Format, "was passed over");
  }
  const string layer = dict(str("weight") + call("torch._utils", "_rebuild_sparse_tensor") +
                            str("bias") + view(0, {1}, {1}));
  EXPECT_FAILS(nn::Linear(1, 1).load_state_dict(
                   parse(zipped(dict(str("model") + layer)), {.select = "model"})),
               Value, R"("model.weight" was passed over: it is an unreadable sparse tensor)");
}

TEST_F(PyTorch, AQuantizedTensorGivesTheValuesThatItStandsFor) {
  const auto file = [](const Shape& shape, const Shape& strides, const string& scheme) {
    const string codes = replaced(storage("QInt8Storage", 4), str("0"), str("1"));
    return zipped(call("torch._utils", "_rebuild_qtensor",
                       codes + integer(0) + sizes(shape) + sizes(strides) + tuple(scheme)),
                  {"model/data/1", "\xfe\x01\x04\x07"});
  };
  const string whole =
      global("torch", "per_tensor_affine") + 'G' + string("\x3f\xe0\0\0\0\0\0\0", 8) + integer(1);
  EXPECT_THAT(parse(file({2, 2}, {1, 2}, whole)).at("tensor"), HasValues({-1.5, 1.5, 0, 3}));
  const auto channels = [&](int64_t count, int64_t axis) {
    return file({2, 2}, {2, 1},
                global("torch", "per_channel_affine") + view(2, {count}, {1}) +
                    view(0, {count}, {1}) + integer(axis));
  };
  EXPECT_THAT(parse(channels(2, 0)).at("tensor"), HasValues({-4, 2, 9, 18}));
  EXPECT_THAT(parse(channels(2, 1)).at("tensor"), HasValues({-4, 0, 8, 18}));
  EXPECT_THAT(files::open_tensors(write("a", channels(2, 0)).string())[0].rows(1, 1),
              HasValues({9, 18}));
  EXPECT_FAILS(parse(channels(3, 0)), Format, "for each channel");
  EXPECT_FAILS(parse(channels(2, 2)), Format, "for each channel");
  EXPECT_FAILS(parse(file({1 << 30}, {0}, whole)), Format, "quantized tensor");
  expect_damage_is_survived(channels(2, 0));
}

TEST_F(PyTorch, AnUnknownObjectGivesOnlyItsTensors) {
  const string optimizer =
      instance("my", "Adam", str("state") + '}' + str("param_groups") + list(view(0, {}, {})));
  const string trainer = global("my", "Trainer") + ")\x81q\1" +
                         dict(str("self") + "h\1" + str("step") + integer(3) + str("opt") +
                              optimizer + str("best") + list('N' + view(5, {}, {}))) +
                         'b';
  const StateDict state = parse(zipped(dict(str("run") + trainer)));
  EXPECT_THAT(names_of(state), ElementsAre("run.best.1"));
  EXPECT_THAT(
      state.skipped,
      ElementsAre(Pair("run", "a pickled my.Trainer, of which only the tensors are loaded")));

  // Each object is searched once, however many paths lead to it.
  string laughs = list(view(0, {}, {}));
  for (int i = 0; i < 50; ++i) laughs += "q\1h\1\x86";
  EXPECT_EQ(parse(zipped(instance("my", "Graph", str("nodes") + laughs))).size(), 1);
}

TEST_F(PyTorch, TorchScriptGivesWhatItsClassesDeclare) {
  const string code =
      "class Net(Module):\n  __parameters__ = [\"fc|w\", ]\n  __buffers__ = [\"mean\", ]\n"
      "class Bare(Module):\n  __parameters__ = []\n  __buffers__ = []\n";
  const auto archive = [&](const string& module) {
    return zip_of({{"m/data.pkl", pickle(module)},
                   {"m/data/0", ten_floats()},
                   {"m/code/__torch__/my.py", code, true},
                   {"m/constants.pkl", pickle(tuple(view(7, {}, {})))},
                   {"m/constants/0", ten_floats()}});
  };
  const string net = instance("__torch__.my", "Net",
                              str("mean") + view(1, {}, {}) + str("fc|w") + view(2, {}, {}) +
                                  str("grid") + view(3, {}, {}));
  const StateDict state = parse(archive(instance("__torch__.my", "Bare", str("net") + net)));
  EXPECT_THAT(names_of(state), ElementsAre("net.fc.w", "net.mean"));
  EXPECT_THAT(state.at("net.fc.w"), HasValues({2}));
  EXPECT_THAT(state.skipped, ElementsAre(Key("constants.0"), Key("net.grid")));
  const StateDict frozen = parse(archive(instance("__torch__.my", "Bare", "")));
  EXPECT_THAT(frozen.at("constants.0"), HasValues({7}));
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
  EXPECT_FAILS(parse(zipped("]q\1h\1a")), Format, "something that contains it");
  EXPECT_FAILS(parse(zipped("}q\1" + str("k") + "h\1s")), Format, "something that contains it");
  string nets = instance("my", "Net", members(str("w") + view(0, {}, {})));
  for (int i = 0; i < 50; ++i)
    nets = instance("my", "Net",
                    members("", "", str("a").append(nets).append("q\1" + str("b") + "h\1")));
  EXPECT_FAILS(parse(zipped(nets)), Format, "repeat so often");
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

TEST_F(PyTorch, NamesThatCollideAreReported) {
  const auto both = [](const string& first, const string& second) {
    return zipped(dict(str("a.b") + first + str("a") + dict(str("b") + second)));
  };
  EXPECT_FAILS(parse(both(view(0, {}, {}), view(1, {}, {}))), Format, R"(two tensors named "a.b")");
  EXPECT_THAT(read_catalog(write("a", both(integer(1), integer(2)))).skipped,
              ElementsAre(Pair("a.b", "a second value of this name")));
}

}  // namespace
}  // namespace wick::fixtures
