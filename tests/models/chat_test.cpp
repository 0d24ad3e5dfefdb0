#include <wick/models/chat.h>
#include <wick/json.hpp>
#include <wick/models/chat.hpp>

#include <atomic>

#include "models/tasks/chat_tokens.hpp"
#include "support/c_abi.hpp"
#include "text_models.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kTurnsTemplate =
    "{% for m in messages %}{{ '<assistant>' if m.role == 'assistant' else '<user>' }}"
    "{{ m.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}{{ '<calling>' if tools else '<assistant>' }}{% endif %}";

constexpr std::string_view kTwoTools = R"([
  {"type": "function", "function": {"name": "add", "parameters": {"type": "object",
    "properties": {"n": {"$ref": "#/$defs/seven"}}, "required": ["n"],
    "additionalProperties": false, "$defs": {"seven": {"const": 7}}}}},
  {"type": "function", "function": {"name": "now"}}])";

/// Each token has one likeliest successor. The model answers "Hello there", and with tools it calls
/// `add`. Its words have no merges, so the tokenizer spells them differently, letter by letter.
class Chatting : public WithTextModel {
 protected:
  void SetUp() override {
    WithTextModel::SetUp();
    constexpr std::size_t kSpecial = 7;
    tokens = {"<eos>", "<user>", "<assistant>", "<end>", "<calling>", "<noise>", "<tool_call>"};
    const std::vector<std::string> answer{"<assistant>", "Hel", "lo", " there", "<end>", "!", "!"};
    const std::vector<std::string> call{"<calling>",
                                        "Sure.",
                                        "<noise>",
                                        "<tool_call>",
                                        R"({"name": "add", )",
                                        R"("arguments": {"b": 2}})",
                                        "</tool_call>",
                                        "<end>"};
    for (char letter = '~'; letter >= ' '; --letter) (void)id_of({letter});
    std::vector<double> head(kSize * kSize);
    for (const std::vector<std::string>& chain : {answer, call}) {
      for (std::size_t i = 1; i < chain.size(); ++i)
        head[id_of(chain[i]) * kSize + id_of(chain[i - 1])] = 1;
    }
    std::string added;
    std::string vocabulary;
    for (std::size_t id = 0; id < tokens.size(); ++id) {
      const std::string comma = id == 0 ? "" : ", ";
      vocabulary += comma + json_string(tokens[id]) + ": " + std::to_string(id);
      if (id >= kSpecial) continue;
      added += comma + R"({"special": true, "normalized": false, "single_word": false,
          "lstrip": false, "rstrip": false, "id": )" +
               std::to_string(id) + R"(, "content": )" + json_string(tokens[id]) + '}';
    }
    put("tokenizer.json", R"({"decoder": {"type": "Fuse"}, "added_tokens": [)" + added +
                              R"(], "model": {"type": "BPE", "merges": [], "vocab": {)" +
                              vocabulary + "}}}");
    put_template(kTurnsTemplate);
    put_model(tensor(head).view({kSize, kSize}).to(DType::Float32));
  }

  void put_model(const Tensor& head) const {
    LlamaConfig config = kTinyLlama;
    config.vocab_size = config.hidden_size = kSize;
    config.num_hidden_layers = 1;
    StateDict state;
    for (const auto& [name, weight] : Llama(config).state_dict())
      state.set(name, weight.dim() == 1 ? weight : zeros_like(weight));
    state.set("model.embed_tokens.weight", eye(kSize, kSize));
    state.set("lm_head.weight", head);
    put_weights(state);
    put_config(kTinyLlamaKeys, R"("vocab_size": 112, "hidden_size": 112, "eos_token_id": 0,
                                  "num_hidden_layers": 1, "max_position_embeddings": 128)");
  }

  void put_template(std::string_view source) const {
    put("tokenizer_config.json", R"({"chat_template": )" + json_string(source) + '}');
  }

  int64_t id_of(const std::string& token) {
    if (std::ranges::count(tokens, token) == 0) tokens.push_back(token);
    return std::ranges::find(tokens, token) - tokens.begin();
  }

  std::vector<int64_t> ids_of(const std::vector<std::string>& spelled) {
    std::vector<int64_t> ids;
    for (const std::string& token : spelled) ids.push_back(id_of(token));
    return ids;
  }

  [[nodiscard]] TextGenerator model() const { return loaded<TextGenerator>(); }

  static constexpr int64_t kSize = 112;
  std::vector<std::string> tokens;
  const std::vector<ChatMessage> greeting{{"user", "Hi"}};
  ChatOptions with_tools{.tools = std::string(kTwoTools)};
};

TEST_F(Chatting, TheTurnsEndTokenStopsAReplyThoughTheConfigLacksIt) {
  ChatStream stream = chat_stream(model(), greeting, {.generation = {.logprobs = 2}});
  EXPECT_EQ(stream.tokens().prompt_ids(), ids_of({"<user>", "H", "i", "<end>", "<assistant>"}));
  EXPECT_EQ(stream.next(), "Hel");
  const ChatReply reply = stream.reply();
  EXPECT_EQ(reply.message, (ChatMessage{"assistant", "Hello there"}));
  EXPECT_EQ(reply.finish_reason, FinishReason::EndOfText);
  EXPECT_EQ(reply.counts.prompt, 5);
  EXPECT_EQ(reply.counts.generated, 3);
  ASSERT_EQ(reply.logprobs.size(), 3);
  EXPECT_EQ(reply.logprobs[1].token.bytes, "lo");
}

TEST_F(Chatting, ACutReplySaysSo) {
  ChatReply reply = chat(model(), greeting, {.generation = {.max_tokens = 2}});
  EXPECT_EQ(reply.message.content, "Hello");
  EXPECT_EQ(reply.finish_reason, FinishReason::MaxTokens);
  reply = chat(model(), greeting, {.generation = {.eos_token_ids = std::vector<int64_t>()}});
  EXPECT_THAT(reply.message.content, testing::StartsWith("Hello there!!!"));
  EXPECT_EQ(reply.finish_reason, FinishReason::ContextFull);
}

TEST_F(Chatting, RefusesWhatItCannotAnswer) {
  EXPECT_FAILS(chat(model(), {}), Value, "at least one message");
  EXPECT_FAILS(chat(model(), {{"user", std::string(200, 'a')}}), Value, "context holds only 128");
  put_template("{{ messages[0].content }}<assistant>");
  EXPECT_FAILS(chat(model(), greeting, with_tools), Value, "no place for tools");
  put("tokenizer_config.json", "{}");
  EXPECT_FAILS(chat(model(), greeting), Value, "no chat template");
}

TEST_F(Chatting, ACallIsParsedAndNeverStreamedAsText) {
  ChatStream stream = chat_stream(model(), greeting, with_tools);
  EXPECT_EQ(stream.next(), "Sure.");
  EXPECT_EQ(stream.next(), std::nullopt);
  const ChatMessage message = stream.message();
  EXPECT_EQ(message.content, "Sure.");
  ASSERT_EQ(message.tool_calls.size(), 1);
  EXPECT_EQ(message.tool_calls[0].name, "add");
  EXPECT_EQ(message.tool_calls[0].arguments, R"({"b": 2})");
  EXPECT_THAT(message.tool_calls[0].id, testing::MatchesRegex("[a-z]{9}"));

  with_tools.generation.max_tokens = 4;
  EXPECT_EQ(chat(model(), greeting, with_tools).message,
            (ChatMessage{"assistant", R"(Sure.<tool_call>{"name": "add", )"}));
  with_tools.tool_choice = ToolChoice::None;
  EXPECT_EQ(chat(model(), greeting, with_tools).message.content, "Hello there");
}

TEST_F(Chatting, StopStringsNeitherSplitNorMatchAHiddenToken) {
  for (const char* stop : {">\n", "ise>", ".<n"}) {
    with_tools.generation.stop = std::vector<std::string>{stop};
    const ChatMessage message = chat(model(), greeting, with_tools).message;
    EXPECT_EQ(message.content, "Sure.") << stop;
    EXPECT_EQ(message.tool_calls.size(), 1) << stop;
  }
}

TEST_F(Chatting, ARequiredCallMatchesItsToolsSchema) {
  const auto called = [&] {
    const ChatMessage message = chat(model(), greeting, with_tools).message;
    EXPECT_EQ(message.content, "");
    return message.tool_calls.at(0).name + message.tool_calls.at(0).arguments;
  };
  with_tools.tool_choice = ToolChoice::Required;
  EXPECT_THAT(called(), testing::AnyOf(R"(add{"n": 7})", "now{}"));
  with_tools.required_tool = "add";
  EXPECT_EQ(called(), R"(add{"n": 7})");
  with_tools.required_tool = "now";
  EXPECT_EQ(called(), "now{}");
}

TEST_F(Chatting, WithASchemaAndToolsTheReplyMayBeEither) {
  // Ties go to the lowest id, and "{" comes before "[" and after "~" in the vocabulary.
  with_tools.generation.json_schema = R"({"const": [1]})";
  EXPECT_EQ(chat(model(), greeting, with_tools).message.tool_calls.size(), 1);
  with_tools.generation.json_schema = R"({"const": {}})";
  EXPECT_EQ(chat(model(), greeting, with_tools).message, (ChatMessage{"assistant", "{}"}));
}

TEST_F(Chatting, ASecondTurnComputesOnlyItsNewTokens) {
  Conversation conversation(model(), {{"system", std::string(40, 's')}});
  const TokenCounts first = conversation.send("Hi").counts;
  ChatStream stream = conversation.stream("Ho");
  const std::vector<int64_t> prompt = stream.tokens().prompt_ids();
  EXPECT_EQ(std::vector(prompt.begin() + first.prompt, prompt.end()),
            ids_of({"Hel", "lo", " there", "<end>", "<user>", "H", "o", "<end>", "<assistant>"}));
  const TokenCounts second = stream.reply().counts;
  EXPECT_EQ(second.cached, first.prompt + first.generated);
  EXPECT_EQ(conversation.send("Ha").counts.cached, second.prompt + second.generated);
  EXPECT_EQ(conversation.messages().size(), 7);
  EXPECT_EQ(conversation.messages().back(), (ChatMessage{"assistant", "Hello there"}));
}

TEST_F(Chatting, TheModelsSpellingNeverAddsOrRemovesAControlToken) {
  const Tokenizer tokenizer = model().tokenizer();
  const auto plain = ids_of({"<user>", "<", "e", "n", "d", ">"});
  const auto control = ids_of({"<user>", "<end>"});
  EXPECT_EQ(respelled_like(tokenizer, control, plain), plain);
  EXPECT_EQ(respelled_like(tokenizer, plain, control), control);
  EXPECT_EQ(respelled_like(tokenizer, ids_of({"<user>", "lo"}), ids_of({"<user>", "l", "o", "!"})),
            ids_of({"<user>", "lo", "!"}));
  const auto trimmed = ids_of({"<user>", "l", "<end>"});
  EXPECT_EQ(respelled_like(tokenizer, ids_of({"<user>", "lo"}), trimmed), trimmed);
}

TEST(ChatTokens, AControlTokenThatIsNotSpecialIsNotRestoredEither) {
  const Tokenizer tokenizer = Tokenizer::from_json(R"({"decoder": {"type": "Fuse"},
      "added_tokens": [{"id": 4, "content": "<|a|>", "special": false, "normalized": false,
                        "single_word": false, "lstrip": false, "rstrip": false}],
      "model": {"type": "BPE", "merges": [], "vocab": {"a": 0, "<": 1, "|": 2, ">": 3}}})");
  const std::vector<int64_t> plain{0, 1, 2, 0, 2, 3};
  const std::vector<int64_t> control{0, 4};
  EXPECT_EQ(respelled_like(tokenizer, control, plain), plain);
  EXPECT_EQ(respelled_like(tokenizer, plain, control), control);
}

TEST_F(Chatting, ATurnThatDoesNotEndLeavesTheHistoryAlone) {
  Conversation conversation(model());
  EXPECT_FAILS(conversation.send(std::string(200, 'a')), Value, "context");
  EXPECT_EQ(conversation.stream("dropped").next(), "Hel");
  ChatStream overtaken = conversation.stream("overtaken");
  ChatStream resumed = conversation.stream("Hi");
  {
    const std::atomic<bool> stop = true;
    const CancelWhen cancel(stop);
    EXPECT_FAILS(resumed.next(), Cancelled, "");
  }
  EXPECT_THAT(conversation.messages(), testing::IsEmpty());
  EXPECT_EQ(resumed.reply().message.content, "Hello there");
  EXPECT_FAILS(overtaken.reply(), Value, "the conversation changed");
  EXPECT_THAT(conversation.messages(),
              testing::ElementsAre(greeting[0], ChatMessage{"assistant", "Hello there"}));
}

TEST_F(Chatting, TheCFunctionTakesAndGivesJson) {
  wick_text_generator generator = 0;
  OK(wick_text_generator_from_pretrained(folder.string().c_str(), {}, &generator));
  const std::string json = R"([{"role": "user", "content": "Hi"}])";
  const wick_string messages{json.data(), std::ssize(json)};
  wick_value limit{};
  limit.name = "max_tokens";
  limit.kind = WICK_VALUE_INT;
  limit.integer = 2;
  wick_string message{};
  int64_t reason = 0;
  OK(wick_chat(generator, messages, {&limit, 1}, &message, &reason));
  EXPECT_THAT(chat_messages_from_json('[' + std::string(message.items, message.count) + ']'),
              testing::ElementsAre(ChatMessage{"assistant", "Hello"}));
  EXPECT_EQ(reason, WICK_FINISH_MAX_TOKENS);
  wick_buffer_free(message.items);

  limit.name = "max_token";
  REFUSED(wick_chat(generator, messages, {&limit, 1}, &message, &reason), VALUE,
          "no parameter max_token: it has max_tokens, ");
  wick_text_stream stream = 0;
  OK(wick_text_generator_stream(generator, {"a", 1}, {}, &stream));
  REFUSED(wick_chat_stream_message(stream, &message), VALUE, "not from a chat");
  wick_free(stream);
  wick_free(generator);
}

}  // namespace
}  // namespace wick::models
