"""Records a scripted owner's visit with `webmcp record`, and serves the drafts unedited."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.adapters.proxy.running import proxy
from tests.end_to_end.programs import ROOT, run
from tests.examples.recording.owners import PASSWORD, WRONG_PASSWORD
from tests.examples.running import example
from tests.servers import wait_until
from webmcp_sdk.proxy._toolfile import load

WEBMCP = [sys.executable, "-m", "webmcp_sdk"]
SCRIPTED = ["--headless", "--debugging-port", "0"]
SOURCES = ("record", "har")
_SECRET_NAME = re.compile("csrf|nonce|sectok|authorization", re.IGNORECASE)
_PROGRAMS = {
    "gitea": [sys.executable, ROOT / "examples/gitea/forge.py"],
    "dokuwiki": [sys.executable, ROOT / "examples/dokuwiki/wiki.py"],
    "wordpress": ["php", ROOT / "examples/wordpress/blog.php"],
    "node-red": [sys.executable, ROOT / "examples/node-red/flows.py"],
}


def record(command, visit, browser, folder):
    """Runs the command in `folder` while `visit` drives its page. Also saves that visit as visit.har."""
    log = folder / "record.log"
    with log.open("w") as output:
        process = subprocess.Popen([*command, *SCRIPTED], cwd=folder, stdout=output, stderr=output)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"Debugging at (\S+)\n", log.read_text())

    try:
        debugging = wait_until(address, 120)[1]
        browser.start(_drive(browser.playwright.browser_type, debugging, visit, folder)).result(600)
        assert process.wait(120) == 0, log.read_text()
    finally:
        process.kill()
        process.wait()
    return log.read_text()


async def _drive(chromium, debugging, visit, folder):
    connection = await chromium.connect_over_cdp(debugging)
    [context] = connection.contexts
    [page] = context.pages
    context.set_default_timeout(90_000)
    session = await context.new_cdp_session(page)
    await session.send("Network.enable")
    await session.send("Network.setBlockedURLs", {"urls": ["https://*"]})  # such as a welcome guide's images
    await context.tracing.start_har(folder / "visit.har")
    await page.reload()  # as an owner must, after opening the developer tools
    await visit(page)
    await context.tracing.stop_har()
    await page.close()
    await connection.close()


@dataclass
class Draft:
    """An unedited draft behind the proxy, at `url`."""

    url: str
    file: Path
    tasks: Path
    har: Path

    def tool_names(self):
        return {tool.name for tool in load(self.file).tools}

    def leaked(self, *typed):
        """Returns which of the typed texts, and of the visit's passwords, cookies and tokens, it holds."""
        secrets = _secrets_in(self.har)
        assert secrets, "the visit has no cookie or token to look for"
        text = self.file.read_text()
        return [each for each in (*typed, PASSWORD, WRONG_PASSWORD, *secrets) if each in text]

    def replay(self):
        """Runs its task file, and fails unless the task passes."""
        command = [*WEBMCP, "conformance", "--url", self.url, "--tasks", self.tasks]
        return run(*command, env=os.environ | {"WEBMCP_PASSWORD": PASSWORD})


def _secrets_in(har):
    found = set()
    for entry in json.loads(har.read_text())["log"]["entries"]:
        request = entry["request"]
        fields = [
            *request["headers"],
            *request["queryString"],
            *request.get("postData", {}).get("params", ()),
        ]
        found |= {each["value"] for each in fields if _SECRET_NAME.search(each["name"])}
        found |= {cookie["value"] for cookie in request["cookies"]}
    return {value.removeprefix("Bearer ") for value in found if len(value) >= 10}


@dataclass
class Recorded:
    """An example that runs alone at `url`."""

    url: str
    data: Path
    drafts: dict[str, Draft]
    """By their source: `record`, or `har` for `webmcp suggest` on the same visit."""
    program: list
    """The example's command that resets and shows its data."""

    def reset(self):
        httpx.get(self.url, timeout=60)  # DokuWiki first finishes the indexing that a closed page asked for
        self._run("reset")

    def rows(self, table):
        return json.loads(self._run("state"))[table]

    def _run(self, command):
        return run(*self.program, command, env=os.environ | {"EXAMPLE_DATA": str(self.data)})


@contextmanager
def recorded(name, visit, browser, tmp_path_factory):
    """Starts the example with no proxy, records the visit, and serves both drafts."""
    data, folder = tmp_path_factory.mktemp(name), tmp_path_factory.mktemp("drafts")
    with ExitStack() as stack:
        url = stack.enter_context(example(name, data, alone=True))
        record([*WEBMCP, "record", url, *_files("record")], visit, browser, folder)
        run(*WEBMCP, "suggest", "visit.har", *_files("har"), cwd=folder)
        drafts = {}
        for source in SOURCES:
            text = (folder / f"{source}.yaml").read_text()
            served = stack.enter_context(proxy(tmp_path_factory.mktemp(source), text))
            drafts[source] = Draft(
                served.url, served.file, folder / f"{source}-tasks.yaml", folder / "visit.har"
            )
        yield Recorded(url, data, drafts, _PROGRAMS[name])


def _files(source):
    return ["-o", f"{source}.yaml", "--tasks", f"{source}-tasks.yaml"]
