"""The manual's samples run, and what it names exists."""

import re
from pathlib import Path

import pytest

from memfold_engine.settings import Settings
from tests.support.llm import ScriptedLlm

ROOT = Path(__file__).parents[2]
PAGES = {page: page.read_text(encoding="utf-8") for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
SAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page, text in PAGES.items()
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.S), 1)
]


@pytest.mark.parametrize("code", SAMPLES)
def test_a_python_sample_runs_without_error(code, request, server_url, monkeypatch):
    monkeypatch.setenv("MEMFOLD_URL", server_url)
    if "Producer" in code:
        monkeypatch.setenv("MEMFOLD_REDIS_URL", request.getfixturevalue("redis_url"))
    Path("examples").symlink_to(ROOT / "examples")
    with ScriptedLlm(lambda _: "Welcome to Lisbon!") as llm:
        monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        exec(compile(code, request.node.name, "exec"), {"__name__": "__main__"})
    assert len(llm.requests) == code.count("completions.create")


def test_every_link_leads_somewhere():
    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_settings_that_are_documented_are_those_that_exist():
    documented = set(re.findall(r"`MEMFOLD_(\w+)`", PAGES[ROOT / "docs" / "configuration.md"]))
    assert documented == {name.upper() for name in Settings.model_fields} | {"URL"}
