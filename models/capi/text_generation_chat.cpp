#include <wick/models/chat.h>
#include <wick/models/chat.hpp>

#include "models/capi/text_generation.hpp"
#include "models/capi/tokenizer.hpp"

namespace wick::models {

static constexpr auto enumerators_of(ToolChoice /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "auto"}, {1, "none"}, {2, "required"}});
}

}  // namespace wick::models

namespace wick::capi {
WICK_HANDLE_KIND(models::Conversation, "conversation");
}

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

ChatOptions chat_options(wick_values arguments) {
  ChatOptions options;
  OptionGroups groups(arguments);
  bind_generate_options(groups, options.generation);
  groups.bind(WICK_OPTION(tools), WICK_OPTION(tool_choice), WICK_OPTION(required_tool),
              WICK_OPTION(variables), WICK_OPTION(chat_template));
  groups.finish();
  return options;
}

std::vector<ChatMessage> messages_of(wick_string json) {
  return chat_messages_from_json(view_of(json));
}

wick_string new_message(const ChatMessage& message) {
  const std::string list = chat_messages_to_json({&message, 1});
  return new_string(std::string_view(list).substr(1, list.size() - 2));
}

}  // namespace

wick_error* wick_chat(wick_text_generator generator, wick_string messages, wick_values arguments,
                      wick_string* message, int64_t* finish_reason) {
  return guard(nullptr, message, [&] {
    int64_t& reason = required(finish_reason, "finish_reason");
    const ChatReply reply =
        chat(*object_at<TextGenerator>(generator), messages_of(messages), chat_options(arguments));
    reason = static_cast<int64_t>(reply.finish_reason);
    return new_message(reply.message);
  });
}

wick_error* wick_chat_stream(wick_text_generator generator, wick_string messages,
                             wick_values arguments, wick_text_stream* stream) {
  return guard(nullptr, stream, [&] {
    return new_handle(std::make_shared<SharedStream>(chat_stream(
        *object_at<TextGenerator>(generator), messages_of(messages), chat_options(arguments))));
  });
}

wick_error* wick_chat_stream_message(wick_text_stream stream, wick_string* message) {
  return guard(nullptr, message, [&] {
    return new_message(object_at<SharedStream>(stream)->with([](const AnyStream& any) {
      const auto* reply = std::get_if<ChatStream>(&any);
      if (reply == nullptr) fail(ErrorKind::Value, "this stream is not from a chat");
      return reply->message();
    }));
  });
}

wick_error* wick_conversation_new(wick_text_generator generator, wick_string messages,
                                  wick_conversation* conversation) {
  return guard(nullptr, conversation, [&] {
    return new_handle(std::make_shared<Conversation>(*object_at<TextGenerator>(generator),
                                                     messages_of(messages)));
  });
}

wick_error* wick_conversation_stream(wick_conversation conversation, wick_string messages,
                                     wick_values arguments, wick_text_stream* stream) {
  return guard(nullptr, stream, [&] {
    const auto history = object_at<Conversation>(conversation);
    return new_handle(std::make_shared<SharedStream>(
        history->stream_messages(messages_of(messages), chat_options(arguments))));
  });
}

wick_error* wick_conversation_messages(wick_conversation conversation, wick_string* messages) {
  return guard(nullptr, messages, [&] {
    return new_string(chat_messages_to_json(object_at<Conversation>(conversation)->messages()));
  });
}

wick_error* wick_conversation_set_messages(wick_conversation conversation, wick_string messages) {
  return guard([&] { object_at<Conversation>(conversation)->set_messages(messages_of(messages)); });
}
