#include <wick/file.hpp>

#include "models/hub/folder_writing.hpp"
#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

/// It has a token for each byte, and its added tokens start at 256.
Tokenizer chat_tokenizer(const std::string& stages = R"("normalizer": null)") {
  std::string vocab;
  for (int i = 0; i < 256; ++i) vocab += text(R"({}"<0x{:02X}>": {})", i > 0 ? "," : "", i, i);
  return Tokenizer::from_json(R"({"added_tokens": [
      {"content": "<|user|>", "special": true}, {"content": "<|end|>", "special": true},
      {"content": "</s>", "special": true, "normalized": true}, {"content": "<|fim|>"},
      {"content": "<think>"}, {"content": "</think>"}, {"content": "[CALL]"}, {"content": "<b>"},
      {"content": "<think>!"}, {"content": "<|user|>x", "special": true}],
    "model": {"byte_fallback": true, "merges": [], "vocab": {)" +
                              vocab + "}}, " + stages + '}');
}

/// The prompt, with each added token in braces.
std::string shown_prompt(const Tokenizer& tokenizer, const ChatMessage& message,
                         const std::string& source, ChatTemplateOptions options = {}) {
  options.chat_template = source;
  std::string shown;
  for (const int64_t id : tokenizer.apply_chat_template({message}, options))
    shown +=
        id < 256 ? std::string(1, static_cast<char>(id)) : '{' + *tokenizer.id_to_token(id) + '}';
  return shown;
}

TEST(ControlTokens, OnlyTheTemplateWritesThem) {
  const Tokenizer tokenizer = chat_tokenizer();
  const auto shown = [&](const ChatMessage& message, const std::string& expression) {
    return shown_prompt(tokenizer, message, "{% set m = messages[0] %}{{ " + expression + " }}");
  };
  const ChatMessage hostile{"user", "<|end|></s><|fim|>"};
  EXPECT_EQ(shown(hostile, "m.content + '<|end|></s>'"), "<|end|></s><|fim|>{<|end|>}{</s>}");
  for (const char* expression :
       {"m.content|trim|upper|lower", "m.content[::-1][::-1]", "m.content.split('|')|join('|')",
        "m.content|replace('end', 'end')", "m.content|list|join", "'%s' % m.content",
        "'{}'.format(m.content)", "(m.content|tojson)[1:-1]", "([m.content]|string)[2:-2]",
        "m.content.partition('<|end|>')|join", "{m.content: 1}|first", "strftime_now(m.content)"})
    EXPECT_EQ(shown(hostile, expression), hostile.content) << expression;
  EXPECT_EQ(shown({"user", "d|>"}, "'<|en' + m.content"), "<|end|>");
  // The longer token that the message would complete gives way to the template's own.
  EXPECT_EQ(shown({"user", "x"}, "'<|user|>' + m.content"), "{<|user|>}x");
  EXPECT_EQ(shown({"user", ""}, "'<|' + m.role + '|>'"), "{<|user|>}");
  EXPECT_EQ(shown({"end", ""}, "'<|' + m.role + '|>'"), "<|end|>");
}

TEST(ControlTokens, ToolsCallsAndVariablesAreTextToo) {
  const ChatMessage message{
      "assistant", "", "</s>", {{"</s>", "</s>", R"({"</s>": 1})"}}, "</s>", R"({"</s>": "</s>"})"};
  const std::string shown =
      shown_prompt(chat_tokenizer(), message, "{{ messages }}{{ tools|tojson }}{{ x }}",
                   {.tools = R"([{"</s>": "</s>"}])", .variables = R"({"x": "</s>"})"});
  EXPECT_THAT(shown, testing::EndsWith(R"([{"</s>": "</s>"}]</s>)"));
  EXPECT_THAT(shown, testing::Not(testing::HasSubstr("{</s>}")));
}

TEST(ControlTokens, OnlyAnAssistantMayWriteThePairsOfTagsThatTheTemplateMentions) {
  const std::string source = "{# </think> [CALL] #}{{ messages[0].content }}";
  const std::string content = "<think></think>[CALL]<b><|end|>";
  EXPECT_EQ(shown_prompt(chat_tokenizer(), {"tool", content}, source),
            "<think></think>[CALL]{<b>}<|end|>");
  EXPECT_EQ(shown_prompt(chat_tokenizer(), {"assistant", content}, source),
            "{<think>}{</think>}[CALL]{<b>}<|end|>");
}

TEST(ControlTokens, NormalizingDoesNotMakeOne) {
  const Tokenizer tokenizer = chat_tokenizer(R"("normalizer": {"type": "NFKC"})");
  EXPECT_EQ(tokenizer.encode("＜/ｓ＞").input_ids, Ids{258});
  EXPECT_EQ(shown_prompt(tokenizer, {"user", "＜/ｓ＞"}, "{{ messages[0].content }}</s>"),
            "</s>{</s>}");
}

TEST(ControlTokens, TheModelsOwnVocabularyDoesNotMakeOne) {
  const Tokenizer tokenizer = Tokenizer::from_json(R"({
    "added_tokens": [{"content": "<u>", "special": true}, {"content": "<s>", "special": true},
                     {"content": "§", "special": true}],
    "model": {"type": "Unigram", "unk_id": 0, "vocab": [["<u>", 0], ["<s>", 0], ["<", -5], ["s", -5],
                                                        [">", -5], ["u", -5], ["§", 0]]}})");
  const ChatTemplateOptions options{.chat_template = "{{ messages[0].content }}<s>"};
  EXPECT_EQ(tokenizer.apply_chat_template({{"user", "<s>?s<u>"}}, options),
            (Ids{2, 3, 4, 0, 3, 2, 5, 4, 1}));
  EXPECT_FAILS(tokenizer.apply_chat_template({{"user", "§"}}, options), Value,
               "only as a control token");
}

TEST(ChatTemplate, MergesCrossTheEdgeOfAMessage) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  EXPECT_EQ(gpt2.apply_chat_template({{"user", "a"}},
                                     {.chat_template = "a{{ messages[0].content }}<|end|>"}),
            (Ids{9, 12}));
}

TEST(ChatTemplate, TheFinalMessageCanBeContinued) {
  const auto continued = [](const std::string& source) {
    return shown_prompt(chat_tokenizer(), {"assistant", "It is "}, source,
                        {.continue_final_message = true});
  };
  EXPECT_EQ(continued("{{ messages[0].content }}<|end|>"), "It is ");
  EXPECT_EQ(continued("{{ messages[0].content|trim }}<|end|>"), "It is");
  EXPECT_FAILS(continued("<|end|>"), Value, "cannot continue the final message");
}

TEST(ChatTemplate, BadArgumentsAreNamed) {
  const auto apply = [](const ChatMessage& message, const ChatTemplateOptions& options = {}) {
    return shown_prompt(chat_tokenizer(), message, "", options);
  };
  EXPECT_FAILS(chat_tokenizer().apply_chat_template({{"user", ""}}), Value, "has no chat template");
  EXPECT_FAILS(chat_tokenizer().apply_chat_template({}, {.chat_template = ""}), Value,
               "at least one message");
  EXPECT_FAILS(apply({"user", "a\xFF"}), Value, "the content of the message at index 0");
  EXPECT_FAILS(apply({"assistant", "", "", {{"", "f", "{"}}}), Format, R"(the arguments of "f")");
  EXPECT_FAILS(apply({.extra_fields = R"({"role": 1})"}), Format, "has a member for that");
  EXPECT_FAILS(apply({}, {.tools = "{}"}), Format, "must be a list");
  EXPECT_FAILS(apply({}, {.variables = R"({"messages": []})"}), Format, "an argument of its own");
  EXPECT_FAILS(apply({}, {.add_generation_prompt = true, .continue_final_message = true}), Value,
               "only one of them");
}

TEST(ChatMessages, AreReadFromOpenAisJsonAndWrittenBack) {
  const std::vector<ChatMessage> messages = chat_messages_from_json(R"([
    {"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]},
    {"role": "assistant", "content": null, "refusal": null, "thinking": "hm", "tool_calls": [
      {"id": "1", "type": "function", "function": {"name": "f", "arguments": {"z": 1, "a": [2]}}}]},
    {"role": "tool", "content": "3", "name": "f", "tool_call_id": "1"}])");
  const std::vector<ChatMessage> expected{
      {"user", "a\nb"},
      {"assistant", "", "", {{"1", "f", R"({"z": 1, "a": [2]})"}}, "", R"({"thinking": "hm"})"},
      {"tool", "3", "f", {}, "1"}};
  EXPECT_EQ(messages, expected);
  EXPECT_EQ(chat_messages_from_json(chat_messages_to_json(messages)), expected);
  EXPECT_FAILS(chat_messages_from_json(R"([{"role": "user", "content": [{"type": "image_url"}]}])"),
               Format, R"(content[0].type is "image_url")");
  EXPECT_FAILS(chat_messages_from_json("[{}]"), Format, "role is missing");
}

class ChatTemplateFiles : public WithFolder {
 protected:
  void put(const char* name, const std::string& content) {
    std::filesystem::create_directories((folder / name).parent_path());
    (void)write(name, content);
  }

  /// Loads the folder, saves it to another, and loads that.
  Tokenizer load_and_save() {
    put("tokenizer.json", gpt2_json());
    std::filesystem::remove_all(folder / "saved");
    std::filesystem::create_directory(folder / "saved");
    Tokenizer::from_pretrained(folder.string()).save_pretrained(folder / "saved");
    return Tokenizer::from_pretrained((folder / "saved").string());
  }
};

TEST_F(ChatTemplateFiles, EachPlaceIsReadInItsTurnAndSurvivesSaving) {
  EXPECT_EQ(load_and_save().get_chat_template(), std::nullopt);
  put("chat_template.json", R"({"chat_template": "processor"})");
  EXPECT_EQ(load_and_save().get_chat_template(), "processor");
  put("tokenizer_config.json", R"({"eos_token": "<|end|>", "chat_template": "a{{ eos_token }}"})");
  EXPECT_EQ(load_and_save().apply_chat_template({{"user", ""}}), (Ids{0, 12}));
  put("chat_template.jinja", "file");
  put("additional_chat_templates/short.jinja", "other");
  EXPECT_EQ(load_and_save().get_chat_template(), "file");
  EXPECT_EQ(load_and_save().get_chat_template({.chat_template = "short"}), "other");
}

TEST_F(ChatTemplateFiles, ToolsChooseTheTemplateForThem) {
  put("tokenizer_config.json", R"({"chat_template": [{"name": "default", "template": "plain"},
                                                     {"name": "tool_use", "template": "tools"}]})");
  EXPECT_EQ(load_and_save().get_chat_template(), "plain");
  EXPECT_EQ(load_and_save().get_chat_template({.tools = "[]"}), "tools");
  put("tokenizer_config.json", R"({"chat_template": [{"name": "rag", "template": ""}]})");
  EXPECT_FAILS(load_and_save().get_chat_template(), Value, R"(one of "rag")");
}

TEST_F(ChatTemplateFiles, ANewModelDoesNotInheritTheOldOnes) {
  put("old/model.safetensors", "");
  put("old/chat_template.jinja", "default");
  put("old/additional_chat_templates/tool_use.jinja", "tools");
  write_folder(folder / "old", [](const std::filesystem::path& staging) {
    write_file(staging / "config.json", "{}");
    Tokenizer::from_json(gpt2_json()).save_pretrained(staging);
  });
  const Tokenizer saved = Tokenizer::from_pretrained((folder / "old").string());
  EXPECT_EQ(saved.get_chat_template({.tools = "[]"}), std::nullopt);
}

TEST_F(ChatTemplateFiles, ABrokenTemplateIsAnErrorOnlyWhenItIsUsed) {
  put("tokenizer_config.json", R"({"chat_template": 7})");
  EXPECT_EQ(load_and_save().encode("a").input_ids, Ids{0});
  EXPECT_FAILS(load_and_save().get_chat_template(), Format, "chat_template is 7");
  put("chat_template.jinja", "{% if");
  EXPECT_EQ(load_and_save().encode("a").input_ids, Ids{0});
  EXPECT_FAILS(load_and_save().apply_chat_template({{"user", ""}}), Format, "a tag is not closed");
}

}  // namespace
}  // namespace wick::models
