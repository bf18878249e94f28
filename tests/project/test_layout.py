"""The rules of docs/architecture.md about which file may use which."""

import ast
import re

from conftest import ROOT

PACKAGE, SOURCE = ROOT / "python" / "pcfgrs", ROOT / "src"
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text(encoding="utf-8"))
    )
    for path in PACKAGE.rglob("*.py")
}


def imports(module):
    """The modules of the package that one imports, inside functions and for types too."""
    found = set()
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parts = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {part if part in MODULES else node.module for part in parts}
    return found & MODULES.keys() - {module}


def circles(uses):
    """The files that reach themselves, of a mapping from each file to those that it uses."""
    uses = dict(uses)
    while True:
        used = set().union(*uses.values())
        inner = {
            name: others for name, others in uses.items() if name in used and others & uses.keys()
        }
        if len(inner) == len(uses):
            return {name: others & inner.keys() for name, others in inner.items()}
        uses = inner


def rust_code(path):
    return re.sub(
        r"(?m)//.*$", "", path.read_text(encoding="utf-8").split("#[cfg(test)]\nmod tests {")[0]
    )


def test_python_files_import_in_one_direction():
    assert circles({module: imports(module) for module in MODULES}) == {}
    assert all(".cli" in module for module in MODULES if "pcfgrs" in imports(module))


def test_no_class_has_the_shared_lock_of_cached_property():
    assert [name for name, tree in MODULES.items() if "'cached_property'" in ast.dump(tree)] == []


def test_commands_use_public_calls():
    private = [
        f"{module}: {node.attr}"
        for module, tree in MODULES.items()
        if module.startswith("pcfgrs.cli")
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and re.match(r"_(?!fields|asdict|replace)[a-z]", node.attr)
        and ast.unparse(node.value) != "self"
    ]
    assert private == []


def test_a_rust_module_uses_only_those_above_it():
    order = re.findall(r"(?m)^(?:pub )?mod (\w+);", (SOURCE / "lib.rs").read_text(encoding="utf-8"))
    blocks = (SOURCE / "lib.rs").read_text(encoding="utf-8").split("\n\n")
    rank = {
        name: at for at, block in enumerate(blocks) for name in order if f"mod {name};" in block
    }
    upward = [
        f"{path.relative_to(SOURCE)} uses {used}"
        for path in SOURCE.rglob("*.rs")
        if (own := path.relative_to(SOURCE).parts[0].removesuffix(".rs")) in rank
        for used in set(re.findall(r"crate::(\w+)", rust_code(path)))
        if rank.get(used, 0) > rank[own]
    ]
    assert upward == []


def test_rust_siblings_import_in_one_direction():
    uses = {
        path: {
            path.with_name(f"{name}.rs") for name in re.findall(r"super::(\w+)", rust_code(path))
        }
        for path in SOURCE.rglob("*.rs")
    }
    assert circles(uses) == {}
