"""What has been released keeps working: names, import paths, parameters, flags and routes.

At a release, run this file to add the new surface to tests/golden/surface.json.
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import re

import pytest
import yaml

from manille_app.cli import main
from scenes import ROOT

RELEASED = ROOT / "tests/golden/surface.json"
PACKAGES = ("manille_env", "manille_agents", "manille_eval", "manille_train", "manille_app")
# Users are handed these, and never construct them.
HANDED = {
    "AgentError",
    "Benchmark",
    "Comparison",
    "CrossPlay",
    "DealResults",
    "Encoding",
    "Evaluation",
}
HANDED |= {"Exploitability", "Snapshot", "Tournament", "View", "Views"}
ANYWHERE = ("POSITIONAL_OR_KEYWORD", "POSITIONAL_ONLY")
REFERENCE = yaml.safe_load((ROOT / "mkdocs.yml").read_text())["plugins"][-1]["mkdocstrings"]
HIDDEN = "|".join(f[1:] for f in REFERENCE["handlers"]["python"]["options"]["filters"])


def public_modules():
    for package in PACKAGES:
        top = importlib.import_module(package).__path__[0]
        for file in sorted((ROOT / top).rglob("*.py")):
            if re.search(r"^__all__", file.read_text(), re.MULTILINE):
                parts = file.relative_to(ROOT / top).with_suffix("").parts
                yield ".".join([package, *parts]).removesuffix(".__init__")


def parameters(function, with_values=True):
    """Each is its name, its kind, and its default. Tuned settings may get better defaults."""
    listed = []
    for name, parameter in inspect.signature(function).parameters.items():
        default = parameter.default
        shown = None if default is parameter.empty else repr(default) if with_values else "any"
        listed.append([name, parameter.kind.name, shown])
    return listed


def members(kind):
    names = (
        {field.name for field in dataclasses.fields(kind)}
        if hasattr(kind, "__dataclass_fields__")
        else set()
    )
    for base in kind.__mro__:
        if base.__module__.startswith("manille_"):
            names |= set(vars(base))
    return sorted(name for name in names if not re.search(HIDDEN, name))


def describe(path, thing):
    """The parameters of each callable under `path`, and None for everything else."""
    if not inspect.isclass(thing):
        return {path: parameters(thing) if inspect.isroutine(thing) else None}
    built = thing.__name__ not in HANDED and not issubclass(thing, BaseException)
    built &= not getattr(thing, "_is_protocol", False)
    found = {path: parameters(thing, "Settings" not in path) if built else None}
    for name in members(thing):
        member = getattr(thing, name, None)
        found[f"{path}.{name}"] = parameters(member) if inspect.isroutine(member) else None
    return found


def exported():
    found = {}
    for module in map(importlib.import_module, public_modules()):
        for name in module.__all__:
            thing = getattr(module, name)
            found |= describe(f"{module.__name__}:{name}", thing)
            if inspect.isclass(thing) or inspect.isfunction(thing):
                found.setdefault(f"{thing.__module__}:{thing.__name__}", None)
    return found


def find(path):
    """`describe` for a released path, which need not be where the thing is now defined."""
    module, _, name = path.partition(":")
    name = name.partition(".")[0]
    return describe(f"{module}:{name}", getattr(importlib.import_module(module), name))[path]


def help_of(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    return printed.getvalue()


def flags(command):
    return sorted(set(re.findall(r"--[a-z][a-z-]*[a-z]", help_of(command))))


def routes():
    folder = ROOT / importlib.import_module("manille_app.table").__path__[0]
    source = "".join(file.read_text() for file in folder.rglob("*.py"))
    found = re.findall(r'@\w+\.(get|post|put|delete)\("([^"]+)"', source)
    return sorted(f"{method} {re.sub(r'{[a-z_]+}', '{}', path)}" for method, path in found)


def breaks(old, new):
    """How calls that fitted the parameters `old` would fail, or differ, under `new`."""
    now = {name: (index, kind, default) for index, (name, kind, default) in enumerate(new)}
    for index, (name, kind, default) in enumerate(old):
        if name not in now:
            yield f"{name} is gone"
        elif kind in ANYWHERE and now[name][:2] not in ((index, kind), (index, ANYWHERE[0])):
            yield f"{name} has moved"
        elif default is not None and now[name][2] != default:
            yield f"{name} has another default"
    for name, kind, default in new:
        if default is None and not kind.startswith("VAR") and name not in (p[0] for p in old):
            yield f"{name} is new and required"


@pytest.fixture(scope="module")
def released():
    return json.loads(RELEASED.read_text())


def test_released_names_keep_their_paths_and_parameters(released):
    faults = []
    for path, old in released["names"].items():
        try:
            new = find(path)
        except (ImportError, AttributeError, KeyError):
            faults.append(f"{path} is gone")
        else:
            faults += [f"{path}: {fault}" for fault in breaks(old, new or [])] if old else []
    assert faults == []


def test_released_commands_keep_their_flags(released):
    for command, old in released["flags"].items():
        assert set(old) <= set(flags(command)), command


def test_released_routes_are_still_served(released):
    assert set(released["routes"]) <= set(routes())


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, None),
        (lambda a, *, c=2: 0, "b is gone"),
        (lambda a, *, b=1, c=2: 0, "b has moved"),
        (lambda a, b=1, *, c=3: 0, "c has another default"),
        (lambda a, b=1, *, c=2, d: 0, "d is new and required"),
    ],
)
def test_the_check_notices_a_break(changed, fault):
    old = parameters(lambda a, b=1, *, c=2: 0)
    assert next(breaks(old, parameters(changed)), None) == fault


if __name__ == "__main__":
    commands = [*re.findall(r"^  (\w+) ", help_of(""), re.MULTILINE), "train dmc"]
    before = json.loads(RELEASED.read_text())["names"] if RELEASED.exists() else {}
    surface = {
        "names": before | exported(),
        "flags": {command: flags(command) for command in commands},
        "routes": dict.fromkeys(routes()),
    }
    parts = (
        f'"{part}": {{\n'
        + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items())
        for part, rows in surface.items()
    )
    RELEASED.write_text("{" + "\n},\n".join(parts) + "\n}}\n")
