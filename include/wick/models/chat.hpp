// Chat with an instruction-tuned model: messages and tools in, and the assistant's reply out.
#pragma once

#include <wick/models/chat_template.hpp>
#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

enum class ToolChoice : std::uint8_t {
  /// The model either writes text or calls tools.
  Auto,
  /// The model is not shown the tools.
  None,
  /// The reply is one call, whose arguments match the tool's schema.
  Required
};

struct ChatOptions {
  /// Here `max_tokens` defaults to 4,096, and `eos_token_ids` to the model's together with the
  /// token that ends a turn in its template.
  GenerateOptions generation = {};
  /// A JSON list of the functions that the model may call, in the shape of OpenAI's `tools`.
  std::string tools = {};
  ToolChoice tool_choice = ToolChoice::Auto;
  /// The name of the one tool that must be called. It implies `ToolChoice::Required`.
  std::string required_tool = {};
  /// These two are as in `ChatTemplateOptions`.
  std::string variables = {};
  std::optional<std::string> chat_template = {};
};

struct ChatReply {
  /// The assistant's turn, with its text and its tool calls.
  ChatMessage message = {};
  /// `MaxTokens` and `ContextFull` mean that the reply was cut short.
  FinishReason finish_reason = FinishReason::None;
  TokenCounts counts = {};
  /// It is empty without the option `logprobs`.
  std::vector<GeneratedToken> logprobs = {};
};

/// Streams the text of a reply. It keeps its model alive, and serves one thread at a time.
/// Destroying it cancels the request.
class WICK_API ChatStream {
 public:
  ChatStream(ChatStream&&) noexcept;
  ChatStream& operator=(ChatStream&&) noexcept;
  ~ChatStream();

  /// Returns the next piece of the message's content, or nothing at the end. Text that may be a
  /// tool call is held back. After an error, such as from `CancelWhen`, it can be called again.
  [[nodiscard]] std::optional<std::string> next();
  /// Reads to the end, and returns the whole reply, including the pieces that were read before.
  [[nodiscard]] ChatReply reply();

  /// The content so far. It has its tool calls once the stream has ended.
  [[nodiscard]] ChatMessage message() const;
  /// The tokens behind the reply: its ids, counts, log-probabilities and finish reason.
  [[nodiscard]] const TextStream& tokens() const;

 private:
  friend class Conversation;
  friend WICK_API ChatStream chat_stream(const TextGenerator& generator,
                                         const std::vector<ChatMessage>& messages,
                                         const ChatOptions& options);
  struct State;

  explicit ChatStream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Streams the assistant's reply to the messages, which the model's chat template turns into a
/// prompt. A model without one is an error, and so is a prompt that is longer than the context.
[[nodiscard]] WICK_API ChatStream chat_stream(const TextGenerator& generator,
                                              const std::vector<ChatMessage>& messages,
                                              const ChatOptions& options = {});

/// Returns the whole reply that `chat_stream` would give.
[[nodiscard]] WICK_API ChatReply chat(const TextGenerator& generator,
                                      const std::vector<ChatMessage>& messages,
                                      const ChatOptions& options = {});

/// A chat that keeps its history, and whose earlier turns are found in the generator's KV cache.
/// A turn joins the history when its reply has been read to the end, so one that fails or is
/// cancelled changes nothing. Copies share the history, and any thread may use it.
class WICK_API Conversation {
 public:
  /// `messages` are the history so far, such as a system message.
  explicit Conversation(const TextGenerator& generator, std::vector<ChatMessage> messages = {});
  // There is no move, which would leave a handle without a history.
  Conversation(const Conversation&) = default;
  Conversation& operator=(const Conversation&) = default;
  ~Conversation() = default;

  /// Streams the reply to a user's text. If the history changes before the reply has ended, as by
  /// another turn, the stream ends with an error.
  [[nodiscard]] ChatStream stream(std::string_view text, const ChatOptions& options = {});
  /// The same for new messages of any role, such as the results of tools.
  [[nodiscard]] ChatStream stream_messages(const std::vector<ChatMessage>& messages,
                                           const ChatOptions& options = {});
  /// These two return the whole reply.
  ChatReply send(std::string_view text, const ChatOptions& options = {});
  ChatReply send_messages(const std::vector<ChatMessage>& messages,
                          const ChatOptions& options = {});

  [[nodiscard]] std::vector<ChatMessage> messages() const;
  /// Replaces the history, for example to drop the oldest turns.
  void set_messages(std::vector<ChatMessage> messages);

 private:
  struct History;

  TextGenerator generator_;
  std::shared_ptr<History> history_;
};

}  // namespace wick::models
