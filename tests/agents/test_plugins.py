import sys

import pytest

from agents import AgentError, plugins

LIGHT = """
import beside_it
from agents import plugins
print("hello")
plugins.announce("toy", "a", beside_it.N, lambda: 0)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    for name in ("light_one", "heavy_one", "beside_it"):
        sys.modules.pop(name, None)


def test_only_light_plugins_are_imported_and_broken_ones_are_named(folder, monkeypatch):
    sources = {
        "light_one": LIGHT,
        "beside_it": "N = 1",
        "heavy_one": "import sys; sys.modules.setdefault('torch', sys)",
        "raising": "1 / 0",
        "dying": "import os; os._exit(3)",
    }
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    monkeypatch.setenv(plugins.VARIABLE, f"light_one, {folder}/heavy_one.py,raising,dying,absent")
    plugins.load_light()
    assert ("light_one" in sys.modules, "heavy_one" in sys.modules) == (True, False)
    assert plugins.problems() == [
        "the plugin raising cannot be loaded: ZeroDivisionError: division by zero",
        "the plugin dying cannot be loaded: importing it ends the process, with status 3",
        "the plugin absent cannot be loaded: Python finds no such module",
    ]


def test_a_description_is_kept_until_a_file_that_the_plugin_imports_is_edited(folder, monkeypatch):
    (folder / "light_one.py").write_text(LIGHT + "open('imports', 'a').write('x')")
    (folder / "beside_it.py").write_text("N = 1")
    monkeypatch.setenv(plugins.VARIABLE, "light_one")
    (first,) = plugins.described()
    plugins._descriptions.clear()
    assert plugins.described() == [first]
    assert (first.announced, (folder / "imports").read_text()) == ({"toy": {"a": 1}}, "x")
    (folder / "beside_it.py").write_text("N = 2")
    (second,) = plugins.described()
    assert second.announced == {"toy": {"a": 2}}
    assert second.source != first.source


def test_an_installed_package_is_found_by_its_entry_point(folder):
    (folder / "light_one.py").write_text("")
    (info := folder / "toy-1.2.dist-info").mkdir()
    (info / "METADATA").write_text("Name: toy\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[secondguess.plugins]\ntoy = light_one\n")
    sys.path.append(str(folder))
    assert [(each.module, each.version, each.problem) for each in plugins.described()] == [("light_one", "1.2", "")]


def test_a_plugin_that_fails_only_beside_another_is_named(folder, monkeypatch):
    (folder / "light_one.py").write_text("")
    (folder / "beside_it.py").write_text("import sys\nassert 'light_one' not in sys.modules, 'it clashes'")
    monkeypatch.setenv(plugins.VARIABLE, "light_one,beside_it")
    with pytest.raises(AgentError, match="the plugin beside_it cannot be loaded: it clashes"):
        plugins.load_light()
