"""Varied lines of text, made from a seed."""

import random
import unicodedata
from collections.abc import Sequence

# ruff: noqa: RUF001
PHRASES = [
    "The quick brown fox doesn't jump; it's unaffable, we've heard, and THEY'LL say I'M not .",
    "internationalization tokenizers pneumonoultramicroscopicsilicovolcanoconiosis do not 's",
    "café naïve Ångström Dvořák ćwiczenie Łódź ÉCOLE straße İstanbul ıslak Việt Nam phở ǅ ſ 'ſ",
    "ΟΔΥΣΣΕΥΣ Ελλάδα ᾳ Привет ЁЖИК й мир Հայերեն ქართული Ꭰꭰ",
    "你好，世界。 東京タワーへ行きます ｶﾞｷﾞ ＡＢＣ１２ 𠮷野家 﨑 한국어 텍스트 각 각 〇 ㈱",
    "مَرْحَبًا بالعالم ١٢٣ שָׁלוֹם नमस्ते क़िला ४२ ภาษาไทยน้ำ தமிழ் বাংলা ཀྵ ᠮᠣᠩ\u180eᠠ",
    "😀 👩‍👩‍👧‍👦 👍🏽 🇵🇱 ❤️ 1️⃣ 🩷 🫩 ✨✨✨ ©™ €5 ≠ → ▁ Ġ \ufffd",
    "def f(x_1, *args): return {'a': x[0]**2} # TODO\n\tif (a<=b&&c!=d) { x->y++; }\r\n",
    '<a href="https://example.com/a?b=1&c=%20">x</a> /usr/bin/env $HOME \\n ##ing <0x41> </w>',
    "3.14159 1,000,000 2024-02-29 12:30 1e-9 0xFF ½ x² Ⅻ ①② 𝟘𝟙 ﬁne ﷺ 𝐁𝐨𝐥𝐝 Ⓐ",
    "... -- — “quoted” ‘single’ «so» ¿qué? ¡no! … !!! ?! ' ( ) a.b.c _ ‿",
]
SPACES = " \t\n\r\v\f\x85\xa0\u1680\u2003\u2028\u2029\u202f\u3000"
CONTROLS = "\0\x01\x04\x1b\x1c\x1f\x7f\x9f\xad\u200b\u200c\u200d\u202e\u2060\ufeff\ue000\U000e0041"
MARKS = "\u0301\u0308\u0323\u0327\u0334\u0345\u05b0\u0897\u093c\u1df9\u3099\u1161\u11a7\u11a8"
WORDS = [phrase.split(" ") for phrase in PHRASES]


def is_character(code: int) -> bool:
    return not 0xD800 <= code < 0xE000


def _part(rng: random.Random, added: Sequence[str]) -> str:
    words = rng.choice(WORDS)
    word = rng.choice(words)
    match rng.randrange(16):
        case 0:
            return rng.choice(SPACES) * rng.choice([1, 2, 3, 4, 8, 33])
        case 1:
            return "".join(rng.choices(SPACES + " " * 10, k=rng.randint(2, 6)))
        case 2:
            return rng.choice(CONTROLS)
        case 3:
            return word + "".join(rng.choices(MARKS, k=rng.randint(1, 4)))
        case 4:
            return rng.choice([word.upper(), word.title(), unicodedata.normalize("NFD", word)])
        case 5:
            return rng.choice([*added, ""])
        case 6:
            token = rng.choice([*added, word])
            return rng.choice([token[:-1], token.lower(), token.upper(), token * 2])
        case 7:
            codes = rng.choices(range(rng.choice([0x80, 0x3000, 0x20000, 0x110000])), k=3)
            return "".join(map(chr, filter(is_character, codes)))
        case 8 if rng.randrange(8) == 0:
            # Round WordPiece's limit on the length of a word.
            return rng.choice("aé7=") * rng.randint(98, 103)
        case 9 | 10 | 11:
            start = rng.randrange(len(words))
            return " ".join(words[start : start + 4])
    return word


def lines(count: int, added: Sequence[str] = ()) -> list[str]:
    """`added` are tokens to put inside the text."""
    rng = random.Random(0)
    return [
        "".join(_part(rng, added) + rng.choice(["", " "]) for _ in range(rng.randrange(12)))
        for _ in range(count)
    ]
