"""The docs, the examples and the wheel, as a new user meets them."""

import json
import re
import runpy
import shutil
import zipfile
from dataclasses import fields

import pytest

from manille_train import dmc, ppo
from scenes import PRESETS, ROOT, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPETS = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
]


@pytest.mark.parametrize("code", SNIPPETS)
def test_the_docs_code_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.sub(r"minutes=\d+", "minutes=1e-9, games=16, evaluations=0", code), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_encodings_page_is_current():
    generated = runpy.run_path(ROOT / "docs" / "generate.py")["page"]()
    assert (ROOT / "docs" / "encodings.md").read_text() == generated


def test_every_setting_is_in_the_docs():
    page = (ROOT / "docs" / "training.md").read_text("utf-8")
    names = {field.name for trainer in (ppo, dmc) for field in fields(trainer.Settings)}
    assert {name for name in names if f"`{name}`" not in page} == set()


def test_the_examples(tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=lambda *_: ["runs"])
    python("own_network.py", "--minutes", 0.001, cwd=folder)
    for agent in ("own_network:agent", "own_agent:Greedy"):
        command = ("-P", "-m", "manille_app", "eval", agent, "basic", "--deals", 5, "--json")
        assert json.loads(python(*command, cwd=folder).stdout)["a"] == agent


def test_importing_and_playing_do_not_load_torch():
    script = """
import sys
import manille_agents, manille_env, manille_eval
manille_eval.evaluate("policy", "expert", deals=1)
print("torch" in sys.modules)
"""
    assert python("-c", script).stdout == "False\n"


def test_the_wheel_has_every_package_and_policy(tmp_path):
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        sizes = {file.filename: file.file_size for file in wheel.infolist()}
    for package in ("env", "agents", "eval", "train", "app"):
        assert {f"manille_{package}/__init__.py", f"manille_{package}/py.typed"} <= set(sizes)
    assert any(name.endswith("licenses/LICENSE") for name in sizes)
    for preset in PRESETS:
        assert 0 < sizes[f"manille_agents/weights/policy-v1-{preset}.safetensors"] < 5e6
    page = [file for file in (ROOT / "app/manille_app/table/page").rglob("*") if file.is_file()]
    assert sizes.keys() >= {file.relative_to(ROOT / "app").as_posix() for file in page} != set()


def test_compiled_code_notices_a_change_in_another_file(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from manille_env.kernel.jit import entry\nfrom callee import answer\n"
        "@entry\ndef ask():\n    return answer()\nprint(ask(), len(ask.stats.cache_hits))"
    )
    printed = []
    for answer in (1, 1, 22):
        (tmp_path / "callee.py").write_text(
            f"from manille_env.kernel.jit import kernel\n@kernel\ndef answer(): return {answer}"
        )
        printed.append(python(tmp_path / "caller.py").stdout.strip())
    assert printed == ["1 0", "1 1", "22 0"]
