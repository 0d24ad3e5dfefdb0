"""The ops' methods and functions in Go."""

from .go_names import camel, comment, go_file, go_type, paragraphs, respelled, variable
from .go_options import Name, Options, option_name
from .schema import Enum, Op, Schema, Value

# Where Go's name is not the op's in camel case. None leaves an op to `Call`, because Go has no use
# for a second form with fewer parameters.
NAMES = {
    "arange": None,
    "arange_start": None,
    "arange_step": "Arange",
    "eye": None,
    "eye_m": "Eye",
    "copy_": "CopyFrom",
    "to_dtype": "ToType",
    "to_device_dtype": "ToDeviceType",
}
RESULTS = {
    "Tensor": ("*Tensor", "one"),
    "bool": ("(bool, error)", "truth"),
    "std::vector<Tensor>": ("([]*Tensor, error)", "list"),
}
VARIADIC = {"Shape": "...int", "[]int": "...int", "[]any": "...any"}


def _go_name(op: Op) -> str | None:
    return NAMES.get(op.name, camel(op.name) + "InPlace" * (op.kind == "in_place"))


def _doc(op: Op, name: str, receiver: Value | None) -> str:
    spelled = {p.name: "t" if p is receiver else variable(p.name) for p in op.parameters}
    return f"{name} is the op {op.name}. {respelled(op.doc, spelled)}"


def _result_and_body(op: Op, name: str, arguments: str, schema: Schema) -> tuple[str, str]:
    if op.result in schema.structs:
        members = [variable(member) for member in schema.result_names(op, "_result")]
        each = ", ".join(f"made[{position}]" for position in range(len(members)))
        call = f"op{name}.several({len(members)}, {arguments})"
        return f"({', '.join(members)} *Tensor)", f"made := {call}\n\treturn {each}"
    result, caller = ("error", "act") if op.kind == "in_place" else RESULTS[op.result]
    return result, f"return op{name}.{caller}({arguments})"


def _function(op: Op, name: str, schema: Schema, options: Options) -> str:
    receiver = None if op.name.endswith("_like") else op.receiver
    required = [p for p in op.parameters if not p.default]
    optional = [(option_name("wick", p), p, go_type(p)) for p in op.all_parameters if p.default]
    declared = [[variable(p.name), go_type(p)] for p in required if p is not receiver]
    docs = [_doc(op, name, receiver)]
    if optional:
        title = f"[{'Tensor.' * bool(receiver)}{name}]"
        docs.append(options.add(Name("wick", name), title, optional))
        declared.append(["options", f"...{name}Option"])
    elif declared and receiver and sum(d[1] in VARIADIC for d in declared) == 1:
        declared[-1][1] = VARIADIC.get(declared[-1][1], declared[-1][1])
    arguments = ["option.Append(room[:0], options)" if optional else "nil"]
    arguments += ["t" if p is receiver else variable(p.name) for p in required]
    result, body = _result_and_body(op, name, ", ".join(arguments), schema)
    if optional:
        # Most calls have no option, and the usual few of the others stay on the stack.
        _, plain = _result_and_body(op, name, ", ".join(["nil", *arguments[1:]]), schema)
        fast = "if len(options) == 0 {\n\t\t" + plain.replace("\n", "\n\t") + "\n\t}"
        body = f"{fast}\n\tvar room [4]option.Setting\n\t{body}"
    listed = ", ".join(map(" ".join, declared))
    return (
        f"{paragraphs(docs)}\n"
        f"func {'(t *Tensor) ' * bool(receiver)}{name}({listed}) {result} {{\n"
        f"\t{body}\n}}\n"
    )


def ops(schema: Schema, options: Options) -> str:
    named = [(op, name) for op in schema.ops if (name := _go_name(op))]
    functions = [_function(op, name, schema, options) for op, name in named]
    numbers = [f"op{name}" if (name := _go_name(op)) else "_" for op in schema.ops]
    numbers[0] += " op = iota"
    constants = "const (\n" + "".join(f"\t{number}\n" for number in numbers) + ")\n"
    return go_file("wick", options.module, [*functions, constants])


def _enum(enum: Enum) -> list[str]:
    lines = [comment(f"{enum.name} is an enumeration. {enum.doc}"), f"type {enum.name} int\n"]
    for value, number in enum.values.items():
        lines.append(f"// {enum.name}{value} is a value of [{enum.name}].")
        lines.append(f"const {enum.name}{value} {enum.name} = {number}\n")
    spellings = ", ".join(f'{number}: "{text}"' for number, text in enum.spellings.items())
    lines.append(f"func (e {enum.name}) spelling() string {{")
    return [*lines, f"\treturn spellingAt(int(e), []string{{{spellings}}})\n}}\n"]


def enums(schema: Schema) -> list[str]:
    return [line for enum in schema.enums.values() for line in _enum(enum)]
