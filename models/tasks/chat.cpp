#include <wick/models/chat.hpp>

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "models/tasks/chat_tokens.hpp"
#include "models/tasks/chat_tool_calls.hpp"
#include "models/tasks/chat_tools.hpp"
#include "models/tasks/text_stream_state.hpp"

namespace wick::models {

using std::int64_t;

namespace {

/// This is longer than nearly any reply, and still ends one that repeats itself for ever.
constexpr int64_t kDefaultReplyTokens = 4096;

/// A request's checked tools, with the options for its template and for generation.
struct ChatPlan {
  ChatPlan(const TextGenerator& generator, const ChatOptions& options)
      : tools(options),
        prompt{.tools = tools.names().empty() ? "" : options.tools,
               .add_generation_prompt = true,
               .variables = options.variables,
               .chat_template = options.chat_template},
        generation(options.generation) {
    const std::optional<std::string> source = generator.tokenizer().get_chat_template(prompt);
    if (!source) {
      fail(ErrorKind::Value,
           "this model has no chat template: use an instruction-tuned one, or give a template");
    }
    if (!generation.max_tokens) generation.max_tokens = kDefaultReplyTokens;
    if (!generation.eos_token_ids) {
      std::vector<int64_t> ends = generator.model().eos_token_ids();
      const std::optional<int64_t> end = end_of_turn_token(generator.tokenizer(), prompt);
      if (end && std::ranges::count(ends, *end) == 0) ends.push_back(*end);
      generation.eos_token_ids = std::move(ends);
    }
    if (!tools.names().empty()) plan_calls(*source);
  }

  void plan_calls(std::string_view source) {
    // A required call needs no help from the template, because the schema spells it out.
    if (!tools.is_required() && source.find("tools") == std::string_view::npos) {
      fail(ErrorKind::Value,
           "this model's chat template has no place for tools, so the model would never see them: "
           "leave them out, or require a call");
    }
    // A marker such as [TOOL_CALLS] may be a special token.
    hides_special_tokens = generation.skip_special_tokens.value_or(true);
    generation.skip_special_tokens = false;
    // Llama 3's template asks the model for this key.
    const bool is_llama = source.find(R"("parameters": dictionary)") != std::string_view::npos;
    const char* key = is_llama ? "parameters" : "arguments";
    if (tools.is_required()) {
      generation.json_schema = tools.call_schema(key, nullptr);
    } else if (generation.json_schema) {
      const Json answer = Json::parse(*generation.json_schema, "json_schema");
      generation.json_schema = tools.call_schema(key, &answer);
    }
  }

  ChatTools tools;
  ChatTemplateOptions prompt;
  GenerateOptions generation;
  /// Whether the reply leaves out the special tokens that do not mark a call.
  bool hides_special_tokens = false;
};

std::vector<int64_t> prompt_and_reply_ids(const TextStream& tokens) {
  std::vector<int64_t> ids = tokens.prompt_ids();
  const std::vector<int64_t> generated = tokens.ids();
  ids.insert(ids.end(), generated.begin(), generated.end());
  return ids;
}

/// Each id is nine letters, which Mistral's templates insist on. It is a hash of the whole chat, so
/// that it differs from the earlier calls' ids, and a seeded chat repeats exactly.
void assign_call_ids(std::vector<ToolCall>& calls, const TextStream& tokens) {
  constexpr std::uint64_t kFnvPrime = 0x100000001b3;
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const int64_t id : prompt_and_reply_ids(tokens))
    hash = (hash ^ static_cast<std::uint64_t>(id)) * kFnvPrime;
  for (ToolCall& call : calls) {
    hash = (hash ^ 1U) * kFnvPrime;
    call.id.clear();
    for (std::uint64_t rest = hash; call.id.size() < 9; rest /= 26)
      call.id += static_cast<char>('a' + rest % 26);
  }
}

}  // namespace

struct ChatStream::State {
  /// `earlier` are the ids of the previous turn, with its reply.
  State(const TextGenerator& generator, const std::vector<ChatMessage>& messages,
        const ChatPlan& plan, std::span<const int64_t> earlier)
      : tokenizer(generator.tokenizer()),
        tokens(generator.stream_ids(prompt_ids(messages, plan, earlier), plan.generation)),
        reader(plan.tools.names()) {
    if (!plan.hides_special_tokens) return;
    hide_tokens(tokens, [words = tokenizer](int64_t id) {
      return is_special_token(words, id) &&
             !ToolCallReader::is_marker(words.decode({id}, {.skip_special_tokens = false}));
    });
  }

  std::vector<int64_t> prompt_ids(const std::vector<ChatMessage>& messages, const ChatPlan& plan,
                                  std::span<const int64_t> earlier) const {
    if (messages.empty()) fail(ErrorKind::Value, "a chat needs at least one message");
    const std::vector<int64_t> ids = tokenizer.apply_chat_template(messages, plan.prompt);
    return earlier.empty() ? ids : respelled_like(tokenizer, earlier, ids);
  }

  /// SentencePiece starts a text with a space, which decoding the reply alone leaves out. If
  /// decoding is cancelled, this changes nothing, so it can be called again.
  void drop_first_space(std::string& piece) {
    if (!has_started && piece.starts_with(' ') && !tokenizer.decode(tokens.ids()).starts_with(' '))
      piece.erase(0, 1);
    has_started = true;
  }

  /// Returns the next text of the content, which may be empty.
  std::string read() {
    if (!unread) unread = tokens.next();
    if (unread) {
      drop_first_space(*unread);
      return reader.step(*std::exchange(unread, std::nullopt));
    }
    std::string rest = reader.finish(message.tool_calls);
    assign_call_ids(message.tool_calls, tokens);
    has_ended = true;
    return rest;
  }

  Tokenizer tokenizer;
  TextStream tokens;
  ToolCallReader reader;
  ChatMessage message{.role = "assistant"};
  /// It adds the turn to a conversation.
  std::function<void(const State&)> on_end;

  /// A piece that has been taken from `tokens`, and not yet given to `reader`.
  std::optional<std::string> unread;
  bool has_started = false;
  bool has_ended = false;
};

ChatStream::ChatStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
ChatStream::ChatStream(ChatStream&&) noexcept = default;
ChatStream& ChatStream::operator=(ChatStream&&) noexcept = default;
ChatStream::~ChatStream() = default;

std::optional<std::string> ChatStream::next() {
  while (!state_->has_ended) {
    std::string piece = state_->read();
    state_->message.content += piece;
    if (!piece.empty()) return piece;
  }
  if (state_->on_end) {
    state_->on_end(*state_);
    state_->on_end = nullptr;
  }
  return {};
}

ChatReply ChatStream::reply() {
  while (next()) {
  }
  ChatReply whole{.finish_reason = tokens().finish_reason(), .counts = tokens().counts()};
  whole.message = message();
  whole.logprobs = tokens().logprobs();
  return whole;
}

ChatMessage ChatStream::message() const { return state_->message; }
const TextStream& ChatStream::tokens() const { return state_->tokens; }

ChatStream chat_stream(const TextGenerator& generator, const std::vector<ChatMessage>& messages,
                       const ChatOptions& options) {
  return ChatStream(std::make_unique<ChatStream::State>(
      generator, messages, ChatPlan(generator, options), std::span<const int64_t>()));
}

ChatReply chat(const TextGenerator& generator, const std::vector<ChatMessage>& messages,
               const ChatOptions& options) {
  return chat_stream(generator, messages, options).reply();
}

struct Conversation::History {
  /// It is replaced and never changed, so a turn can tell whether it still follows on from it.
  struct Snapshot {
    std::vector<ChatMessage> messages;
    /// The last turn's prompt and reply, as the KV cache has them.
    std::vector<int64_t> ids;
  };

  std::shared_ptr<const Snapshot> get() {
    const std::scoped_lock lock(mutex);
    return latest;
  }

  /// Unless `expected` is null, it must still be the latest.
  void set(std::vector<ChatMessage> messages, std::vector<int64_t> ids, const Snapshot* expected) {
    auto next = std::make_shared<Snapshot>();
    next->messages = std::move(messages);
    next->ids = std::move(ids);
    const std::scoped_lock lock(mutex);
    if (expected != nullptr && expected != latest.get()) {
      fail(ErrorKind::Value,
           "the conversation changed while this reply was generated, so the turn was not added");
    }
    latest = std::move(next);
  }

  std::mutex mutex;
  std::shared_ptr<const Snapshot> latest;
};

// NOLINTNEXTLINE(modernize-pass-by-value): a generator is a handle.
Conversation::Conversation(const TextGenerator& generator, std::vector<ChatMessage> messages)
    : generator_(generator), history_(std::make_shared<History>()) {
  set_messages(std::move(messages));
}

ChatStream Conversation::stream_messages(const std::vector<ChatMessage>& messages,
                                         const ChatOptions& options) {
  const std::shared_ptr<const History::Snapshot> before = history_->get();
  std::vector<ChatMessage> all = before->messages;
  all.insert(all.end(), messages.begin(), messages.end());
  auto state = std::make_unique<ChatStream::State>(generator_, all, ChatPlan(generator_, options),
                                                   before->ids);
  state->on_end = [history = history_, before, all = std::move(all)](const ChatStream::State& end) {
    std::vector<ChatMessage> after = all;
    after.push_back(end.message);
    history->set(std::move(after), prompt_and_reply_ids(end.tokens), before.get());
  };
  return ChatStream(std::move(state));
}

ChatStream Conversation::stream(std::string_view text, const ChatOptions& options) {
  ChatMessage message{.role = "user"};
  message.content = text;
  return stream_messages({message}, options);
}

ChatReply Conversation::send(std::string_view text, const ChatOptions& options) {
  return stream(text, options).reply();
}

ChatReply Conversation::send_messages(const std::vector<ChatMessage>& messages,
                                      const ChatOptions& options) {
  return stream_messages(messages, options).reply();
}

std::vector<ChatMessage> Conversation::messages() const { return history_->get()->messages; }

void Conversation::set_messages(std::vector<ChatMessage> messages) {
  history_->set(std::move(messages), {}, nullptr);
}

}  // namespace wick::models
