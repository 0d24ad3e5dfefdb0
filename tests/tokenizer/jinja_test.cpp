// The expected texts are jinja2's. conformance/chat_templates.py compares much more with it.
#include <wick/runtime.hpp>

#include <atomic>

#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

std::string rendered(const std::string& source, const std::string& variables = "") {
  return Tokenizer::from_json(gpt2_json())
      .render_chat_template({{"user", "é b"}}, {.variables = variables, .chat_template = source});
}

std::string printed_expression(const std::string& expression) {
  return rendered("{{ " + expression + " }}");
}

std::string many_times(const std::string& part, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += part;
  return all;
}

TEST(Jinja, BlocksTrimTheirOwnLines) {
  EXPECT_EQ(rendered("a\r\n  {% if 1 %}\n  b\n  {% endif %}\n  {# c #}\n {{ 1 }}\n"), "a\n  b\n 1");
  EXPECT_EQ(rendered("a \n {{- 1 -}} \n b\n {%+ if 1 +%}\n{% endif %}"), "a1b\n \n");
  EXPECT_EQ(rendered("{% raw %}{{ a }}{% endraw %}{{ {'a': {}} }}"), "{{ a }}{'a': {}}");
}

TEST(Jinja, NumbersBehaveAsInPython) {
  EXPECT_EQ(printed_expression("[-7 // 2, -7 % 3, 7 / 2, 2 ** 10, 1 < 2 < 2, true + 1]"),
            "[-4, 2, 3.5, 1024, False, 2]");
  EXPECT_EQ(printed_expression("[1e16, 1e15, 1e-5, 0.1 + 0.2, 2.675|round(2)]"),
            "[1e+16, 1000000000000000.0, 1e-05, 0.30000000000000004, 2.67]");
  EXPECT_FAILS(printed_expression("2 ** 63"), Value, "does not fit in 64 bits");
  EXPECT_FAILS(printed_expression("1 % 0"), Value, "divides by zero");
}

TEST(Jinja, StringsCountCodePoints) {
  EXPECT_EQ(rendered("{% set s = messages[0].content %}"
                     "{{ [s|length, s[0], s[::-1], s.find('b'), s.split(), 'ß'.upper()] }}"),
            "[3, 'é', 'b é', 2, ['é', 'b'], 'SS']");
  EXPECT_EQ(printed_expression(R"(["it's", '\u00a0\n', '{}:{:02d}'.format('a', 7)])"),
            R"(["it's", '\xa0\n', 'a:07'])");
}

TEST(Jinja, JsonKeepsTheOrderOfKeysAndEscapesNoHtml) {
  const std::string variables = R"({"d": {"z": [1, 2.0, null], "a": "<é>\n", "e": {}}})";
  EXPECT_EQ(rendered("{{ d|tojson }}", variables),
            R"({"z": [1, 2.0, null], "a": "<é>\n", "e": {}})");
  EXPECT_EQ(rendered("{{ {'b': [d.a], 'a': 1}|tojson(true, 1, sort_keys=true) }}", variables),
            "{\n \"a\": 1,\n \"b\": [\n  \"<\\u00e9>\\n\"\n ]\n}");
}

TEST(Jinja, OnlyANamespaceCarriesAValueOutOfALoop) {
  EXPECT_EQ(rendered("{% set x = 0 %}{% set ns = namespace(x=0) %}"
                     "{% for i in range(9) if i is odd %}{% if i == 3 %}{% continue %}"
                     "{% elif loop.last %}{% break %}{% endif %}"
                     "{% set x = x + i %}{% set ns.x = ns.x + i %}{% endfor %}{{ x }} {{ ns.x }}"),
            "0 6");
}

TEST(Jinja, MacrosTakeDefaultsKeywordsAndCallers) {
  EXPECT_EQ(
      rendered("{% macro m(a, b=a + 1) %}{{ caller(a * b) }}{% endmacro %}"
               "{% set t | upper %}{% call(x) m(a=2) %}x{{ x }}{% endcall %}{% endset %}{{ t }}"),
      "X6");
  EXPECT_FAILS(rendered("{% macro m() %}{% endmacro %}{{ m(1) }}"), Value, "at most 0 arguments");
}

TEST(Jinja, AnUndefinedValueIsEmptyUntilItIsUsed) {
  EXPECT_EQ(rendered("{{ x }}{{ x|length }}{{ x|default('d') }}{{ none.y is defined }}"),
            "0dFalse");
  EXPECT_FAILS(rendered("\n\n{{ x.y }}"), Value, R"(line 3: "x" is undefined)");
  EXPECT_FAILS(printed_expression("'a' + messages[0].x"), Value, R"(has no attribute "x")");
}

TEST(Jinja, RefusalsNameTheCauseAndTheLine) {
  EXPECT_FAILS(rendered("\n{{ raise_exception('No system') }}"), Value, "line 2: No system");
  EXPECT_FAILS(printed_expression("1|urlize"), Value, R"(the filter "urlize" is not supported)");
  EXPECT_FAILS(printed_expression("messages.pop()"), Value, "cannot change a list");
  EXPECT_FAILS(rendered("{% if 1 %}\n"), Format, "line 1: expected endif, but found the end");
  EXPECT_FAILS(rendered("\n{{ 'a }}"), Format, "line 2: a string is not closed");
  EXPECT_FAILS(rendered("{% break %}"), Format, "outside any loop");
  EXPECT_FAILS(rendered("\xFF"), Format, "not valid UTF-8");
}

TEST(Jinja, ATemplateCannotReachAFile) {
  for (const std::string tag : {"include", "import", "from", "extends"})
    EXPECT_FAILS(rendered("{% " + tag + " 'a' %}"), Format, "a template cannot read files");
  EXPECT_FAILS(printed_expression("range.__globals__.x"), Value, "has no attribute");
}

TEST(Jinja, TimeAndMemoryAreLimited) {
  EXPECT_FAILS(rendered("{% set r = range(99999) %}{% for i in r %}{% for j in r + r %}{% break %}"
                        "{% endfor %}{% endfor %}"),
               Value, "steps");
  // This list has 2^60 leaves in 60 objects.
  EXPECT_FAILS(rendered("{% set ns = namespace(x='a' * 9999) %}{% for i in range(60) %}"
                        "{% set ns.x = [ns.x, ns.x] %}{% endfor %}{{ ns.x == ns.x }}"),
               Value, "steps");
  EXPECT_FAILS(rendered("{% set ns = namespace(x='a') %}{% for i in range(60) %}"
                        "{% set ns.x = ns.x + ns.x %}{% endfor %}"),
               Value, "256 MB of memory");
  EXPECT_FAILS(printed_expression("range(100001)"), Value, "limit of 100000 items");
  EXPECT_FAILS(rendered(std::string(1'000'001, 'a')), Format, "the limit is 1000000");
}

TEST(Jinja, NestingAndRecursionAreLimited) {
  EXPECT_FAILS(printed_expression(many_times("(", 999) + many_times(")", 999)), Format,
               "nested deeper");
  EXPECT_FAILS(printed_expression(many_times("not ", 999)), Format, "nested deeper");
  EXPECT_FAILS(printed_expression("x" + many_times("|d", 999)), Format, "nested deeper");
  EXPECT_FAILS(rendered(many_times("{% if 1 %}", 999)), Format, "nested deeper");
  EXPECT_EQ(printed_expression("0" + many_times(" + 1", 999)), "999");
  EXPECT_FAILS(rendered("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"), Value, "recursion");
  EXPECT_FAILS(rendered("{% set ns = namespace() %}{% for i in range(999) %}"
                        "{% set ns.x = [ns.x] %}{% endfor %}"),
               Value, "a value is nested deeper");
}

// The leak sanitizer checks that these are freed.
TEST(Jinja, CyclesAreHarmless) {
  const std::string cycle = "{% set ns = namespace() %}{% set ns.x = [ns] %}";
  EXPECT_EQ(rendered(cycle + "{{ ns.x[0] == ns }}"), "True");
  EXPECT_FAILS(rendered(cycle + "{{ ns }}"), Value, "recursion");
  EXPECT_FAILS(rendered(cycle + "{% with %}{% macro m() %}{% endmacro %}{% set ns.m = m %}"
                                "{% endwith %}{{ ns.m() }}"),
               Value, "after the block that defined it has ended");
}

TEST(Jinja, RenderingCanBeCancelled) {
  const Tokenizer tokenizer = Tokenizer::from_json(gpt2_json());
  const std::atomic<bool> stop = true;
  const CancelWhen guard(stop);
  EXPECT_FAILS(tokenizer.render_chat_template(
                   {{"user", ""}}, {.chat_template = "{% for i in range(99999) %}{% endfor %}"}),
               Cancelled, "");
}

}  // namespace
}  // namespace wick::models
