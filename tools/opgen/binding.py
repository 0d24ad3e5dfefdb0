"""The binding between Go and the libraries: a table of entries in C++, and their callers in Go."""

import hashlib
from collections.abc import Iterable

from . import cpp, go_names
from .c_abi import Function, Library, variables
from .frames import LISTS, Frames, Slot, can_fail, functions_for_go, go_name
from .schema import Schema

# Only package abi may call these, because it has rules of its own for them.
PRIVATE = ("wick_go_", "wick_error_", "wick_frame_", "wick_buffer_free")
# These never run a callback, so their frames can be on Go's stack, which a callback may move.
NEVER_CALLING_BACK = {
    *("wick_go_call_op", "wick_go_call_on_tensors", "wick_go_begin_scope"),
    *("wick_tensor_get_info", "wick_tensor_read", "wick_tensor_write", "wick_tensor_share"),
    *("wick_tensor_escape", "wick_tensor_keep"),
}
# Go never sees these as structs.
OPAQUE = {"wick_callback", "wick_blob_options", "wick_scope_options", "wick_string", "wick_texts"}
OPAQUE |= {"wick_value", "wick_values", *LISTS}
CONSTANTS = ("WICK_VALUE_", "WICK_MEMBER_", "WICK_ERROR_", "WICK_MAX_DIMS", "WICK_DOWNLOAD_")


def _entry(function: Function, frames: Frames) -> str:
    slots = frames.slots(function)
    call = f"{function.name}({', '.join(s.c_arguments for s in slots if s.c_arguments)})"
    target = {"void": ""}.get(function.result, "frame.result = ")
    members = " ".join(["Head head;", *(slot.c_members for slot in slots)])
    frame = (
        f"    struct Frame {{ {members} }};\n    auto& frame = *reinterpret_cast<Frame*>(head);\n"
    )
    return (
        "  [](Head*" + " head" * (bool(slots) or can_fail(function)) + ") {\n"
        + frame * bool(slots)
        + f"    {'head->error = ' if can_fail(function) else target}{call};\n  }},\n"
    )  # fmt: skip


def _entries(library: Library, frames: Frames) -> str:
    return "".join(_entry(function, frames) for function in functions_for_go(library))


def fingerprint(libraries: tuple[Library, ...], frames: Frames, ops: Schema) -> str:
    """A hash of all that the two sides must agree on. A comment does not change it."""
    parts = [_entries(library, frames) for library in libraries]
    parts += frames.structs.values()
    parts += [f"{op.name} {[(p.name, p.type) for p in op.all_parameters]}" for op in ops.ops]
    parts += [f"{library.constants}" for library in libraries]
    return hashlib.sha256(" ".join(" ".join(parts).split()).encode()).hexdigest()[:16]


def table(library: Library, frames: Frames, version: str, hashed: str) -> str:
    is_core = library.name == "core"
    return (
        f"{cpp.NOTICE}"
        + "#include <wick/models.h>\n\n" * (not is_core)
        + '#include "capi/binding/table.hpp"\n\nusing namespace wick::capi::binding;\n\n'
        + "static constexpr Entry kEntries[] = {\n"
        + "  run_in_block,\n" * is_core
        + f"{_entries(library, frames)}}};\n\n"
        + f'extern "C" WICK_API void wick_binding_{library.name}(const Table** table) {{\n'
        + f'  static constexpr Table kTable{{"{version}", "{hashed}", kEntries}};\n'
        + "  *table = &kTable;\n}\n"
    )


def _aligned(rows: Iterable[tuple[str, str]], indent: str) -> str:
    listed = list(rows)
    width = max((len(name) for name, _ in listed), default=0)
    return "".join(f"{indent}{name:{width}} {rest}\n" for name, rest in listed)


def _struct(name: str, library: Library, frames: Frames) -> str:
    rows = []
    for member in variables(library.structs[name], ";"):
        length = f"[{library.constants.get(member.length, member.length)}]" if member.length else ""
        rows.append((go_name(member.name), length + frames.member_type(member.type)))
    members = _aligned(rows, "\t")
    return f"// C{go_name(name)} is a {name}.\ntype C{go_name(name)} struct {{\n{members}}}\n"


def _before_call(inputs: list[Slot], frames: Frames, fails: bool) -> list[str]:
    lines = []
    if fails and (texts := [slot.name for slot in inputs if slot.member == "*byte"]):
        lines += [f"if err = checkTexts({', '.join(texts)}); err != nil {{", "\treturn", "}"]
    for name in (slot.name for slot in inputs if frames.has_size(slot)):
        lines += [f"if {name} != nil {{", f"\t{name}.Size = int(unsafe.Sizeof(*{name}))", "}"]
    return lines


def _after_call(inputs: list[Slot], outputs: list[Slot], fails: bool) -> list[str]:
    objects = [slot.name for slot in inputs if slot.go_type == "*Object"]
    lines = [f"runtime.KeepAlive({name})" for name in objects]
    if outputs and fails:
        lines += ["if err != nil {", "\treturn", "}"]
    for slot in outputs:
        lines.append(f"{slot.name} = {slot.conversion.format('c.' + slot.name)}")
        if slot.go_type == "*Object":
            sources = [f"{s.name}.Objects..." for s in inputs if s.go_type == "Arguments"]
            sources += [", ".join(objects)] * bool(objects)
            lines += [f"{slot.name}.keepCallbacksOf({source})" for source in sources]
    return lines + ["return"] * (bool(outputs) or fails)


def _caller(function: Function, library: Library, frames: Frames) -> str:
    slots = frames.slots(function)
    inputs = [slot for slot in slots if not slot.is_output]
    outputs = [slot for slot in slots if slot.is_output]
    fails = can_fail(function)
    name = go_name(function.name)
    if function.name.startswith(PRIVATE) or any(slot.member == "cCallback" for slot in slots):
        name = name[0].lower() + name[1:]
    caller = "callInStack" if function.name in NEVER_CALLING_BACK else "call"
    call = f"{library.name}.{caller if fails else 'callDirectly'}"
    values = ", ".join(f"{slot.name}: {slot.conversion.format(slot.name)}" for slot in inputs)
    members = _aligned([("head", "head"), *((slot.name, slot.member) for slot in slots)], "\t")
    lines = [
        *_before_call(inputs, frames, fails),
        *f"c := struct {{\n{members}}}{{{values}}}".split("\n"),
        f"{'err = ' * fails}{call}(entry{go_name(function.name)}, &c.head)",
        *_after_call(inputs, outputs, fails),
    ]
    results = ", ".join([*(f"{s.name} {s.go_type}" for s in outputs), *["err error"] * fails])
    parameters = ", ".join(f"{slot.name} {slot.go_type}" for slot in inputs)
    return (
        f"// {name} calls {function.name}.\n"
        f"func {name}({parameters}){f' ({results})' if results else ''} {{\n"
        + "".join(f"\t{line}\n" for line in lines)
        + "}\n"
    )


def callers(library: Library, frames: Frames, version: str, hashed: str) -> str:
    functions = functions_for_go(library)
    entries = [f"entry{go_name(function.name)}" for function in functions]
    parts = []
    if library.name == "core":
        entries.insert(0, "entryRunInBlock")
        parts += [
            f'// Version is the release of this package.\nconst Version = "{version}"\n',
            f'const fingerprint = "{hashed}"\n',
        ]
    constants = [
        (go_name(name.lower()), f"= {value}")
        for name, value in library.constants.items()
        if name.startswith(CONSTANTS)
    ]
    parts.append(
        "// The constants of the C headers.\nconst (\n" + _aligned(constants, "\t") + ")\n"
    )
    entries[0] += " = iota"
    parts.append("const (\n" + "".join(f"\t{entry}\n" for entry in entries) + ")\n")
    parts += [_struct(name, library, frames) for name in library.structs if name not in OPAQUE]
    parts += [_caller(function, library, frames) for function in functions]
    imports = 'import (\n\t"runtime"\n\t"unsafe"\n)\n'
    return "\n".join([go_names.NOTICE, "package abi\n", imports, *parts])
