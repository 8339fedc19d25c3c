"""Tests run the product as it ships. They pass a size as an argument, and give a fault its real cause."""

import ast

from agents.plugins import OURS
from tests.support import ROOT

# What no real cause can bring about at the right moment, by file and by what is replaced.
ALLOWED = {
    ("agents/test_gymnasium.py", "sys.modules"),  # An installed package has to seem absent.
    ("fieldwork/test_answers.py", "'studies.fieldwork.respond.record'"),  # The server fails just before it commits.
    ("fieldwork/test_jobs.py", "'studies.storage.files.os.fsync'"),  # The disk is full.
    ("fieldwork/test_prolific_api.py", "time"),  # The clock tells how long a command waits.
    ("fieldwork/test_viewings.py", "timezone"),  # The clock stands still.
    ("studies/console/test_results.py", "module"),  # An erasure comes between two steps of a job.
}
REPLACING = ("setattr", "delattr", "setitem", "delitem")


def patches(source):
    """What a test file replaces by monkeypatch, by mock, or by assigning to something that it imports from us."""
    nodes, ours = list(ast.walk(ast.parse(source))), set()
    for node in (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)):
        for alias in node.names:
            path = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
            if "mock" in path:
                yield "mock"
            if path[0] in OURS:
                ours.add(alias.asname or alias.name.partition(".")[0])
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in REPLACING:
            if not ast.unparse(node).startswith("monkeypatch.setattr(sys, 'path'"):
                yield ast.unparse(node.args[0])
        elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            owner = ast.unparse(node.value)
            if all(map(str.isidentifier, names := owner.split("."))) and names[0] in ours:
                yield owner


def test_no_test_patches_the_product():
    tests = ROOT / "tests"
    sources = {file.relative_to(tests).as_posix(): file.read_text(encoding="utf-8") for file in tests.rglob("*.py")}
    assert {(name, what) for name, source in sources.items() for what in patches(source)} == ALLOWED


def test_each_way_to_patch_is_found():
    source = "from unittest import mock; from agents import a; a.B = 1; a.C['d'] = 2; monkeypatch.setattr(e, 'f', 3)"
    assert sorted(patches(source)) == ["a", "a.C", "e", "mock"]
