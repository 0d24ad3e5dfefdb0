"""How each C function's arguments and results lie in a frame, and what they are in Go."""

from dataclasses import dataclass, replace

from .c_abi import Function, Library, Variable
from .go_names import camel, variable
from .schema import SchemaError

# Go has blocks in place of a thread's scopes, and calls ops through wick_go_call_op.
NOT_FOR_GO = (
    *("wick_scope_", "wick_flag_", "wick_is_grad_enabled", "wick_autocast_dtype"),
    *("wick_call", "wick_free", "wick_check_version", "wick_version", "wick_from_blob"),
)
# The outputs that the caller allocates, with room for as many items as the function's comment says.
ARRAYS = {
    "wick_random_split": {"subsets"},
    "wick_k_fold": {"train", "validation"},
    "wick_image_folder_samples": {"targets"},
}
# The text that these return stays the library's.
LENDING_TEXT = {"wick_cpu_target"}
SPELLINGS = "CPU CUDA CuDNN DLPack ID IDs IDX IO JSON KL LM ONNX PNG ResNet TF32 ViT"
WORDS = {word.lower(): word for word in SPELLINGS.split()}
NUMBERS = {
    "int64_t": "int",
    "size_t": "int",
    "wick_dtype": "int",
    "wick_device": "int",
    "uint64_t": "uint64",
    "double": "float64",
    "wick_tensor": "Handle",
    "wick_handle": "Handle",
    # It lives for one call, so it needs no owner.
    "wick_function": "Handle",
    "wick_error*": "cError",
    "wick_callback*": "cCallback",
}
LISTS = {
    "wick_ints": "int64",
    "wick_tensors": "Handle",
    "wick_strings": "string",
    "wick_predictions": "CPrediction",
    "wick_spans": "CSpan",
    "wick_segments": "CSegment",
    "wick_token_logprobs": "CTokenLogprob",
}
# For each C type: its type in Go, its type in the frame, and the conversion.
INPUTS = {
    "wick_bool": ("bool", "Bool", "BoolOf({})"),
    "char*": ("string", "*byte", "terminated({})"),
    "void*": ("unsafe.Pointer", "unsafe.Pointer", "{}"),
    "wick_string": ("string", "string", "{}"),
    "wick_values": ("Arguments", "packedValues", "{}.packed()"),
}
OUTPUTS = {
    "wick_bool": ("bool", "Bool", "{} != 0"),
    "char*": ("string", "*byte", "takeText({})"),
    "wick_string": ("string", "span[byte]", "takeString({})"),
    "wick_texts": ("[]string", "span[*byte]", "takeTexts({})"),
}


def go_name(c_name: str) -> str:
    words = c_name.removeprefix("wick_").strip("_").split("_")
    return "".join(WORDS.get(word) or camel(word) for word in words)


def plain(c_type: str) -> str:
    return c_type.replace("const ", "").replace(" const", "")


@dataclass(frozen=True)
class Slot:
    """One argument or result. In the formats, {} stands for its name or its member of the frame."""

    name: str
    go_type: str
    # Its type in the frame, and the conversion to that for an input, or from it for an output.
    member: str
    conversion: str = "{}"
    is_output: bool = False
    # Its members in the C frame, and the arguments that they give.
    c_members: str = ""
    c_arguments: str = ""


class Frames:
    def __init__(self, libraries: tuple[Library, ...]) -> None:
        self.handles = {name for library in libraries for name in library.handles}
        self.structs = {name: text for each in libraries for name, text in each.structs.items()}

    def member_type(self, c_type: str) -> str:
        """The Go type that has the same layout."""
        name = plain(c_type)
        known = {"wick_bool": "Bool", "char": "byte", "void*": "Address", **NUMBERS}
        if name in known or name in self.handles:
            return known.get(name, "Handle")
        if name in LISTS:
            return f"span[{LISTS[name]}]"
        if name.endswith("*"):
            return "*" + self.member_type(name[:-1])
        if name in self.structs:
            return "C" + go_name(name)
        raise SchemaError(f"Go has no type for {c_type}")

    def _input(self, c_type: str, name: str) -> Slot:
        kind = plain(c_type)
        if kind in self.handles and kind not in NUMBERS:
            return Slot(name, "*Object", "Handle", "{}.Handle()")
        if kind in LISTS:
            return Slot(name, f"[]{LISTS[kind]}", self.member_type(kind), "spanOf({})")
        if kind in INPUTS:
            return Slot(name, *INPUTS[kind])
        return Slot(name, self.member_type(kind), self.member_type(kind))

    def _output(self, c_type: str, name: str, lent: bool) -> Slot:
        kind = plain(c_type)
        if kind in self.handles and kind not in NUMBERS:
            adoption = "adoptEpoch({})" if kind == "wick_epoch" else "adopt({})"
            return Slot(name, "*Object", "Handle", adoption)
        if kind in LISTS:
            return Slot(name, f"[]{LISTS[kind]}", self.member_type(kind), "takeList({})")
        if kind == "char*" and lent:
            return Slot(name, "string", "*byte", "Text({})")
        if kind in OUTPUTS:
            return Slot(name, *OUTPUTS[kind])
        return Slot(name, self.member_type(kind), self.member_type(kind))

    def _is_output(self, c_type: str) -> bool:
        """A struct that the function fills is no output, because its caller sets its size."""
        target = c_type.removesuffix("*")
        if target.endswith("*"):
            return True
        is_filled = "size_t size;" in self.structs.get(target, "")
        is_input = target in (c_type, "void", "wick_error") or target.startswith("const ")
        return not (is_input or is_filled)

    def _slot(self, function: Function, parameter: Variable) -> Slot:
        c_type = parameter.type
        name = "failure" if parameter.name == "error" else variable(parameter.name)
        target = c_type.removesuffix("*")
        member = f"{c_type} {parameter.name};"
        argument = f"frame.{parameter.name}"
        if parameter.name in ARRAYS.get(function.name, ()):
            item = self.member_type(target)
            slot = Slot(name, f"[]{item}", f"*{item}", "unsafe.SliceData({})")
        elif c_type == "wick_values":
            slot = self._input(c_type, name)
            member, argument = f"PackedValues {parameter.name};", f"{argument}.resolve()"
        elif not self._is_output(c_type):
            slot = self._input(c_type, name)
        else:
            slot = replace(
                self._output(target, name, function.name in LENDING_TEXT), is_output=True
            )
            member, argument = f"{target} {parameter.name};", f"&{argument}"
        return replace(slot, c_members=member, c_arguments=argument)

    def slots(self, function: Function) -> list[Slot]:
        """The parameters in order, and then the result, unless that is an error or nothing."""
        slots = []
        parameters = list(function.parameters)
        while parameters:
            parameter = parameters.pop(0)
            if parameter.name == "bytes" and parameters and parameters[0].name == "count":
                slots.append(_bytes(parameter.type, is_output=parameters.pop(0).type != "int64_t"))
            else:
                slots.append(self._slot(function, parameter))
        if function.result != "void" and not can_fail(function):
            result = self._output(function.result, "result", lent=True)
            slots.append(replace(result, is_output=True, c_members=f"{function.result} result;"))
        return slots

    def has_size(self, slot: Slot) -> bool:
        """Whether the slot points to a struct whose size the caller must set."""
        return any(
            slot.member == f"*C{go_name(name)}" and "size_t size;" in members
            for name, members in self.structs.items()
            if name != "wick_frame"
        )


def _bytes(c_type: str, is_output: bool) -> Slot:
    conversion, prefix = ("takeList({})", "&") if is_output else ("spanOf({})", "")
    members = f"{c_type.removesuffix('*') if is_output else c_type} bytes; int64_t count;"
    arguments = f"{prefix}frame.bytes, {prefix}frame.count"
    return Slot("bytes", "[]byte", "span[byte]", conversion, is_output, members, arguments)


def can_fail(function: Function) -> bool:
    return function.result == "wick_error*" and function.name != "wick_error_new"


def functions_for_go(library: Library) -> list[Function]:
    return [function for function in library.functions if not function.name.startswith(NOT_FOR_GO)]
