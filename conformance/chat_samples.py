"""Conversations, and small templates that each use one part of Jinja."""

from typing import Any

Message = dict[str, Any]
Chat = tuple[list[Message], dict[str, Any]]


def say(role: str, content: str, **fields: Any) -> Message:
    return {"role": role, "content": content, **fields}


def call(number: int, name: str, arguments: object) -> dict[str, Any]:
    # Mistral's templates insist on ids of nine characters.
    function = {"name": name, "arguments": arguments}
    return {"id": f"call{number:05}", "type": "function", "function": function}


def result(number: int, name: str, content: str) -> Message:
    return say("tool", content, name=name, tool_call_id=f"call{number:05}")


def tool(name: str, description: str, **properties: Any) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


WEATHER = tool(
    "weather",
    "Gets the weather",
    city={"type": "string", "description": "A city, such as Zürich"},
    unit={"type": "string", "enum": ["°C", "°F"], "description": "The scale", "default": "°C"},
)
STOP = {"type": "object", "properties": {"km": {"type": "number", "description": "How far"}}}
TRIP = tool(
    "plan_trip",
    'Plans a "trip".\nIt\'s <b>slow</b> & costly',
    stops={"type": "array", "items": {**STOP, "required": ["km"]}, "description": "In order"},
    budget={"type": "number", "minimum": 0.5, "maximum": 1e20, "description": "Money"},
    night={"type": "boolean", "default": False, "nullable": True, "description": "Drive late"},
    start={**STOP, "description": "Where from"},
)
UNION = tool(
    "find",
    "Finds",
    what={"anyOf": [{"type": "string"}, {"type": "null"}], "description": "A name"},
    limit={"type": ["integer", "null"], "description": "How many"},
    order={"oneOf": [{"type": "string", "enum": ["up"]}, STOP], "description": "Which way"},
)
SYSTEM = say("system", "Be brief.")
QUESTION = say("user", "What is the weather in Oslo?")
TURNS = [say("user", "Hi"), say("assistant", "Hello!"), QUESTION]
ASKS = say("assistant", "", tool_calls=[call(1, "weather", {"unit": "°C", "city": "Oslo"})])
ANSWER = result(1, "weather", '{"degrees": -3.5}')
ROUTE = {"stops": [{"km": 1e-5}, {"km": 12}], "night": True, "start": None, "budget": 20.0}
ASKS_TWICE = say(
    "assistant", "Let me see.", tool_calls=[call(1, "weather", {}), call(2, "plan_trip", ROUTE)]
)
UNICODE = (
    "\u00a0 Straße, İ, 中文, 😀, e\u0301\r\n\t'a' \"b\" \\n \x1b {{ 1 }} {% x %} %s {}\u2003\n"
)
PROMPT = {"add_generation_prompt": True}
DOCUMENTS = [{"title": "Oslo", "text": "It is cold.", "doc_id": 1}]
THOUGHT = say("assistant", "Hello!", reasoning_content="A greeting.", thinking="A greeting.")

CHATS: list[Chat] = [
    ([QUESTION], {}),
    ([QUESTION], PROMPT),
    ([SYSTEM], PROMPT),
    ([SYSTEM, *TURNS], PROMPT),
    (TURNS[:2], {}),
    ([say("developer", "Be kind."), *TURNS], PROMPT),
    ([QUESTION, QUESTION, SYSTEM, say("narrator", "Later")], PROMPT),
    ([say(role, "") for role in ("system", "user", "assistant", "user")], PROMPT),
    ([say(role, UNICODE) for role in ("system", "user", "assistant", "user")], PROMPT),
    ([QUESTION, say("assistant", "It is")], {"continue_final_message": True}),
    ([SYSTEM, QUESTION, say("assistant", " It is \n")], {"continue_final_message": True}),
    ([QUESTION, say("assistant", "<think>\nHm.\n</think>\n\nCold."), *TURNS[:2]], {}),
    ([TURNS[0], THOUGHT, QUESTION, THOUGHT], {"enable_thinking": True}),
    (TURNS, {**PROMPT, "enable_thinking": False, "thinking": False, "reasoning_effort": "low"}),
    (TURNS, {**PROMPT, "enable_thinking": True, "thinking": True, "documents": DOCUMENTS}),
    ([QUESTION], {**PROMPT, "tools": []}),
    ([QUESTION], {**PROMPT, "tools": [WEATHER]}),
    ([SYSTEM, QUESTION], {**PROMPT, "tools": [WEATHER, TRIP]}),
    ([SYSTEM, QUESTION], {**PROMPT, "tools": [UNION]}),
    ([QUESTION, ASKS], {"tools": [WEATHER]}),
    ([SYSTEM, QUESTION, ASKS, ANSWER], {**PROMPT, "tools": [WEATHER]}),
    ([QUESTION, ASKS, ANSWER, say("assistant", "Cold."), TURNS[0]], {**PROMPT, "tools": [WEATHER]}),
    (
        [QUESTION, ASKS_TWICE, ANSWER, result(2, "plan_trip", UNICODE)],
        {**PROMPT, "tools": [WEATHER, TRIP]},
    ),
    (
        [QUESTION, say("assistant", "", tool_calls=[call(1, "weather", '{"a": 1}')]), ANSWER],
        {**PROMPT, "tools": [WEATHER]},
    ),
]

# Each line is printed, where `s` is a string, `d` a dict and `rows` a list of dicts.
EXPRESSIONS = r"""
[1 + 2 * 3, -7 // 2, -7 % 3, 7 % -3, 7 / 2, 2 ** 3 ** 2, 2 ** -1, -2 ** 2, 7.5 // -2, -7.5 % 2]
[1e16, 1e15, 0.0001, 0.00001, 1.0, -0.0, 0.1 + 0.2, 1_000, 0x1f, 0o17, 0b11, 1.5e300 * 1e300 > 1]
[1 < 2 < 3, 3 > 2 > 2, 1 == 1.0 == true, not 1 == 2, 0 or '' or 'x', 1 and [] and 2, [1] < [1, 3]]
['a' ~ 1 ~ none ~ missing, 'ab' * 2, [0] * 2 + [1], (1,), (), 1 if false, 'a' 'b', d, rows]
['é' in s, 2 not in [1], 'b' in d, 1 in missing, missing == missing, (1, 2) == [1, 2], d == dict(d)]
['\x41\u00e9\101\U0001F600\q\n', "it's", 'a"\'', '\x00\x7f\u00a0\u200b']
[s[1], s[-1], s[99], s[1:4], s[::-1], s[-3:], s[5:1:-2], rows[1:], rows[::2], rows.0.n, (1, 2)[:1]]
[s.split(), s.split(' '), s.split(none, 1), s.rsplit(none, 1), s.rsplit('l', 1), ''.split(',')]
[s.strip(), s.lstrip(' h'), s.rstrip('ß \n'), s.splitlines(), 'a\r\nb\x0b'.splitlines(true)]
[s.upper(), s.lower(), s.title(), s.capitalize(), 'ΟΔΟΣ İ'.lower(), "o'neil-x y"|title, s|upper]
[s.find('l'), s.rfind('l'), s.find('l', 4), s.find('z'), s.count('l'), s.count(''), s.index('ö')]
[s.startswith((' h', 'x')), s.endswith('o', 0, 6), s.partition('l'), s.rpartition('z')]
[s.replace('l', 'L', 2), 'aé'.replace('', '-'), s.removeprefix(' '), s.removesuffix('\n')]
['12'.isdigit(), ''.isalpha(), 'é1'.isalnum(), ' '.isspace(), 'a'.ljust(3, 'é'), 'a'.rjust(2)]
['{} {{}} {x!r} {:03d} {:.2f} {:4}|'.format(1, -2, 2.675, 'é', x='y'), '{1}{0}'.format(1, 2)]
['%s %r %d%% %5.1f' % ('a', 'b', 3, 2.25), '%(b)s' % d, '%s-%s'|format(1, 2), '-'.join(d)]
[d.get('z'), d.get('z', 1), d.keys()|list, d.values()|list, d.items()|list, d|items|list]
[d.items is callable, d['items'] is callable, d.z is defined, none.z is defined, d.pop is defined]
[d|tojson, d|tojson(indent=2), d|tojson(sort_keys=true, separators=(',', ':')), {1: (2,)}|tojson]
[(s ~ '😀\x7f\x01')|tojson, (s ~ '😀\x7f')|tojson(ensure_ascii=true), [[], {}]|tojson(indent='\t')]
[missing|default('x'), ''|default('x', true), none|default(1), missing|length, missing|list]
['7'|int, ' -7.9 '|int, 'x'|int(5), '0x1f'|int(base=16), none|int, '1e3'|float, -2|abs, true|int]
[2.5|round, 2.675|round(2), 2.1|round(0, 'ceil'), 7|round, s|trim|length, s|replace('l', 1)]
['a\n\nb\n'|indent(2), 'a\n\nb'|indent('>', true, true), 'ab cd ef gh ij kl'|truncate(9)]
['<' + '>'|safe, '<' ~ '>'|safe, '<&"'|e|e|tojson, none|string]|join('|')
[rows|map(attribute='n')|list, rows|map(attribute='z', default=0)|list, s|map('upper')|join]
[rows|selectattr('n', '>', 1)|list, rows|rejectattr('t', 'equalto', 'a')|first, [0, 1]|select|list]
[rows|sort(attribute='t')|list, rows|sort(true, attribute='t,n'), d|dictsort, ['b', 'A']|sort]
[rows|sum('n'), rows|max(attribute='n'), ['b', 'A']|min, ['a', 'A', 1]|unique|list, s|last]
[rows|join(', ', 't'), rows|reverse|list, s|reverse, []|first, not []|select, range(5, 0, -2)|list]
[s is sequence, d is iterable, missing is iterable, true is number, true is integer, 1 is true]
[4 is divisibleby 2, 3 is odd, 1 is in [1], none is sameas none, 0 is sameas false, s is lower]
missing.a
missing + 1
s + 1
1 / 0
rows.append(1)
rows|map('string')|length
missing|tojson
range(100001)|length
raise_exception('no')
"""

STATEMENTS = [
    "a\n  {% if 1 %}\n  b\n  {% endif %}\n  {# c #}\n  {{ 1 }}\nd {% if 1 %} e{% endif %}\n\n",
    "a \n {%- if 1 -%} \n b {{- 1 -}} \n {%+ endif +%}\n {#- c -#} d {#+ e +#}\nf\r\ng\rh\r\n",
    "  {% raw %}\n{{ a }} {% if %}\n  {% endraw %}\n{%- raw -%} b {%- endraw -%} {{ {'a': {}} }}",
    "{% set x = 1 %}{% for i in 'ab' %}{{ x }}{% set x = i %}{{ x }}{% endfor %}{{ x }}{{ i }}",
    "{% set n = namespace(d, x=0) %}{% for r in rows %}{% set n.x = n.x + r.n %}{% endfor %}"
    "{{ n }}",
    "{% for r in rows if r.n > 1 %}{{ [loop.index, loop.revindex, loop.first, loop.last,"
    " loop.length, loop.previtem, loop.nextitem, loop.cycle('x', 'y')] }}{% endfor %}",
    "{% for k, (a, b) in {'k': 'xy'}.items() %}{{ k ~ b ~ a }}{% else %}none{% endfor %}",
    "{% for i in missing %}x{% else %}none{% endfor %}{% for i in 1, 2 %}{{ i }}{% endfor %}",
    "{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i > 3 %}{% break %}{% endif %}"
    "{{ i }}{% endfor %}{% for i in [1] %}{% break %}{% else %}broke{% endfor %}",
    "{% macro m(a, b=a ~ '!', c=none) %}{{ [a, b, c, late] }}{% endmacro %}{% set late = 1 %}"
    "{{ m(1) ~ m(c=2, a=3) ~ m() ~ m(*[1, 2], **{'c': 3}) }}",
    "{% macro f(n) %}{{ n }}{{ f(n - 1) if n }}{{ varargs }}{{ kwargs }}{% endmacro %}"
    "{{ f(3, 1, z=2) }}",
    "{% macro m(a) %}<{{ caller(a) }}>{% endmacro %}{% call(x) m(2) %}{{ x * 2 }}{% endcall %}",
    "{% set t | trim | upper %} a{% set u = 1 %} {% endset %}{{ t }}{{ u }}"
    "{% set a, b = 1, 2 %}{{ b }}",
    "{% filter replace('a', 'b') | upper %}a{% endfilter %}"
    "{% with s = 1, t = s %}{{ t }}{% endwith %}",
    "{% generation %}{% set g = 1 %}{{ g }}{% endgeneration %}{{ g }}",
    "{% set g = rows|map(attribute='n') %}{{ g|first }}{{ g|list }}{{ g|list }}",
    "{% macro m() %}{% endmacro %}{{ m(1) }}",
    "{% set d.a = 1 %}",
    "{% for a, b in [[1]] %}{% endfor %}",
    "{% if 1 %}",
    "{% break %}",
    "{% include 'chat_template.jinja' %}",
]
VARIABLES = {
    "s": " héllo  wörld ß\n",
    "d": {"b": [1, 2.5, None], "a": {"x": True}, "C": "é"},
    "rows": [{"n": 2, "t": "b"}, {"n": 1, "t": "a"}, {"n": 3, "t": "B"}],
}
