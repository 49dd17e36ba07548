"""`report.html` in Chromium, from a file."""

import json
import random
from contextlib import contextmanager
from importlib import resources

from playwright.sync_api import expect

from tests.support.browser import browser_page
from tests.support.model_server import call, in_turn
from tests.support.study import Study

ANSWER = """# Notes on {word}

Some **bold** text <script>document.title = "ran"</script><img src="http://127.0.0.1:9/a.png">

![far](http://127.0.0.1:9/b.png) ![near](plot.svg) [link](javascript:alert(1))

- one
  - nested

| x | y |
|---|---|
| 1 | {word} |
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="9"><script>console.error("ran")</script></svg>'


@contextmanager
def opened(folder, place="", **context):
    """It must neither complain nor ask for anything."""
    address, troubles = (folder / "report.html").as_uri(), []
    with browser_page(**context) as page:
        page.on("console", lambda said: troubles.append(said.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda asked: asked.url.startswith((address, "data:")) or troubles.append(asked.url))
        page.goto(address + place)
        yield page
    assert troubles == []


def test_search_filters_sorting_a_case_and_its_diff(project):
    project.cases(*"abc")
    for name, level in zip("abc", ("easy", "easy", "hard"), strict=True):
        project.write({f"cases/{name}/annotations.yaml": {"level": level}, f"{name}.md": ANSWER.format(word=name * 3)})
    project.write({"plot.svg": SVG})
    project.agent(f"cp {project.root}/$1.md output/a.md; cp {project.root}/plot.svg output; seq 50000 > output/long")
    project.checks(kind="return 'rude' not in outputs['output_content'], 'read it'")
    project.run("--run-id", "old")
    project.write({"c.md": ANSWER.format(word="rude")})
    run = project.run("--baseline", "old", thresholds={"kind": {"min_pass_rate": 1}})
    with opened(run.folder) as page:
        names, case = page.locator("#grid tbody a"), page.get_by_role("dialog")
        expect(names).to_have_text(["c", "a", "b"])
        page.get_by_role("button", name="Case", exact=True).click()
        expect(names).to_have_text(["a", "b", "c"])
        for name, choice in (("Outcome", "regressed"), ("Judge", "kind failed"), ("Annotation", "level: hard")):
            page.get_by_label(name, exact=True).select_option(label=choice)
            expect(names).to_have_text(["c"])
            page.get_by_label(name, exact=True).select_option(index=0)
        expect(page.locator("#breakdown").get_by_role("row", name="easy")).to_contain_text("100%2/2")
        page.locator("h1").click()
        page.keyboard.type("/RUDE\n\n")
        expect(names).to_have_text(["c"])
        expect(case.get_by_role("heading", name="Notes on rude")).to_be_visible()
        expect(case.locator(".prose li li")).to_have_text("nested")
        expect(case.locator(".prose td")).to_have_text(["1", "rude"])
        expect(case.locator(".prose")).to_contain_text('<script>document.title = "ran"</script>')
        assert case.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)") == [40, 40]
        expect(case.locator("a, script")).to_have_count(0)
        expect(case.locator(".diff mark")).to_have_text(["ccc", "rude"] * 2)
        expect(case).to_contain_text("Cut: the end is left out. The whole is in cases/c/output/long.")
        assert page.url.endswith("#case=c")
        page.keyboard.press("Escape")
        expect(names.first).to_be_focused()
    with opened(run.folder, java_script_enabled=False, viewport={"width": 375, "height": 700}) as page:
        expect(page.locator("header")).to_contain_text(run.summary["gate"]["checks"][1]["reason"])
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_task_shows_its_patch_and_checks_under_each_condition(tmp_path):
    study = Study(tmp_path)
    study.configure(variants={"w": {}}, evaluation={"commands": ["echo 3 broke; false"]})
    study.check("echo three >> app.py", forbidden_paths=["app.py"])
    with opened(study.last.folder, "#case=t__v") as page:
        case = page.get_by_role("dialog")
        expect(case.locator(".patch .added")).to_have_text("+three")
        expect(case.locator(".check[open] pre")).to_contain_text(["3 broke", 'touched_forbidden_paths: ["app.py"]'])
        page.keyboard.press("j")
        expect(case.get_by_role("heading", level=2)).to_contain_text("t__w")
        page.keyboard.press("Escape")
        page.get_by_label("Condition", exact=True).select_option(label="w")
        expect(page.locator("#grid tbody a")).to_have_text(["t__w"])


def test_the_timeline_has_calls_subagents_and_denials(claude):
    spawn = call(
        "Agent", description="Look", prompt="SUBTASK", subagent_type="general-purpose", run_in_background=False
    )
    main = in_turn(spawn, call("Write", file_path="locked.txt", content="x"), "All **done**.")
    subagent = in_turn(claude.shell("echo found", "Looking."), "It is 42.")

    def script(request):
        return (subagent if "SUBTASK" in json.dumps(request.body["messages"][0]) else main)(request)

    run = claude.run(script, permissions={"allow": ["Bash(echo:*)"]})
    with opened(run.folder, "#case=ada") as page:
        expect(page.locator(".step.call .subagent .step")).to_contain_text(["Looking.", "echo found", "It is 42."])
        expect(page.locator(".step").last.locator("strong")).to_have_text("done")
        expect(page.locator(".check[open]")).to_contain_text("locked.txt")


def test_any_text_can_be_rendered_and_a_diff_loses_no_line():
    folder = resources.files("agent_eval_core.reports") / "templates/html"
    source = "".join((folder / name).read_text() for name in ("dom.js", "markdown.js", "diff.js"))
    chance, pieces = random.Random(1), [*"*_`[]()|#>\\ \n\n\nab", "- ", "1. ", "```", "|-|\n", "\r", "  "]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(80))) + "z" for _ in range(600)]
    each = "(text, at) => (markdown(text), alignedLines(texts.at(at - 1), text))"
    with browser_page() as page:
        aligned = page.evaluate(f"texts => {{ {source}; return texts.map({each}) }}", texts)
    for at, rows in enumerate(aligned):
        sides = ["\n".join(line for line in side if line is not None) for side in zip(*rows, strict=True)]
        assert sides == [texts[at - 1], texts[at]]
