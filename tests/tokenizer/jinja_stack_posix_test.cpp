#include <pthread.h>

#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

// Frames are several times larger under a sanitizer, or without optimisation.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(NDEBUG)
constexpr std::size_t kJinjaStackBytes = 4 << 20;
#else
constexpr std::size_t kJinjaStackBytes = 128 << 10;
#endif

void* recurse_in_every_way(void* /*unused*/) {
  const Tokenizer tokenizer = Tokenizer::from_json(gpt2_json());
  const auto render = [&](const std::string& source) {
    return tokenizer.render_chat_template({{"user", ""}}, {.chat_template = source});
  };
  const auto nested = [](const std::string& open, const std::string& inner,
                         const std::string& close, int levels) {
    std::string all = inner;
    for (int i = 0; i < levels; ++i) all.insert(0, open).append(close);
    return all;
  };
  for (const std::string& body :
       {nested("{% for i in [1] %}", "{{ m() }}", "{% endfor %}", 50),
        nested("{% filter trim %}", "{{ m() }}", "{% endfilter %}", 50),
        "{{ " + nested("range(", "m()", ")", 50) + " }}",
        "{{ " + nested("0 + (", "m()", ")", 25) + " }}",
        "{{ " + nested("x[", "m()", "]", 50) + " }}", std::string("{% call m() %}{% endcall %}"),
        "{{ 'a'|map(" + nested("'map', ", "'trim'", "", 200) + ") }}",
        "{{ " + nested("[", "1", "]", 50) + "|tojson }}{{ m() }}"}) {
    EXPECT_FAILS(render("{% macro m() %}" + body + "{% endmacro %}{{ m() }}"), Value, "recursion");
  }
  EXPECT_FAILS(render("{{ " + nested("f(x is a [", "1", "])", 99) + " }}"), Format, "nested");
  EXPECT_FAILS(render(nested("{% for a in b %}", "", "", 99)), Format, "nested");
  return nullptr;
}

TEST(Jinja, TheDeepestRecursionFitsInASmallStack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, kJinjaStackBytes), 0);
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, recurse_in_every_way, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace
}  // namespace wick::models
