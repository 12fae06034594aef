"""A running site with its tasks: one of the golden sites, or an owner's."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx

from webmcp_sdk import golden_impls
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.conformance.expressions import ExpressionError, fill
from webmcp_sdk._toolkit.conformance.serving import serve
from webmcp_sdk._toolkit.conformance.spans import SpanLog
from webmcp_sdk._toolkit.conformance.taskfile import load, nearest
from webmcp_sdk._toolkit.conformance.tasks import Task, TaskFile, setup_names, variables_in
from webmcp_sdk._toolkit.masking import Masker

GOLDEN_CLOCK = datetime(2026, 10, 20, 10, 5, tzinfo=UTC)
_HOOK_SECONDS = 120


@dataclass(frozen=True)
class Target:
    name: str
    url: str  # of the first page
    file: TaskFile
    facts: Any
    today: str
    reset: Callable[[], object]
    state: Callable[[], dict[str, Any]]
    spans: SpanLog | None = None
    sign_in: dict[str, Any] | None = None  # every attempt starts with it

    @property
    def tasks(self) -> list[Task]:
        return self.file.tasks


def golden_task_files(sites: Sequence[str] = ()) -> dict[str, TaskFile]:
    """Returns the tasks of the named golden sites, or of all."""
    for site in sites:
        if site not in golden_impls.SITES:
            raise CannotRun(f"there is no golden site '{site}': {nearest(site, golden_impls.SITES)}")
    return {site: load(golden_task_path(site)) for site in sites or golden_impls.SITES}


def golden_task_path(site: str) -> Path:
    return (Path(golden_impls.__file__).parent / site / "tasks.yaml").resolve()


def select_tasks(files: Mapping[str, TaskFile], ids: Sequence[str]) -> dict[str, TaskFile]:
    """Returns only the tasks with these ids, and only the sites that have one. No ids means all."""
    known = {task.id for file in files.values() for task in file.tasks}
    for wanted in ids:
        if wanted not in known:
            raise CannotRun(f"there is no task '{wanted}': {nearest(wanted, known)}")
    kept = {site: [task for task in file.tasks if not ids or task.id in ids] for site, file in files.items()}
    return {site: replace(files[site], tasks=tasks) for site, tasks in kept.items() if tasks}


@contextmanager
def golden_target(
    name: str, file: TaskFile, *, seed: int = 0, scale: int = 1, tools: bool = True
) -> Iterator[Target]:
    """Builds and serves a golden site under a fixed clock. It leaves nothing behind."""
    resets = 0

    def reset() -> None:
        nonlocal resets
        resets += 1
        site.reset()

    with tempfile.TemporaryDirectory(prefix="webmcp-", ignore_cleanup_errors=True) as directory:
        spans = SpanLog(patience=5) if tools else None
        options: dict[str, Any] = {}
        if spans:
            options = {
                "store": f"sqlite:///{directory}/calls.sqlite3",
                "service_name": name,
                "visitor": lambda call: (
                    resets
                ),  # every attempt comes from one address, but has its own limits
            }
        site = golden_impls.build(
            name, Path(directory), seed=seed, scale=scale, now=GOLDEN_CLOCK, tools=tools, **options
        )
        if spans:
            spans.listen_to(site.app.state.webmcp)
        with serve(site.app) as origin:
            today = str(GOLDEN_CLOCK.date())
            yield Target(name, origin + site.start_path, file, site.facts, today, reset, site.state, spans)


def site_name(url: str) -> str:
    """Returns what reports call an owner's site."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname + (f":{parts.port}" if parts.port else "")
    except ValueError:
        pass
    raise CannotRun(f"'{url}' is not a web address: give one such as http://localhost:8000.")


@contextmanager
def owner_target(
    url: str, file: TaskFile, *, otlp_port: int | None = None, sign_in: dict[str, Any] | None = None
) -> Iterator[Target]:
    """Wraps a site that is already running. Its spans are checked if it exports them to `otlp_port`."""
    today = str(datetime.now(UTC).date())
    for task in file.tasks:
        if "changes" in task.expect and file.state is None:
            raise CannotRun(f"{task.where}: {task.id} expects changes, so the file needs a 'state' probe.")

    def run(key: str, method: str, hook: dict[str, Any]) -> str:
        try:
            filled = fill(hook, setup_names(file.facts, today))
            return (
                _request(method, url, filled) if "url" in hook else _command(filled["run"], file.path.parent)
            )
        except ExpressionError as error:
            raise CannotRun(str(error)) from None
        except _HookFailed as error:
            masker = Masker()
            masker.learn_given({name: os.environ.get(name) for name in variables_in(hook)})
            raise CannotRun(f"{_where(hook)}: '{key}' failed: {masker.text(str(error))}") from None

    def reset() -> None:
        if file.reset:
            run("reset", "POST", file.reset)

    def state() -> dict[str, Any]:
        if file.state is None:
            return {}
        text = run("state", "GET", file.state)
        try:
            if isinstance(collections := json.loads(text), dict):
                return collections
        except ValueError:
            pass
        problem = f"'state' must give a JSON object of named collections, not {text[:80]!r}"
        raise CannotRun(f"{_where(file.state)}: {problem}")

    with ExitStack() as stack:
        spans = SpanLog(patience=10) if otlp_port else None  # an exporter batches for 5 s by default
        if spans and otlp_port:
            stack.enter_context(serve(spans.otlp_receiver(), otlp_port))
        yield Target(site_name(url), url, file, file.facts, today, reset, state, spans, sign_in)


class _HookFailed(Exception):
    pass


def _where(hook: dict[str, Any]) -> str:
    return str(getattr(next(iter(hook)), "where", ""))


def _request(method: str, base: str, hook: dict[str, Any]) -> str:
    address = urljoin(base, str(hook["url"]))
    shown = f"{method} {site_name(address)}{urlsplit(address).path}"  # a query may hold a token
    headers = {name: str(value) for name, value in hook.get("headers", {}).items()}
    try:
        response = httpx.request(method, address, headers=headers, timeout=_HOOK_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise _HookFailed(f"{shown} got no answer ({type(error).__name__}): is the site running?") from None
    if not response.is_success:
        raise _HookFailed(f"{shown} answered {response.status_code}: check its path and headers.")
    return response.text


def _command(command: str | list[Any], folder: Path) -> str:
    try:
        words = shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
        done = subprocess.run(
            words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_HOOK_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise _HookFailed(f"the command took more than {_HOOK_SECONDS} s.") from None
    except (OSError, ValueError, IndexError) as error:
        raise _HookFailed(f"the command could not start: {error}") from None
    if done.returncode:
        last_line = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
        raise _HookFailed(f"{words[0]} exited with {done.returncode}: {last_line or 'no message'}")
    return done.stdout.decode("utf-8-sig", errors="replace")
