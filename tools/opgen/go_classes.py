"""The layers, initialisers, optimizers, schedules and samplers in Go."""

from dataclasses import dataclass, replace

from .c_classes import HAND_WRITTEN_FORWARDS
from .classes import Constructor, Forward, Header
from .go_names import (
    ENUMS,
    WORDS,
    about,
    camel,
    comment,
    go_file,
    go_type,
    paragraphs,
    respelled,
    variable,
)
from .go_options import Name, Options, option_name
from .schema import Enum, SchemaError, Value

# Where Go departs from C++. These members of a struct are plain parameters in Go.
POSITIONAL = {"DropoutOptions.p", "TransformerStackOptions.norm", "LSTMState.h", "LSTMState.c"}
# These layers share their inputs and results with the LSTM, but have no cell state.
LACKING = {"RNN": ("c_0", "c_n"), "GRU": ("c_0", "c_n")}
# The hand-written types that have the second form of a base's `forward`.
EMBEDDED = {"MaxPoolBase": "indexed{{{}}}", "ConvTransposeBase": "transposed{{weighted{{{}}}}}"}
# Only these come from package wick in optim and data. Package nn shares all that it can.
ALWAYS_SHARED = ("generator", "enabled")
# A last parameter of these types is variadic. Each has a function that prepares it.
LISTS = {
    "Shape": ("int", "{}"),
    "vector<int64_t>": ("int", "{}"),
    "vector<StepFunction>": ("func(step int) float64", "closures({})"),
    "vector<LRScheduler>": ("*LRScheduler", "natives({})"),
}
NUMBERS = {"int64_t": "int", "double": "float64", "Scalar": "float64"}
TENSOR = "*wick.Tensor"


@dataclass(frozen=True)
class _Call:
    """What every generated function has: its parameters in Go, and how it passes them on."""

    generics: str
    parameters: list[str]
    # The options as a list of settings, and then the required arguments.
    arguments: str
    listing: str
    names: dict[str, str]


class _Package:
    def __init__(self, name: str, options: Options, layers: set[str]) -> None:
        self.name, self.options, self.layers = name, options, layers

    def option(self, value: Value) -> tuple[Name, Value, str]:
        """The `With` function of an option, and the type that it has here."""
        if value.plain_type == "FanMode":
            return Name("nn", "WithFanMode"), value, "FanMode"
        # A recurrent layer takes the initialisers' type, whose values are spelled alike.
        if value.name == "nonlinearity":
            default = str(value.default).replace("Activation", "Nonlinearity")
            value = replace(value, type="Nonlinearity", default=default)
        kind = go_type(value)
        shared = option_name("wick", value)
        fits = self.name == "nn" and not self.options.types_of(shared).isdisjoint({kind, "any"})
        if fits or value.name in ALWAYS_SHARED:
            return shared, value, kind
        kind = kind.replace("*Tensor", TENSOR)
        return option_name(self.name, value), value, ENUMS.get(kind, (kind, ""))[0]

    def parameter(self, value: Value, owner: str, is_variadic: bool) -> tuple[str, str]:
        """A parameter's type in Go, and what is passed on for it."""
        kind, name = value.plain_type, variable(value.name)
        if kind in LISTS:
            item, prepare = LISTS[kind]
            return ("..." if is_variadic else "[]") + item, prepare.format(name)
        if kind in self.layers or kind == "shared_ptr<Layer>":
            checked = f'moduleObject("{owner}", "{name}", {name})'
            return f"*{kind}" if kind in self.layers else "Layer", checked
        if kind == "Ints":
            return "int" if owner.endswith("1d") and name != "padding" else "any", name
        if kind == "Floats":
            return name[0].upper(), name
        if kind in NUMBERS or kind.endswith("Tensor"):
            return NUMBERS.get(kind, TENSOR), name
        raise SchemaError(f"{owner}: Go has no form for {value.name}, which is a {value.type}")

    def call(self, owner: Constructor, key: str, title: str, forward: Forward | None) -> _Call:
        signature = (forward or owner).signature
        struct = signature.struct.name if signature.struct else ""
        optional = [v for v in signature.options if v.name not in LACKING.get(owner.name, ())]
        # A state that may be left out is a parameter that may be nil.
        states = signature.parameters if forward else ()
        by_name = [v for v in optional if f"{struct}.{v.name}" in POSITIONAL or v in states]
        optional = [value for value in optional if value not in by_name]
        positional = signature.required + by_name

        declared, passed, settings = [], [], []
        for value in positional:
            is_last = value is positional[-1] and not optional
            is_variadic = is_last and (len(positional) == 1 or value.plain_type == "Shape")
            kind, argument = self.parameter(value, owner.name, is_variadic)
            declared.append(f"{variable(value.name)} {kind}")
            if value in by_name:
                settings.append(f'option.Set("{value.name}", {argument})')
            else:
                passed.append(argument)
        listed, listing = f"[]option.Setting{{{', '.join(settings)}}}" if settings else "nil", ""
        if optional:
            listing = self.options.add(
                Name(self.name, key), title, list(map(self.option, optional))
            )
            declared.append(f"options ...{key}Option")
            listed = f"option.Append({listed}, options)"
        letters = [variable(v.name)[0].upper() for v in positional if v.plain_type == "Floats"]
        generics = f"[{', '.join(letters)} PerGroup]" * bool(letters)
        names = {value.name: variable(value.name) for value in positional}
        return _Call(generics, declared, ", ".join([listed, *passed]), listing, names)

    def forward(self, layer: Constructor, forward: Forward) -> str:
        method = "ForwardWith" if "Layer" in layer.ancestors else "Forward"
        call = self.call(layer, f"{layer.name}Forward", f"[{layer.name}.{method}]", forward)
        usual = "Is Forward with more inputs." if method == "ForwardWith" else "Applies the layer."
        doc = about(method, respelled(forward.doc or usual, call.names))
        result, body = TENSOR, f"return m.call(1, {call.arguments})[0]"
        if forward.result:
            members = [
                m for m in forward.result.fields if m.name not in LACKING.get(layer.name, ())
            ]
            names = [variable("next_" * (m.name in call.names) + m.name) for m in members]
            each = ", ".join(f"made[{position}]" for position in range(len(names)))
            result = f"({', '.join(names)} {TENSOR})"
            body = f"made := m.call({len(names)}, {call.arguments})\n\treturn {each}"
        return (
            f"{paragraphs([doc, call.listing])}\n"
            f"func (m *{layer.name}) {method}({', '.join(call.parameters)}) {result} {{\n"
            f"\t{body}\n}}\n"
        )

    def layer(self, layer: Constructor) -> str:
        name = layer.name
        call = self.call(layer, name, f"[New{name}]", None)
        plain = "weighted{{{}}}" if layer.has_weight else "{}"
        wrapper = next((EMBEDDED[base] for base in layer.ancestors if base in EMBEDDED), plain)
        made = wrapper.format(f'newBuiltin("{name}", {call.arguments})')
        sizes = [p.split()[0] for p in call.parameters if p.endswith(" any")]
        notes = "".join(f" {size} is an int, or a []int." for size in sizes)
        notes = notes.replace(" ", " The parameter ", 1)
        text = (
            f"{comment(about(name, respelled(layer.doc, call.names)))}\n"
            f"type {name} struct{{ {wrapper.partition('{')[0] or 'builtin'} }}\n\n"
            f"{paragraphs([f'New{name} returns a new [{name}].{notes}', call.listing])}\n"
            f"func New{name}({', '.join(call.parameters)}) *{name} {{\n"
            f"\treturn &{name}{{{made}}}\n}}\n"
        )
        if layer.forward and layer.forward.owner not in {"Layer", *HAND_WRITTEN_FORWARDS}:
            return f"{text}\n{self.forward(layer, layer.forward)}"
        return text

    def initialiser(self, function: Constructor) -> str:
        name = f"Init{camel(function.name)}"
        call = self.call(function, name, f"[{name}]", None)
        doc = about(name, respelled(function.doc, call.names))
        return (
            f"{paragraphs([doc, call.listing])}\n"
            f"func {name}({', '.join([f'x {TENSOR}', *call.parameters])}) error {{\n"
            f'\treturn initialise("{function.name}", x, {call.arguments})\n}}\n'
        )

    def trainer(self, made: Constructor) -> str:
        """An optimizer, a schedule or a sampler."""
        name = made.name
        call = self.call(made, name, f"[New{name}]", None)
        first, result, maker = {
            "optimizer": ([f"parameters []{TENSOR}"], "Optimizer", "newOptimizer"),
            "schedule": (["optimizer *Optimizer"], "LRScheduler", "newSchedule"),
            "sampler": ([], "Sampler", "newSampler"),
        }[made.kind]
        arguments = ", ".join([f'"{name}"', *(p.split()[0] for p in first), call.arguments])
        body = f"return {maker}({arguments})"
        # A schedule that steps in another way has a hand-written type of its own.
        if result not in made.ancestors:
            result, body = name, f"made, err := {maker}({arguments})\n\treturn (*{name})(made), err"
        doc = f"New{name} returns the {made.kind} {name}. " + about(
            "It", respelled(made.doc, call.names)
        )
        return (
            f"{paragraphs([doc, call.listing])}\n"
            f"func New{name}{call.generics}({', '.join(first + call.parameters)}) "
            f"(*{result}, error) {{\n\t{body}\n}}\n"
        )

    def add_loose_options(self, header: Header) -> None:
        for struct in header.loose_options:
            stem = struct.name.removesuffix("Options")
            key = Name(self.name, WORDS.get(stem.lower(), stem))
            listing = self.options.add(key, struct.name, list(map(self.option, struct.fields)))
            self.options.calls[key].listing = listing


def package_file(name: str, headers: list[Header], options: Options) -> str:
    own = [header for header in headers if header.package == name]
    every = [constructor for header in own for constructor in header.constructors]
    package = _Package(name, options, {each.name for each in every if each.kind == "layer"})
    writers = {"layer": package.layer, "initialiser": package.initialiser}
    functions = [writers.get(each.kind, package.trainer)(each) for each in every]
    for header in own:
        package.add_loose_options(header)
    return go_file(name, options.module, functions)


def enums(name: str, headers: list[Header]) -> list[str]:
    """Their values are the texts that C takes, so that two enums can share one type."""
    by_type: dict[str, list[Enum]] = {}
    for header in headers:
        for enum in header.enums.values() if header.package == name else ():
            by_type.setdefault(ENUMS.get(enum.name, (enum.name, ""))[0], []).append(enum)
    lines = []
    for kind, members in by_type.items():
        docs = respelled(" ".join(enum.doc for enum in members))
        lines.append(f"{comment(f'{kind} is an enumeration. {docs}')}\ntype {kind} string\n")
        for enum in members:
            prefix = ENUMS.get(enum.name, ("", enum.name))[1]
            for value, number in enum.values.items():
                lines.append(f"// {prefix}{value} is a value of [{kind}].")
                lines.append(f'const {prefix}{value} {kind} = "{enum.spellings[number]}"\n')
    return lines
