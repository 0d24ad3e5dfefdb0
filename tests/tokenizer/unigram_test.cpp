#include <array>
#include <bitset>

#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

TEST(Unigram, FindsTheLikeliestPathAndNotTheGreedyOne) {
  const Tokenizer tokenizer = Tokenizer::from_json(unigram_json());
  // "▁a" and "bc" score -4, but the longest match, "▁ab", and "c" score -7.
  EXPECT_EQ(ids_of(tokenizer, "abc ab"), (Ids{2, 6, 3}));
  EXPECT_EQ(tokenizer.decode({2, 6, 3}), "abc ab");
}

TEST(Unigram, FusesUnknownCharactersOrSpellsTheirBytes) {
  EXPECT_EQ(ids_of(Tokenizer::from_json(unigram_json()), "axéc"), (Ids{2, 0, 5}));
  const Tokenizer bytes = Tokenizer::from_json(unigram_json(R"("byte_fallback": true)"));
  EXPECT_EQ(ids_of(bytes, "aéc"), (Ids{2, 7, 8, 5}));
  EXPECT_EQ(ids_of(bytes, "axéc"), (Ids{2, 0, 5}));
  EXPECT_FAILS(Tokenizer::from_json(unigram_json(R"("unk_id": null)")).encode("x"), Format,
               "no unk_id");
}

TEST(Unigram, ARepeatedTokenHasItsLastId) {
  const Tokenizer tokenizer =
      Tokenizer::from_json(unigram_json(R"("vocab": [["?", 0], ["▁a", -1], ["▁a", -2]])"));
  EXPECT_EQ(ids_of(tokenizer, "a"), Ids{2});
  EXPECT_EQ(tokenizer.decode({1, 2}), "a a");
  EXPECT_EQ(tokenizer.vocab_size(), 3);
}

TEST(Unigram, ABrokenModelIsNamed) {
  const auto read = [](const std::string& model) {
    return Tokenizer::from_json(unigram_json(model));
  };
  EXPECT_FAILS(read(R"("unk_id": 9)"), Format, "unk_id is 9, but it must be from 0 to 8");
  EXPECT_FAILS(read(R"("vocab": [])"), Format, "must have a token");
  EXPECT_FAILS(read(R"("vocab": [["a"]])"), Format, "vocab[0]");
  EXPECT_FAILS(read(R"("vocab": [[")" + std::string(4097, 'a') + R"(", 0]])"), Format,
               "4096 bytes");
}

/// A charsmap in which "a" becomes the replacement at 0, and "b" with an acute accent the one at 3.
struct SmallCharsmap {
  SmallCharsmap() {
    add_node(0, 0, 256);
    add_node(256 ^ 'a', 0x100 | 'a', 1);
    add_node(256 ^ 'b', 'b', 2);
    add_node(2 ^ 0xCC, 0xCC, 3);
    add_node(3 ^ 0x81, 0x100 | 0x81, 4);
    units[1] = 1U << 31;
    units[4] = 1U << 31 | 3;
  }

  void add_node(std::uint32_t at, std::uint32_t label, std::uint32_t children) {
    units.at(at) = (at ^ children) << 10 | label;
  }

  [[nodiscard]] Tokenizer tokenizer() const {
    std::string bits;
    const auto add_number = [&](std::uint32_t number) {
      for (int shift = 0; shift < 32; shift += 8)
        bits += std::bitset<8>(number >> shift).to_string();
    };
    add_number(size);
    for (const std::uint32_t unit : units) add_number(unit);
    for (const unsigned char byte : replacements) bits += std::bitset<8>(byte).to_string();
    std::string digits;
    for (std::size_t at = 0; at < bits.size(); at += 6) {
      digits += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
          [std::bitset<6>((bits.substr(at, 6) + "00000").substr(0, 6)).to_ulong()];
    }
    return of_bytes(R"("normalizer": {"type": "Precompiled", "precompiled_charsmap": ")" + digits +
                    R"("})");
  }

  std::uint32_t size = 4 * 360;
  std::array<std::uint32_t, 360> units{};
  std::string replacements{"xy\0é\0", 6};
};

TEST(Precompiled, ReplacesCharactersAndShortClusters) {
  // The last character leads past the end of the trie.
  EXPECT_EQ(words_of(SmallCharsmap().tokenizer(), "ab b\u0301 c中"), Words{"xyb é c中"});
}

TEST(Precompiled, ABrokenCharsmapIsNamed) {
  const auto read = [](const auto& change) {
    SmallCharsmap map;
    change(map);
    return map.tokenizer();
  };
  EXPECT_FAILS(read([](auto& map) { map.size = 4000; }), Format, "cut off");
  EXPECT_FAILS(read([](auto& map) { map.units[4] += 1; }), Format, "no replacement");
  EXPECT_FAILS(read([](auto& map) { map.units[4] += 9; }), Format, "no replacement");
  EXPECT_FAILS(read([](auto& map) { map.add_node(9, 0x100, 999); }), Format, "unit 9 of its trie");
  EXPECT_FAILS(read([](auto& map) { map.replacements += '\xFF'; }), Format, "not valid UTF-8");
  EXPECT_FAILS(read([](auto& map) { map.replacements.append(1025, 'a'); }), Format, "1024 bytes");
  EXPECT_FAILS(of_bytes(R"("normalizer": {"type": "Precompiled", "precompiled_charsmap": "a b"})"),
               Format, "not base64");
}

TEST(Metaspace, MarksTheFirstWordOnlyIfTheNormalizerKeptTheStart) {
  const Tokenizer tokenizer =
      of_bytes(R"("normalizer": {"type": "Strip", "strip_left": true, "strip_right": true},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "_", "prepend_scheme": "first"})");
  EXPECT_EQ(words_of(tokenizer, "a b"), (Words{"_a", "_b"}));
  EXPECT_EQ(words_of(tokenizer, " a b"), (Words{"a", "_b"}));
}

}  // namespace
}  // namespace wick::models
