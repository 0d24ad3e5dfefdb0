#include "models/tasks/chat_tool_calls.hpp"

#include "models/tasks/chat_tools.hpp"
#include "support/testing.hpp"

namespace wick::models {
namespace {

/// The reply's text, and then each call as |name arguments. Every size of piece must agree.
std::string separated(std::string_view reply) {
  std::string first;
  for (std::size_t size = 1; size <= reply.size(); ++size) {
    ToolCallReader reader({"add", "now"});
    std::string found;
    for (std::size_t at = 0; at < reply.size(); at += size)
      found += reader.step(reply.substr(at, size));
    std::vector<ToolCall> calls;
    found += reader.finish(calls);
    for (const ToolCall& call : calls) found += '|' + call.name + ' ' + call.arguments;
    if (size == 1) first = found;
    EXPECT_EQ(found, first) << "in pieces of " << size;
  }
  return first;
}

TEST(ToolCallReader, ReadsHermesCallsAfterText) {
  EXPECT_EQ(separated("Let me see.\n<tool_call>\n"
                      R"({"name": "add", "arguments": {"b":2,"a":[1.5, "\"}</tool_call>"]}})"
                      "\n</tool_call>\n<tool_call>\n"
                      R"({"name": "now"})"
                      "\n</tool_call>\n"),
            R"(Let me see.|add {"b": 2, "a": [1.5, "\"}</tool_call>"]}|now {})");
  EXPECT_EQ(separated(R"(<tool_call>{"arguments": "{\"a\": 1}", "name": "add"})"),
            R"(|add {"a": 1})");
  EXPECT_EQ(separated(R"(<tool_call>{"name": "now"}</tool_call> Done. )"), " Done. |now {}");
}

TEST(ToolCallReader, ReadsLlamaCalls) {
  EXPECT_EQ(separated(R"( {"name": "add", "parameters": {"a": 1}})"), R"(|add {"a": 1})");
  EXPECT_EQ(separated(R"(<|python_tag|>{"type": "function", "name": "add", "parameters": {}}; )"
                      R"({"name": "now", "parameters": {}})"),
            "|add {}|now {}");
}

TEST(ToolCallReader, ReadsMistralCalls) {
  EXPECT_EQ(separated(R"([TOOL_CALLS] [{"name": "add", "arguments": {"a": 1}}, {"name": "now"}])"),
            R"(|add {"a": 1}|now {})");
  EXPECT_EQ(separated(R"(Hm.[TOOL_CALLS]add[ARGS]{"a": 1}[TOOL_CALLS]now[ARGS]{})"),
            R"(Hm.|add {"a": 1}|now {})");
}

TEST(ToolCallReader, WhatIsNoCallStaysText) {
  for (const char* reply :
       {"a < b, and [TOOL \n", R"({"name": "add"})", R"({"name": "add", "parameters": {}} is it)",
        R"(Try {"name": "add", "parameters": {}})", R"(<tool_call>{"name": "add", "argum)",
        R"(<tool_call>{"name": "other", "arguments": {}}</tool_call>)",
        R"(<tool_call>{"name": "add", "arguments": 3}</tool_call>)",
        R"(<tool_call>{"name": add}</tool_call>)", "[TOOL_CALLS][]",
        R"([TOOL_CALLS][{"name": "now"}, 4])"})
    EXPECT_EQ(separated(reply), reply);
  EXPECT_EQ(separated(R"(I use <tool_call>. <tool_call>{"name": "now"}</tool_call>)"),
            "I use <tool_call>.|now {}");
}

TEST(ToolCallReader, GivesTextAsSoonAsItIsNoCall) {
  ToolCallReader reader({"add"});
  EXPECT_EQ(reader.step("One <to"), "One");
  EXPECT_EQ(reader.step("p> two"), " <top> two");
}

TEST(ChatTools, AMovedSchemaKeepsItsOrderAndItsReferences) {
  const Json schema = Json::parse(
      R"({"$id": "urn:a", "properties": {"z": {"$ref": "#"}, "const": {"$ref": "#/$defs/a"}},
          "$defs": {"a": {"const": {"$ref": "#"}}}})",
      "the schema");
  EXPECT_EQ(json_as_written(schema, "#/x"),
            R"({"properties": {"z": {"$ref": "#/x"}, "const": {"$ref": "#/x/$defs/a"}}, )"
            R"("$defs": {"a": {"const": {"$ref": "#"}}}})");
}

TEST(ChatTools, RefusesToolsThatCannotBeCalled) {
  EXPECT_FAILS(ChatTools({.tools = "{}"}), Format, "must be a list");
  EXPECT_FAILS(ChatTools({.tools = R"([{"type": "custom"}])"}), Format, "custom");
  EXPECT_FAILS(ChatTools({.tools = R"([{"function": {}}])"}), Format, "name is missing");
  EXPECT_FAILS(ChatTools({.tools = R"([{"name": "a"}, {"name": "a"}])"}), Format, "another tool");
  EXPECT_FAILS(ChatTools({.tool_choice = ToolChoice::Required}), Value, "there are no tools");
  EXPECT_FAILS(ChatTools({.tools = R"([{"name": "a"}])", .required_tool = "b"}), Value,
               R"("b" is not among the tools: "a")");
}

}  // namespace
}  // namespace wick::models
