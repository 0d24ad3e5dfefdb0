/* Part of models.h: chat. Messages are JSON in the shape of OpenAI's chat API.
 *
 * `arguments` may name those of wick_text_generator_stream, and:
 *
 * - tools and variables, which are JSON text.
 * - tool_choice: "auto", "none" or "required".
 * - required_tool and chat_template. */
#ifndef WICK_MODELS_CHAT_H
#define WICK_MODELS_CHAT_H

#include <wick/models/text.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `messages` is a list, and `message` is the assistant's, with its content and its tool_calls. */
WICK_API wick_error* wick_chat(wick_text_generator generator, wick_string messages,
                               wick_values arguments, wick_string* message, int64_t* finish_reason);
/* The functions of text streams read the reply's content, its counts and its finish reason. */
WICK_API wick_error* wick_chat_stream(wick_text_generator generator, wick_string messages,
                                      wick_values arguments, wick_text_stream* stream);
/* The assistant's message so far. It has its tool_calls once the stream has ended. */
WICK_API wick_error* wick_chat_stream_message(wick_text_stream stream, wick_string* message);

typedef wick_handle wick_conversation;

/* `messages` is the history so far, which may be "[]". */
WICK_API wick_error* wick_conversation_new(wick_text_generator generator, wick_string messages,
                                           wick_conversation* conversation);
/* `messages` are the new ones. They and the reply join the history when the stream has ended. */
WICK_API wick_error* wick_conversation_stream(wick_conversation conversation, wick_string messages,
                                              wick_values arguments, wick_text_stream* stream);
WICK_API wick_error* wick_conversation_messages(wick_conversation conversation,
                                                wick_string* messages);
WICK_API wick_error* wick_conversation_set_messages(wick_conversation conversation,
                                                    wick_string messages);

#ifdef __cplusplus
}
#endif

#endif
