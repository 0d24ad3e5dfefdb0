"""What must hold between the snapshot, the languages and the libraries. Each rule yields faults."""

import re
from collections.abc import Iterable, Iterator

# C++ names that have no function of that name in C, and what C has for them.
OTHERWISE_IN_C = {
    "default_generator": "the handle 0",
    "memory_stats": "wick_get_memory_stats",
    "tensor": "wick_tensor_from_data",
    "to_string": "wick_tensor_to_string",
    "dtype_of": "no templates",
    "is_floating_point": "the codes",
    "is_complex": "the codes",
    "default_collate": "stack",
    "device_count": "wick_cuda_device_count",
    "external_files": "wick_onnx_external_files",
    "generate": "wick_causal_lm_generate",
    "chat_messages_from_json": "messages are JSON text",
    "chat_messages_to_json": "messages are JSON text",
}
# What the program needed to be a client of the public API. C and Go have no use for it yet.
ONLY_IN_CPP = {
    *("read_catalog", "cast_floats", "read_file", "write_file", "check_writable", "json_string"),
    *("valid_utf8_length", "replace_invalid_utf8", "incomplete_utf8_length", "quoted_name"),
    *("quoted_names", "category_name", "is_spreadsheet_formula", "model_type", "summarize"),
    *("list_images", "find_images", "convert_image_mode", "get_local_gpu", "get_idle_resources"),
    *("broadcast_checkpoint", "has_lora", "merged_state_dict", "modality"),
    *("block_info", "block_format_named", "fitting_format"),
    *("is_hub_name", "is_hub_offline", "model_files", "register_copy"),
}
# Classes that Go has no constructor for: bases, and what its slices and maps do.
NOT_MADE_IN_GO = re.compile(
    r"(Base|Layer(?<!coderLayer)|Module|Members|Optimizer|LRScheduler|List|Dict|SkipInit"
    r"|EvalMode|Running|Options|Inputs|Masks|Result|State|Weights|Counts|Group)$"
)


def differences(listed: set[str], present: set[str]) -> Iterator[str]:
    for line in sorted(listed - present):
        yield f"gone or changed, so run `make api`, and say in CHANGELOG.md what to do: {line}"
    for line in sorted(present - listed):
        yield f"new, so run `make api`: {line}"


def _names(pattern: str, lines: Iterable[str]) -> set[str]:
    return {found[1] for line in lines if (found := re.match(pattern, line))}


def gaps_between_languages(cpp: set[str], c: set[str], go: set[str], by_name: str) -> Iterator[str]:
    """`by_name` is the source of the C ABI, which spells out what is made or called by name."""
    c_functions = _names(r"wick_(\w+)\(", c)
    functions = _names(r"wick::(?:[a-z]+::)*([a-z]\w+)\(", cpp)
    for name in sorted(functions - OTHERWISE_IN_C.keys() - ONLY_IN_CPP):
        overloaded = any(other.startswith(f"{name.rstrip('_')}_") for other in c_functions)
        if not (name in c_functions or overloaded or f'"{name}"' in by_name):
            yield f"C lacks {name}"
    made_in_go = _names(r"(?:nn|optim)\.New(\w+)", go)
    for name in sorted(_names(r"wick::(?:nn|optim)::(\w+) class", cpp)):
        if not NOT_MADE_IN_GO.search(name) and name not in made_in_go:
            yield f"Go lacks New{name}"


def unlisted_exports(symbols: str, cpp: set[str], c: set[str]) -> Iterator[str]:
    """`symbols` is what `nm --demangle --just-symbols` prints."""
    known = _names(r"([\w:]+)(?:\(| class)", cpp | c) | {"wick::detail"}
    for symbol in symbols.splitlines():
        name, _, version = symbol.partition("@@")
        name = re.sub(r"^(typeinfo name|typeinfo|vtable) for |^non-virtual thunk to ", "", name)
        parts = re.split(r"[^\w:]", name)[0].split("::")
        listed = any("::".join(parts[: end + 1]) in known for end in range(len(parts)))
        # The Go package has its own check of the binding's version.
        exempt = name.startswith(("WICK_", "wick::operator", "wick_binding_"))
        if not (listed or exempt or "PRIVATE" in version):
            yield f"exported, but not public: {name}"
