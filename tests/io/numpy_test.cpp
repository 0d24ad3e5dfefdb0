#include "fixtures.hpp"

namespace wick::fixtures {
namespace {

using NumPy = WithFolder;

std::string npy(const std::string& dict, const std::string& data, int version = 1) {
  return "\x93NUMPY" + number(version, 2) + number(dict.size(), version == 1 ? 2 : 4) + dict + data;
}

std::string npy_of(const std::string& descr, const std::string& shape, const std::string& data) {
  return npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n", data);
}

Tensor array(const std::string& bytes) { return parse(bytes).at("tensor"); }

TEST_F(NumPy, FortranOrderGivesTheLogicalValues) {
  const std::string dict = R"({"shape":(2L,3L),u'fortran_order':True,'descr':'|u1'})";
  for (const int version : {1, 2, 3}) {
    const Tensor x = array(npy(dict, {0, 3, 1, 4, 2, 5}, version));
    EXPECT_EQ(x.shape(), Shape({2, 3}));
    EXPECT_THAT(x, HasValues({0, 1, 2, 3, 4, 5}));
  }
}

TEST_F(NumPy, ReadsEitherByteOrderAndAnyBool) {
  EXPECT_THAT(array(npy_of("'>i2'", "(2,)", {1, 2, 3, 4})), HasValues({258, 772}));
  EXPECT_THAT(array(npy_of("'<i2'", "()", {1, 2})), HasValues({513}));
  const std::string one_and_two("\x3f\x80\0\0\x40\0\0\0", 8);
  EXPECT_THAT(view_as_real(array(npy_of("'>c8'", "()", one_and_two))), HasValues({1, 2}));
  EXPECT_EQ(bits_of(array(npy_of("'|b1'", "(3,)", {0, 1, 7}))), std::string({0, 1, 1}));
  EXPECT_EQ(array(npy_of("'<f4'", "(0, 3)", "")).shape(), Shape({0, 3}));
}

TEST_F(NumPy, ABadArrayNamesItsFault) {
  EXPECT_FAILS(array(npy_of("'|O'", "(1,)", "x")), Format, "is an object array");
  EXPECT_FAILS(array(npy_of("'|S2'", "(1,)", "xy")), DType, "is bytes, a dtype that Wick lacks");
  EXPECT_FAILS(array(npy_of("[('a]', [('b', '|u1')])]", "(1,)", "x")), DType, "is structured");
  EXPECT_FAILS(array(npy_of("'|u1'", "(1,)", "xy")), Format, "1 bytes after its uint8 [1]");
  EXPECT_FAILS(array(npy_of("'<f8'", "(1000000000000,)", "x")), Format, "cut off");
  EXPECT_FAILS(array(npy_of("'<f8'", "(0, 4294967296, 4294967296)", "")), Format, "too few");
  EXPECT_FAILS(array(npy_of("'|u1'", "(-1,)", "x")), Format, "in place of a size");
  EXPECT_FAILS(array(npy("{'shape': ()}", "x")), Format, "needs a descr");
  EXPECT_FAILS(array(npy("{}", "xyz", 4)), Format, "version 4");
  EXPECT_FAILS(array("\x93NUMPY" + number(2, 2) + number(1U << 31U, 4)), Format, "the limit is");
}

TEST_F(NumPy, WritesNpyAsNumPyDoes) {
  save({{"x", tensor({1, 2}, {DType::Int16})}}, folder / "a.NPY");
  const std::string dict = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(read(folder / "a.NPY"),
            npy(dict + std::string(117 - dict.size(), ' ') + '\n', {1, 0, 2, 0}));
}

TEST_F(NumPy, AnNpzKeepsNamesAndValuesAndCanBeMapped) {
  const StateDict state{{"z/é.npy", arange(6000.0).view({2, 3000}).t()},
                        {"flag", tensor(true)},
                        {"nothing", empty({0, 3})},
                        {"unsigned", tensor({1, 65535}).to(DType::UInt16)},
                        {"wide", randn({2}, {.dtype = DType::Complex128})}};
  save(state, folder / "a.npz");
  for (const bool mmap : {false, true}) {
    const int64_t before = memory_stats().allocated_bytes;
    const StateDict loaded = load(folder / "a.npz", {.mmap = mmap});
    EXPECT_EQ(memory_stats().allocated_bytes - before < 24'000, mmap);
    EXPECT_EQ(names_of(loaded), names_of(state));
    for (const auto& [name, x] : state) {
      EXPECT_EQ(loaded.at(name).dtype(), x.dtype());
      EXPECT_EQ(loaded.at(name).shape(), x.shape());
      EXPECT_EQ(bits_of(loaded.at(name)), bits_of(x));
    }
  }
  save({}, folder / "a.npz");
  EXPECT_TRUE(load(folder / "a.npz").empty());
}

TEST_F(NumPy, WhatAFormatCannotHoldLeavesTheOldFile) {
  const StateDict brain{{"a", ones({1})}, {"b", ones({1}, {DType::BFloat16})}};
  EXPECT_FAILS(save(brain, write("a.npz", "old")), DType, R"("b" is bfloat16, which NumPy)");
  EXPECT_FAILS(save({{"\xff", ones({1})}}, folder / "a.npz"), Value, "not UTF-8");
  EXPECT_FAILS(save({{std::string(70'000, 'a'), ones({1})}}, folder / "a.npz"), Value, "65531");
  EXPECT_EQ(read(folder / "a.npz"), "old");
  EXPECT_FAILS(save(brain, folder / "a.npy"), Value, "holds one tensor, not 2");
  for (const char* name : {"a.pt", "a.PTH", "a.bin"})
    EXPECT_FAILS(save(brain, folder / name), Value, "does not write PyTorch's format");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(NumPy, ReadsStoredAndDeflatedEntriesOfZip64) {
  const std::string data = npy_of("'|u1'", "(3,)", {7, 8, 9});
  const std::string whole = zip_of(
      {{"a.npy", data}, {"notes.txt", "hello"}, {"b.npy", data, true}, {"__MACOSX/._a.npy", "x"}});
  const StateDict state = parse(whole);
  EXPECT_THAT(names_of(state), ElementsAre("a", "b"));
  EXPECT_THAT(state.at("a"), HasValues({7, 8, 9}));
  EXPECT_THAT(state.at("b"), HasValues({7, 8, 9}));
  EXPECT_EQ(parse(whole + "\r\n").size(), 2);
  expect_damage_is_survived(whole);
  expect_damage_is_survived(data);
}

TEST_F(NumPy, AnEntryThatHoldsNoNumbersIsPassedOver) {
  const ZipEntry names{"names.npy", npy_of("'<U1'", "(1,)", {'a', 0, 0, 0})};
  const std::string file = zip_of({names,
                                   {"ids.npy", npy_of("'>u4'", "()", {1, 2, 3, 4})},
                                   {"extra.npy", npy_of("'|O'", "()", "a pickle")},
                                   {"notes.txt", "hello"}});
  EXPECT_EQ(parse(file).at("ids").dtype(), DType::UInt32);
  EXPECT_EQ(bits_of(parse(file).at("ids")), std::string({4, 3, 2, 1}));

  wick_state_dict state = 0;
  OK(wick_load_bytes(file.data(), std::ssize(file), {}, &state));
  wick_texts pairs{};
  OK(wick_state_dict_skipped(state, &pairs));
  EXPECT_THAT(taken(pairs),
              ElementsAre("extra", "a NumPy array, object []", "names", "a NumPy array, str [1]",
                          "notes.txt", "a file that is not a NumPy array"));
  OK(wick_free(state));
  EXPECT_FAILS(parse(zip_of({names})), Format, R"(no tensor to load: "names" is a NumPy array)");
}

TEST_F(NumPy, ABadZipNamesItsFault) {
  const std::string data = npy_of("'|u1'", "(3,)", "abc");
  const std::string good = zip_of({{"a.npy", data}});
  EXPECT_FAILS(parse(replaced(good, "abc", "abd")), Format, "its checksum is wrong");
  EXPECT_FAILS(parse(zip_of({{"a.npy", data}, {"a.npy", data}})), Format, "comes twice");
  EXPECT_FAILS(parse(zip_of({{"cat.jpg", "x"}})), Format, R"(its first entry is "cat.jpg")");
  const std::string header = "PK\1\2" + number(45, 2) + number(45, 2);
  EXPECT_FAILS(parse(replaced(good, header + '\0', header + '\1')), Format, "is encrypted");
  EXPECT_FAILS(parse(replaced(good, header + number(0, 3), header + number(0, 2) + '\14')), Format,
               "method 12");
}

TEST_F(NumPy, AZipCannotUnpackToMoreThanItsBytesAllow) {
  const std::string huge = npy_of("'|u1'", "(1000000000000,)", "");
  EXPECT_FAILS(parse(zip_of({{"a.npy", huge, true, huge.size() + 1'000'000'000'000}})), Format,
               "cannot unpack to");
  const std::string data = npy_of("'|u1'", "(3,)", "ab");
  EXPECT_FAILS(parse(zip_of({{"a.npy", data, true, data.size() + 1}})), Format, "fewer than");
  EXPECT_FAILS(parse(zip_of({{"a.npy", data + "cd", true, data.size() + 1}})), Format, "more than");

  // The first entry is stretched over the second, which starts at byte 32 and is 33 long.
  const std::string apart = zip_of({{"a", "x"}, {"b", "yz"}});
  EXPECT_FAILS(parse(replaced(apart, number(1, 8) + number(1, 8) + number(0, 8),
                              number(34, 8) + number(34, 8) + number(0, 8))),
               Format, R"("a" and "b" overlap)");
}

}  // namespace
}  // namespace wick::fixtures
