"""The rules of docs/architecture.md about which file may use which."""

import ast
import inspect
import pkgutil
import re
from types import ModuleType

import pytest

import pcfgrs
from conftest import ROOT

PACKAGE, SOURCE = ROOT / "python" / "pcfgrs", ROOT / "src"
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text(encoding="utf-8"))
    )
    for path in PACKAGE.rglob("*.py")
}
COMMAND_MODULES = [module for module in MODULES if module.startswith("pcfgrs.cli")]
# Opening files, progress bars and writing tables are a command's own business.
PLUMBING = (
    "pcfgrs.cli",
    "pcfgrs._base.",
    *(f"pcfgrs.formats.{name}." for name in ("kinds", "listings", "parquet", "tables")),
)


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
    assert {module for module in MODULES if "pcfgrs" in imports(module)} <= {*COMMAND_MODULES}


def test_no_class_has_the_shared_lock_of_cached_property():
    assert [name for name, tree in MODULES.items() if "'cached_property'" in ast.dump(tree)] == []


def documented():
    """The functions and classes that the package exports, or that the API reference lists."""
    found = [getattr(pcfgrs, name) for name in pcfgrs.__all__]
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for entry in map(pkgutil.resolve_name, re.findall(r"(?m)^::: (\S+)", reference)):
        names = getattr(entry, "__all__", ())
        if inspect.ismodule(entry) and not names:
            names = [name for name in vars(entry) if not name.startswith("_")]
        found += [entry, *(getattr(entry, name) for name in names)]
    return found


def private_uses(code, public):
    """What a command's code uses of the package that a user's script could not."""
    for node in ast.walk(code):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            if re.match(r"_(?!fields|asdict|replace)[a-z]", node.attr):
                yield node.attr
        elif isinstance(node, ast.Import | ast.ImportFrom):
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (home + alias.name for alias in node.names)
            yield from (it for it in names if it.startswith("pcfgrs.") and is_private(it, public))


def is_private(name, public):
    """Constants and type aliases may come from any open module, since they only declare options."""
    if re.search(r"\._(?!base\.)[a-z]", name):
        return True
    value = pkgutil.resolve_name(name)
    is_code = inspect.isroutine(value) or issubclass(type(value), type | ModuleType)
    return is_code and value not in public and not name.startswith(PLUMBING)


def test_commands_use_public_calls():
    public = documented()
    found = {module: list(private_uses(MODULES[module], public)) for module in COMMAND_MODULES}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "code",
    [
        "grammar._core",
        "import pcfgrs._core",
        "from pcfgrs import _core",
        "from pcfgrs._core import Parser",
        "from pcfgrs._cluster import CHUNK",
        "from pcfgrs.grammar.grammar import _name",
        "from pcfgrs.grammar import induction",
        "from pcfgrs.incremental.states import Engine",
        "def run():\n    from pcfgrs.grammar.induction import from_treebank",
    ],
)
def test_a_private_use_would_be_noticed(code):
    assert len(list(private_uses(ast.parse(code), documented()))) == 1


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
