#include <string_view>

#include "support/c_abi.hpp"

namespace wick {
namespace {

wick_value named_text(const char* name, const char* text) {
  return {name, WICK_VALUE_TEXT, std::ssize(std::string_view(text)), 0, 0, text};
}

std::vector<std::string> taken(wick_texts texts) {
  std::vector<std::string> strings(texts.items, texts.items + texts.count);
  wick_buffer_free(static_cast<const void*>(texts.items));
  return strings;
}

TEST_F(CAbi, ATableIsReadAndItsEncoderIsStored) {
  constexpr std::string_view kText = "x;y\n1.000;b\n3.000;A\n";
  const wick_value decimal = named_text("decimal", ",");
  wick_table table = 0;
  OK(wick_parse_table(kText.data(), kText.size(), {&decimal, 1}, &table));
  OK(wick_table_numbers(table, "X", &y));
  EXPECT_THAT(values_of(y), ElementsAre(1000, 3000));
  wick_texts names{};
  OK(wick_table_categories(table, "y", &names, &y));
  EXPECT_THAT(taken(names), ElementsAre("A", "b"));
  REFUSED(wick_table_numbers(table, "y", &y), FORMAT, "line 2");
  REFUSED(wick_table_numbers(table, nullptr, &y), VALUE, "null pointer");

  const wick_value target = named_text("target", "y");
  const wick_value task = named_text("task", "ranking");
  wick_table_encoder fitted = 0;
  REFUSED(wick_table_encoder_fit(table, {&task, 1}, &fitted), VALUE, "classification, regression");
  OK(wick_table_encoder_fit(table, {&target, 1}, &fitted));
  wick_state_dict state = 0;
  wick_table_encoder stored = 0;
  OK(wick_state_dict_new(&state));
  OK(wick_table_encoder_metadata(fitted, state));
  OK(wick_table_encoder_from_metadata(state, &stored));
  OK(wick_table_encoder_features(stored, table, &y));
  EXPECT_THAT(values_of(y), ElementsAre(-1, 1));
  REFUSED(wick_table_encoder_features(table, stored, &y), VALUE, "table");
  for (const wick_handle handle : {table, fitted, state, stored}) OK(wick_free(handle));
}

TEST_F(CAbi, AnOptionSettlesTwoSpellings) {
  constexpr std::string_view kText = "x\na\nA\n";
  wick_table table = 0;
  wick_texts texts{};
  OK(wick_parse_table(kText.data(), kText.size(), {}, &table));
  REFUSED(wick_table_categories(table, "x", &texts, &y), FORMAT, "the option spellings");
  OK(wick_free(table));

  const wick_value merge = named_text("spellings", "merge");
  OK(wick_parse_table(kText.data(), kText.size(), {&merge, 1}, &table));
  OK(wick_table_notes(table, "x", &texts));
  EXPECT_THAT(taken(texts), ElementsAre(testing::HasSubstr(R"("A" into "a")")));
  OK(wick_free(table));
  const wick_value other = named_text("spellings", "fold");
  REFUSED(wick_parse_table(kText.data(), kText.size(), {&other, 1}, &table), VALUE, "merge, keep");
}

}  // namespace
}  // namespace wick
