#include <wick/models/chat.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <csignal>
#include <functional>
#include <iostream>

#include "commands.hpp"
#include "format.hpp"
#include "json_text.hpp"
#include "os/console.hpp"
#include "os/interrupts.hpp"
#include "printable.hpp"
#include "tasks/generation.hpp"
#include "tasks/lines.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

class TerminalChat {
 public:
  TerminalChat(const ChatSettings& settings, const models::TextGenerator& generator,
               const models::GenerateOptions& options)
      : generator_(generator), conversation_(generator), as_json_(settings.json) {
    options_.generation = options;
    if (settings.system) conversation_.set_messages({{"system", *settings.system}});
    kept_messages_ = std::ssize(conversation_.messages());
  }

  /// Prints the reply. It returns false if Ctrl-C has stopped that, which leaves the turn out.
  bool answer(const std::string& line) {
    std::vector<models::ChatMessage> history = conversation_.messages();
    const std::int64_t dropped = make_room(history, line);
    // The shorter history counts only if its turn succeeds.
    models::Conversation next =
        dropped == 0 ? conversation_ : models::Conversation(generator_, std::move(history));
    models::ChatStream stream = next.stream(line, options_);
    if (dropped > 0) {
      std::cerr << text("wick: the context is nearly full, so the model forgets the oldest {}\n",
                        counted(dropped, "message"));
    }
    if (!print_reply(stream)) return false;
    conversation_ = next;
    return true;
  }

 private:
  /// Drops the oldest exchanges if the reply would have too little room, and returns the number of
  /// messages dropped.
  std::int64_t make_room(std::vector<models::ChatMessage>& history, const std::string& line) const {
    const auto prompt_tokens = [&] {
      std::vector<models::ChatMessage> messages = history;
      messages.push_back({"user", line});
      return std::ssize(
          generator_.tokenizer().apply_chat_template(messages, {.add_generation_prompt = true}));
    };
    const std::int64_t context = generator_.model().context_length();
    const std::int64_t reply = options_.generation.max_tokens.value_or(1024);
    if (prompt_tokens() <= context - std::min(reply, context / 4)) return 0;
    // What remains must be computed again, so it is cut to half of the context, which makes that
    // rare.
    std::int64_t dropped = 0;
    for (; std::ssize(history) > kept_messages_ && prompt_tokens() > context / 2; dropped += 2)
      history.erase(history.begin() + kept_messages_, history.begin() + kept_messages_ + 2);
    return dropped;
  }

  bool print_reply(models::ChatStream& stream) const {
    const CtrlCGuard ctrl_c;
    try {
      const CancelWhen cancel(ctrl_c.pressed);
      // A pipe may end at a terminal too, so control characters are always left out.
      while (const auto piece = stream.next()) {
        if (!as_json_) print_now(for_terminal(*piece));
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Cancelled) throw;
      if (!as_json_) print_now("\n");
      return false;
    }
    if (as_json_) print_now(generation_as_json(stream.message().content, stream.tokens()));
    print_now("\n");
    note_if_cut(stream.tokens());
    return true;
  }

  models::TextGenerator generator_;
  models::Conversation conversation_;
  models::ChatOptions options_;
  /// The system message is never dropped.
  std::int64_t kept_messages_ = 0;
  bool as_json_;
};

/// A person can try another message after an error, but a script's later ones would depend on it.
void take_turn(TerminalChat& session, const std::string& line, bool is_typed, int& interruptions) {
  if (line.find_first_not_of(" \t\n") == std::string::npos) return;
  try {
    if (session.answer(line)) return;
  } catch (const Error& error) {
    if (!is_typed || error.kind() != ErrorKind::Value) throw;
    std::cerr << "wick: " << for_terminal(error.what()) << '\n';
    return;
  }
  std::cerr << "wick: the reply was stopped, and this turn is left out of the history\n";
  // Piped lines leave no pause between replies in which Ctrl-C could end the program.
  if (!is_typed && ++interruptions == 2) throw Interrupted{SIGINT};
}

}  // namespace

void chat(const ChatSettings& settings) {
  const models::GenerateOptions options = options_with_schema(settings);
  if (settings.system) check_is_text(*settings.system, "the text of --system");
  prepare_task(settings);
  const auto generator = load_task<models::TextGenerator>(settings);
  if (!generator.tokenizer().get_chat_template()) {
    fail(ErrorKind::Value,
         "{} has no chat template: use an instruction-tuned model, or `wick generate`",
         settings.model);
  }
  TerminalChat session(settings, generator, options);
  const bool is_typed = is_input_a_terminal();
  if (is_typed) std::cerr << "Ctrl-C stops a reply. At the prompt, it ends the chat.\n";
  LineReader input;
  int interruptions = 0;
  while (true) {
    if (is_typed) std::cerr << "\n> " << std::flush;
    const std::vector<std::string> lines = input.next_batch();
    if (lines.empty()) break;
    if (is_typed) {
      // Lines that arrive together were pasted, and are one message.
      take_turn(session, join(lines, std::identity(), "\n"), true, interruptions);
    } else {
      for (const std::string& line : lines) take_turn(session, line, false, interruptions);
    }
  }
  if (is_typed) std::cerr << '\n';
}

}  // namespace wick::cli
