"""Reads back what Python's csv module writes in each dialect, and folds labels as Python does."""

import csv
import io
import itertools
import math
import random
import sys
import unicodedata
from collections.abc import Iterator
from ctypes import POINTER, addressof, byref, c_char_p, c_double, c_int64, c_uint64, cast

import abi
from abi import List, invoke

ROWS = 60
SIGNS = "abc XYZ 019 ,;|\t\"'\n\\=-é€ß“…"
# Most scripts that have case. Turkish İ is left out, since Wick folds it to a plain i.
LETTERS = (
    *range(0x41, 0x130),
    *range(0x131, 0x2200),
    *range(0xA640, 0xA7C0),
    *range(0x10400, 0x10450),
)


class Table:
    def __init__(self, content: bytes, **options: str) -> None:
        self.handle, rows = c_uint64(), c_int64()
        kept: list[object] = []
        values = (abi.Value * len(options))(*(abi.pack(text, kept) for text in options.values()))
        for value, name in zip(values, options, strict=True):
            value.name = name.encode()
        arguments = List(addressof(values), len(values))
        invoke("parse_table", content, c_int64(len(content)), arguments, byref(self.handle))
        invoke("table_rows", self.handle, byref(rows))
        self.rows = rows.value

    def __del__(self) -> None:
        invoke("free", self.handle)

    def strings(self, column: str) -> list[str]:
        texts = List()
        invoke("table_strings", self.handle, column.encode(), byref(texts))
        return [text.decode() for text in cast(texts.items, POINTER(c_char_p))[: texts.count]]

    def values(self, function: str, column: str, *outputs: object) -> list[float]:
        tensor, values = c_uint64(), (c_double * self.rows)()
        with abi.scope():
            invoke(function, self.handle, column.encode(), *outputs, byref(tensor))
            invoke("tensor_read", tensor, values, c_int64(self.rows), c_int64(7))
        return list(values)


def number(noise: random.Random) -> str:
    """With a decimal point, and commas between thousands."""
    value = noise.gauss(0, 1) * 10 ** noise.randint(-6, 9)
    extreme = math.ldexp(noise.random(), noise.randint(-1000, 1000))
    return noise.choice((repr(value), repr(extreme), f"{value:.3f}", f"{value:,.2f}", f"{value:E}"))


def compare_dialects() -> Iterator[tuple[str, bool]]:
    noise = random.Random(0)
    for dialect in itertools.product(
        ",;\t",
        ("\n", "\r\n", "\r"),
        (csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        ("utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16le", "utf-16be", "cp1252", "gb18030"),
        (".,", ",."),
        ("", "A title\n\n"),
    ):
        delimiter, line_end, quoting, encoding, marks, title = dialect
        texts = ["".join(noise.choices(SIGNS, k=noise.randrange(12))) for _ in range(ROWS)]
        numbers = [number(noise) for _ in range(ROWS)]
        written = [cell.translate(str.maketrans(".,", marks)) for cell in numbers]
        lines = []
        for row in [("text", "number"), *zip(texts, written, strict=True)]:
            # The writer quotes only the line ends that it uses itself.
            line = io.StringIO()
            csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row)  # type: ignore[arg-type]
            lines.append(line.getvalue().removesuffix("\r\n") + line_end)
        named = (
            {} if encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32") else {"encoding": encoding}
        )
        table = Table((title + "".join(lines)).encode(encoding), **named)
        expected = [float(cell.replace(",", "")) for cell in numbers]
        yield f"texts of {dialect}", table.strings("text") == [text.strip() for text in texts]
        yield f"numbers of {dialect}", table.values("table_numbers", "number") == expected


def compare_labels() -> Iterator[tuple[str, bool]]:
    letters = [chr(code) for code in LETTERS if chr(code).isalpha()]
    labels = [f"x{form}" for c in letters for form in (c, unicodedata.normalize("NFD", c))]
    table = Table("\n".join(["label", *labels]).encode(), spellings="merge")
    codes = table.values("table_categories", "label", byref(List()))
    # Unicode's canonical caseless match.
    keys = [
        unicodedata.normalize("NFD", unicodedata.normalize("NFD", x).casefold()) for x in labels
    ]
    for label, key, code in zip(labels, keys, codes, strict=True):
        yield f"the label {label!a}", keys.index(key) == codes.index(code)


def main() -> None:
    files, labels = list(compare_dialects()), list(compare_labels())
    differences = [name for name, same in files + labels if not same]
    print(
        f"tables: {len(files) // 2} files of {ROWS} rows and {len(labels)} labels, "
        f"compared exactly: {len(differences)} differences"
    )
    sys.exit("\n".join(differences) or None)


if __name__ == "__main__":
    main()
