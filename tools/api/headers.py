"""What the installed headers declare, a line for each fact that a program can depend on."""

import re
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import AccessSpecifier, Cursor, CursorKind, Index, TranslationUnit

INCLUDE = Path(__file__).resolve().parents[2] / "include"
CLASSES = (CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.CLASS_TEMPLATE)
FUNCTIONS = (
    *(CursorKind.FUNCTION_DECL, CursorKind.FUNCTION_TEMPLATE, CursorKind.CXX_METHOD),
    *(CursorKind.CONSTRUCTOR, CursorKind.CONVERSION_FUNCTION),
)
ALIASES = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)


def _parse(headers: tuple[str, ...], name: str, standard: str) -> Iterator[Cursor]:
    source = "".join(f"#include <wick/{header}>\n" for header in headers)
    options = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD if name.endswith(".c") else 0
    unit = Index.create().parse(name, [standard, f"-I{INCLUDE}"], [(name, source)], options)
    if problems := list(unit.diagnostics):
        raise SystemExit("\n".join(map(str, problems)))
    for cursor in unit.cursor.get_children():
        if cursor.location.file and Path(cursor.location.file.name).is_relative_to(INCLUDE):
            yield cursor


def _default(cursor: Cursor) -> str:
    _, equals, value = "".join(token.spelling for token in cursor.get_tokens()).partition("=")
    return f" = {value}" if equals else ""


def _signature(function: Cursor) -> str:
    # A call by name takes the parameters' names, so they count too.
    parameters = ", ".join(
        f"{child.type.spelling} {child.spelling}".rstrip() + _default(child)
        for child in function.get_children()
        if child.kind == CursorKind.PARM_DECL
    )
    words = [f"({parameters})"]
    words += ["const"] * function.is_const_method() + ["static"] * function.is_static_method()
    words += ["virtual"] * function.is_virtual_method() + [
        "= 0"
    ] * function.is_pure_virtual_method()
    if function.kind != CursorKind.CONSTRUCTOR:
        words.append(f"-> {function.result_type.spelling}")
    return " ".join(words)


def _members(record: Cursor, name: str) -> Iterator[str]:
    position = 0
    hidden = [AccessSpecifier.PRIVATE] + [AccessSpecifier.PROTECTED] * ("detail::" in name)
    for member in record.get_children():
        if member.access_specifier in hidden:
            continue
        if member.kind == CursorKind.CXX_BASE_SPECIFIER:
            yield f"{name} is a {member.type.spelling}"
        elif member.kind == CursorKind.FIELD_DECL and not member.spelling.endswith("_"):
            # Initialisers and C's layouts go by position.
            yield (
                f"{name} field {position:02}: {member.type.spelling} {member.spelling}"
                + _default(member)
            )
            position += 1
        elif member.kind == CursorKind.FRIEND_DECL:
            for friend in member.get_children():
                yield from _lines(friend, f"{name}::")
        else:
            yield from _lines(member, f"{name}::")


def _lines(cursor: Cursor, scope: str) -> Iterator[str]:
    name = scope + cursor.spelling
    if cursor.kind == CursorKind.NAMESPACE:
        for child in cursor.get_children():
            yield from _lines(child, f"{name}::")
    elif cursor.kind in CLASSES and cursor.is_definition():
        yield f"{name} class"
        yield from _members(cursor, name)
    elif cursor.kind in FUNCTIONS and not cursor.is_deleted_method():
        if "detail::" not in (signature := _signature(cursor)):
            yield name + signature
    elif cursor.kind == CursorKind.ENUM_DECL:
        prefix = f"{name}::" if cursor.is_scoped_enum() else scope
        for value in cursor.get_children():
            if value.kind == CursorKind.ENUM_CONSTANT_DECL:
                yield f"{prefix}{value.spelling} = {value.enum_value}"
    elif cursor.kind in ALIASES:
        yield f"{name} names {cursor.underlying_typedef_type.spelling}"
    elif cursor.kind in (CursorKind.CONCEPT_DECL, CursorKind.VAR_DECL):
        yield name
    elif cursor.kind == CursorKind.MACRO_DEFINITION and not name.endswith("_H"):
        body = " ".join(token.spelling for token in list(cursor.get_tokens())[1:])
        yield f"{name} macro {body}"


def _header_names(suffix: str) -> set[str]:
    found = (path.relative_to(INCLUDE) for path in INCLUDE.rglob(f"*{suffix}"))
    return {f"<{path}>" for path in found if not {"c", "generated"} & set(path.parts)}


def cpp_lines() -> set[str]:
    # The last three are left out of wick.hpp, as their names are ones that programs use too.
    cursors = _parse(
        ("wick.hpp", "models.hpp", "file.hpp", "json.hpp", "text.hpp"), "api.cpp", "-std=c++20"
    )
    lines = {line for cursor in cursors for line in _lines(cursor, "")}
    # Of wick::detail, programs can reach only the members that public classes inherit.
    bases = set(re.findall(r" is a (?:detail::)?(\w+)", "\n".join(lines))) - {"Pinned"}
    inherited = re.compile(rf"wick::detail::({'|'.join(bases)})\b")
    public = {line for line in lines if not line.startswith("wick::detail::")}
    return public | set(filter(inherited.match, lines)) | _header_names(".hpp")


def c_lines() -> set[str]:
    cursors = _parse(("wick.h", "models.h"), "api.c", "-std=c99")
    return {line for cursor in cursors for line in _lines(cursor, "")} | _header_names(".h")
