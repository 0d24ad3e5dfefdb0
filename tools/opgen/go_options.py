"""Go's typed options.

Each `With` function returns a type of its own. Each call takes an interface with one marker method,
which only its own options have, so any other fails to compile. All these types stand in one
internal package, because an option of package wick needs the markers of other packages' calls.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from .glossary import meaning
from .go_names import camel, comment, constant, go_file, paragraphs, respelled
from .schema import SchemaError, Value

# The packages' own functions that turn an option into what the library takes, and its Go type.
CONVERTED = {
    "StepFunction": ("func(step int) float64", "closure"),
    "CollateFunction": ("func(examples []Batch) (Batch, error)", "collateClosure"),
    "optional<Sampler>": ("*Sampler", "samplerObject"),
}
HAND_WRITTEN_OPTION = re.compile(r"^func (With[A-Z]\w*)\(", re.M)
HAND_WRITTEN_CALL = re.compile(
    r"^(?:// Options: (?P<listed>.*\n(?://.*\n)*))?func (?:\(\w+ \*?(?P<receiver>\w+)\) )?"
    r"(?P<name>\w+)(?:(?!\{\s)(?s:.))*?options \.\.\.(?P<type>\w+)Option\b",
    re.M,
)
LINK = re.compile(r"\[(?:(\w+)\.)?(With[A-Z]\w*|\w+Option)\]")


@dataclass(frozen=True, order=True)
class Name:
    """An exported name of a package."""

    package: str
    name: str

    @property
    def internal(self) -> str:
        return ("" if self.package == "wick" else self.package.capitalize()) + self.name

    def seen_from(self, package: str) -> str:
        return self.name if package == self.package else f"{self.package}.{self.name}"


@dataclass(frozen=True)
class Use:
    """An option as one call takes it."""

    call: Name
    value: Value
    go_type: str


@dataclass
class Call:
    """The options of one call. Its name is that of their type, less "Option"."""

    title: str
    options: list[Name]
    # For a call that is written by hand, and so cannot list its options in its own comment.
    listing: str = ""
    # The calls that take all of these options too, so that one can be passed on to them.
    included_in: list[Name] = field(default_factory=list)


@dataclass
class Options:
    """All options and all calls of the module. Generating a call adds it."""

    module: str
    op_enums: set[str]
    calls: dict[Name, Call] = field(default_factory=dict)
    uses: dict[Name, list[Use]] = field(default_factory=lambda: defaultdict(list))
    # The uses of an option by other packages, which do not decide its type.
    borrowed: dict[Name, list[Use]] = field(default_factory=lambda: defaultdict(list))
    hand_written: set[Name] = field(default_factory=set)

    def add(self, call: Name, title: str, options: list[tuple[Name, Value, str]]) -> str:
        """Adds a call, and gives the paragraph that lists its options."""
        if call in self.calls:
            raise SchemaError(
                f"two calls of package {call.package} have the type {call.name}Option"
            )
        self.calls[call] = Call(title, [name for name, _, _ in options])
        listed = []
        for name, value, go_type in options:
            if name.package == call.package:
                self.uses[name].append(Use(call, value, go_type))
            else:
                self.borrowed[name].append(Use(call, value, go_type))
            default = f" (default {constant(value.default or '')})" * (value.default != "{}")
            listed.append(f"[{name.seen_from(call.package)}]{default}")
        return f"Options: {', '.join(listed)}."

    def types_of(self, name: Name) -> set[str]:
        return {use.go_type for use in self.uses.get(name, ())}

    def add_hand_written(self, folder: Path) -> None:
        """A call's comment lists its options. A link to another call's type adds all of those."""
        included = []
        for path in sorted([*folder.glob("*.go"), *folder.glob("*/*.go")]):
            if path.stem.endswith(("_generated", "_test")):
                continue
            package, text = "wick" if path.parent == folder else path.parent.name, path.read_text()
            self.hand_written |= {Name(package, name) for name in HAND_WRITTEN_OPTION.findall(text)}
            for match in HAND_WRITTEN_CALL.finditer(text):
                key = Name(package, match["type"])
                title = f"[{'.'.join(filter(None, (match['receiver'], match['name'])))}]"
                if match["listed"] is None:
                    self._retitle(key, title)
                    continue
                if key in self.calls:
                    raise SchemaError(f"{path}: the options of {key.name}Option are listed twice")
                links = [Name(own or package, name) for own, name in LINK.findall(match["listed"])]
                self.calls[key] = Call(title, [n for n in links if n.name.startswith("With")])
                included += [(key, link) for link in links if not link.name.startswith("With")]
        for key, other in included:
            source = Name(other.package, other.name.removesuffix("Option"))
            self.calls[key].options += self.calls[source].options
            self.calls[source].included_in.append(key)

    def _retitle(self, key: Name, title: str) -> None:
        """Options that a C++ struct lists are named after the Go function that takes them."""
        if key in self.calls and self.calls[key].listing:
            self.calls[key].title = title

    def _parameter(self, uses: list[Use]) -> tuple[str, str]:
        """The parameters of a `With` function for an option with these uses, and what it passes."""
        types = {use.go_type for use in uses}
        if converted := CONVERTED.get(uses[0].value.plain_type):
            return f"value {converted[0]}", f"{converted[1]}(value)"
        if types == {"[2]float64"}:
            return "first, second float64", "[]float64{first, second}"
        # One number or name is also a list of one.
        for item in ("int", "float64", "string"):
            if types - {item} == {f"[]{item}"}:
                return f"value ...{item}", "option.OneOrMany(value)"
        if len(types) == 1:
            (only,) = types
            is_text = "::" in str(uses[0].value.default) and only not in {*self.op_enums, "DType"}
            return f"value {only}", "string(value)" if is_text else "value"
        if types <= self.op_enums:
            return "value Enum", "spelled(value)"
        if any(go_type.startswith("[]") for go_type in types):
            return "value ...any", "spelled(option.OneOrMany(value))"
        return "value any", "spelled(value)"

    def _function(self, name: Name) -> str:
        uses = self.uses[name]
        calls: dict[str, list[str]] = defaultdict(list)
        for use in uses:
            calls[respelled(meaning(use.value))].append(self.calls[use.call].title)
        for use in self.borrowed.get(name, ()):
            title = f"{use.call.package}.{self.calls[use.call].title.strip('[]')}"
            calls[respelled(meaning(use.value))].append(title)
        key = uses[0].value.name
        head = f"{name.name} sets the option {key}."
        if len(calls) == 1:
            ((text, takers),) = calls.items()
            doc = paragraphs([f"{head} {text}", f"It is for {', '.join(takers)}."])
        else:
            items = (f"{', '.join(takers)}: {text}" for text, takers in calls.items())
            doc = "\n".join([comment(head), *(comment(i, "//   - ", "//     ") for i in items)])
        parameter, value = self._parameter(uses)
        result = f"option.{name.internal}"
        return (
            f"{doc}\nfunc {name.name}({parameter}) {result} {{\n"
            f'\treturn option.New[{result}]("{key}", {value})\n}}\n'
        )

    def package_file(self, package: str, enums: list[str]) -> str:
        lines = list(enums)
        for name in sorted(self.uses.keys() - self.hand_written):
            if name.package == package:
                lines.append(self._function(name))
        for name, call in sorted(self.calls.items()):
            if name.package == package:
                doc = paragraphs([f"{name.name}Option is an option of {call.title}.", call.listing])
                lines.append(f"{doc}\ntype {name.name}Option = option.For{name.internal}\n")
        return go_file(package, self.module, lines)

    def internal_file(self) -> str:
        known = self.uses.keys() | self.hand_written
        lines = [f"type {name.internal} struct{{ base }}\n" for name in sorted(known)]
        preset = {Name("wick", "WithDType"), Name("wick", "WithDevice")}
        for name, call in sorted(self.calls.items()):
            if unknown := set(call.options) - known:
                raise SchemaError(f"{call.title} lists {min(unknown).name}, which is no option")
            marker = f"for{name.internal}()"
            methods = "".join(f"\tfor{each.internal}()\n" for each in (name, *call.included_in))
            lines.append(f"type For{name.internal} interface {{\n\tOption\n{methods}}}\n")
            takers = ["Named", *dict.fromkeys(option.internal for option in call.options)]
            takers += ["Preset"] * (preset <= set(call.options))
            lines += [f"func ({taker}) {marker} {{}}\n" for taker in takers]
        return go_file("option", self.module, lines)


def option_name(package: str, value: Value) -> Name:
    return Name(package, f"With{camel(value.name)}")
