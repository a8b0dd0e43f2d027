#!/usr/bin/env python3
"""Checks that the C code's dependencies point one way, and that a type's name has one meaning.

A module is a .c file with its header. Calls are followed as well as includes, so that a header which several
files share hides no cycle.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# Each folder may use only itself and those before it.
LAYERS = (
    "base/ estimators/ engine/ schema/ formats/ "
    "server/system/ server/store/ server/jobs/ server/http/ server/web/ server/api/ server/main"
).split()

INCLUDE = re.compile(r'^#include "(.+)\.h"', re.M)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
# clang-format starts every definition, and nothing else that matches, in the first column.
EXPORT = re.compile(
    r"^(?!.*\b(?:static|typedef|ALWAYS_INLINE)\b)\w[\w *]*[ *](\w+)(?:\([^;{]*\{|(?:\[\w*\])? =)", re.M
)
TYPE = re.compile(r"^(?:\}|typedef [\w *]+?|typedef \w+ \{.*\}) \*?([A-Z]\w*)(?:;|\()", re.M)
NAME = re.compile(r"(?<![\w.>])\w+")


Graph = dict[str, set[str]]


def read_modules(project: Path, suffixes: str) -> dict[str, str]:
    modules: dict[str, str] = defaultdict(str)
    for folder in {layer.split("/")[0] for layer in LAYERS}:
        for path in (project / folder).rglob(f"*.[{suffixes}]"):
            if "node_modules" not in path.parts:
                modules[str(path.relative_to(project).with_suffix(""))] += path.read_text()
    return dict(sorted(modules.items()))


def includes(modules: dict[str, str]) -> Graph:
    return {module: set(INCLUDE.findall(text)) - {module} for module, text in modules.items()}


def calls(sources: dict[str, str]) -> Graph:
    code = {module: COMMENT_OR_LITERAL.sub("", text) for module, text in sources.items()}
    # A name of one word may well be a local variable's.
    home = {name: module for module, text in code.items() for name in EXPORT.findall(text) if "_" in name}
    return {
        module: {home[name] for name in NAME.findall(text) if name in home} - {module}
        for module, text in code.items()
    }


def layer_faults(uses: Graph) -> Iterator[str]:
    rank = {module: i for module in uses for i, layer in enumerate(LAYERS) if module.startswith(layer)}
    for module, used in uses.items():
        if module not in rank:
            yield f"{module} is in no layer"
            continue
        yield from (
            f"{module} uses {other}, of a later layer" for other in used if rank.get(other, 0) > rank[module]
        )


def cycles(uses: Graph) -> Iterator[str]:
    remaining = {module: sorted(used) for module, used in uses.items()}
    while True:
        try:
            graphlib.TopologicalSorter(remaining).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield "a cycle: " + " -> ".join(cycle)
            remaining[cycle[0]].remove(cycle[1])


def shared_type_names(modules: dict[str, str]) -> Iterator[str]:
    homes = defaultdict(set)
    for module, text in modules.items():
        for name in TYPE.findall(text):
            homes[name].add(module)
    for name, found in sorted(homes.items()):
        if len(found) > 1:
            yield f"the type {name} has several meanings: {', '.join(sorted(found))}"


def faults(project: Path) -> list[str]:
    modules = read_modules(project, "ch")
    found = list(shared_type_names(modules))
    for relation, graph in ("includes", includes(modules)), ("calls", calls(read_modules(project, "c"))):
        found += (f"{relation}: {fault}" for fault in (*layer_faults(graph), *cycles(graph)))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
