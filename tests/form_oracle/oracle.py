"""Submits generated forms as a person, through the script and through ToolClient, and compares the three."""

import json
import multiprocessing
import os
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module

from tests.servers import serving, wait_until
from webmcp_sdk.testing import ToolClient

# Each kind's share of the forms, and how many of them one site has.
KINDS = {"html": (0.7, 50), "django": (0.15, 15), "flask": (0.15, 25)}

# The site answers a person with 204, so each frame keeps its page. A few frames work at once.
PERSON = """async (cases) => {
    const act = (page, step) => {
        const control = page.querySelector(step.selector);
        const row = () => Object.assign(page.createElement("input"), {name: step.add, value: step.type});
        if (step.add) control.append(row());
        else if (step.remove) control.remove();
        else if ("type" in step) control.value = step.type;
        else if ("tick" in step) control.checked != step.tick && control.click();
        else if (!control.multiple) control.value = step.select[0];
        else for (const option of control.options) option.selected = step.select.includes(option.value);
    };
    const submit = async ({page: address, steps, button}) => {
        const frame = Object.assign(document.createElement("iframe"), {src: address, hidden: true});
        await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
        const page = frame.contentDocument;
        for (const step of steps) act(page, step);
        if (button) page.querySelector(button).click();
        else frame.contentWindow.HTMLFormElement.prototype.submit.call(page.getElementById("form"));
    };
    for (let at = 0; at < cases.length; at += 5) await Promise.all(cases.slice(at, at + 5).map(submit));
}"""

AGENT = """async (cases) => {
    document.querySelectorAll("iframe").forEach((frame) => frame.remove());
    const tools = await document.modelContext.getTools(), results = [];
    for (const {name, arguments: input} of cases) {
        results.push(await document.modelContext.executeTool(tools.find((tool) => tool.name == name), input));
    }
    return results;
}"""


@dataclass
class Tally:
    verdicts: Counter = field(default_factory=Counter)  # by kind of form, caller and verdict
    refusals: Counter = field(default_factory=Counter)  # by hazard
    differences: list = field(default_factory=list)

    def judge(self, kind, seed, caller, case, expected, got, result):
        """A refusal is right only if the form has a hazard, and if nothing was sent."""
        is_refused = got is None and result.get("outcome") == "not_dispatched"
        verdict = "agreed" if got == expected else "refused" if is_refused and case.hazard else "differed"
        self.verdicts[kind, caller, verdict] += 1
        if verdict == "refused":
            self.refusals[caller, case.hazard] += 1
        if verdict == "differed":
            self.differences.append(
                f"{caller}, site {seed}: {case}\n  person: {expected}\n  tool:   {got}\n  result: {result}"
            )

    def count(self, caller, verdict):
        return sum(self.verdicts[kind, caller, verdict] for kind in KINDS)

    def __str__(self):
        rows = [*sorted(self.verdicts.items()), *sorted(self.refusals.items())]
        return "\n".join(f"{count:6}  {', '.join(key)}" for key, count in rows)


def _serve(kind, seed, count, pipe, environment):
    """Runs one site, and answers each question with what it has received."""
    os.environ.update(environment)
    app, cases, received = import_module(f"tests.form_oracle.{kind}_site").build(seed, count)
    with serving(app, interface="auto" if kind == "html" else "wsgi") as url:
        pipe.send((url, cases))
        while command := pipe.recv():
            pipe.send(dict(received))
            if command == "take":
                received.clear()


@contextmanager
def _site(kind, seed, count):
    """Yields a site's address, its cases, and a function that asks it what it has received."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        [__name__, "tests.form_oracle.html_site", "tests.form_oracle.flask_site"]
    )
    ours, theirs = processes.Pipe()
    environment = {"WEBMCP_STATE_DIR": f"{os.environ['WEBMCP_STATE_DIR']}/{seed}"}
    process = processes.Process(target=_serve, args=(kind, seed, count, theirs, environment), daemon=True)
    process.start()
    theirs.close()

    def ask(command):
        ours.send(command)
        return ours.recv()

    try:
        yield *ours.recv(), ask
    finally:
        process.kill()
        process.join()
        ours.close()


def compare_site(browser, tally, kind, seed, count, init_script=None):
    """Adds the forms of one generated site to the tally."""
    with _site(kind, seed, count) as (url, cases, ask):
        context = browser.do(browser.playwright.new_context())
        try:
            if init_script:
                browser.do(context.add_init_script(init_script))
            # Not a `Tab`, which listens to every request.
            page = browser.do(context.new_page())
            browser.do(page.goto(url))

            def evaluate(code, argument=None):
                return browser.do(page.evaluate(code, argument))

            wait_until(
                lambda: evaluate("async () => (await document.modelContext.getTools()).length") == count
            )
            evaluate(PERSON, [{"page": one.page, "steps": one.steps, "button": one.button} for one in cases])
            wait_until(lambda: len(ask("look")) == count)
            expected = ask("take")
            invalid = [(one, expected[one.name]) for one in cases if expected[one.name].get("errors")]
            assert not invalid, f"Site {seed} refused the person: {invalid}"

            results = evaluate(AGENT, [{"name": one.name, "arguments": one.arguments} for one in cases])
            outcomes = {"script": (map(json.loads, results), ask("take"))}
        finally:
            browser.do(context.close())
        with ToolClient(url) as client:
            client.http.get("/")
            outcomes["ToolClient"] = [client.call(one.name, **one.arguments) for one in cases], ask("take")

    for caller, (results, received) in outcomes.items():
        for case, result in zip(cases, results, strict=True):
            tally.judge(kind, seed, caller, case, expected[case.name], received.get(case.name), result)


def compare(browser, kind, seed, count):
    """Compares a kind's share of `count` forms."""
    share, per_site = KINDS[kind]
    tally, total = Tally(), round(count * share)
    for start in range(0, total, per_site):
        compare_site(browser, tally, kind, f"{seed}-{kind}-{start}", min(per_site, total - start))
    return tally
