"""`webmcp call`."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer
from typer import Argument, Option

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.cli import stop

if TYPE_CHECKING:
    from webmcp_sdk._toolkit.call.browser_call import MadeCall

_EXAMPLE = """write them like '{"query": "hat"}'"""


def command(
    url: Annotated[str, Argument(metavar="URL", help="A page of the running site that offers the tool.")],
    tool: Annotated[str, Argument(metavar="TOOL", help="The tool's name.")],
    arguments: Annotated[
        str, Argument(metavar="[JSON]", help="The arguments as a JSON object, or - to read them from input.")
    ] = "{}",
    explain: Annotated[
        bool,
        Option("--explain", help="Show the requests, what each selector matched, and the deciding rule."),
    ] = False,
    sign_in: Annotated[
        Path | None, Option(metavar="FILE", help="A saved sign-in: Playwright's storage state.")
    ] = None,
    save_sign_in: Annotated[
        Path | None, Option(metavar="FILE", help="After a call that is ok, save the sign-in for --sign-in.")
    ] = None,
    decline: Annotated[bool, Option("--decline", help="Say no if the tool asks for confirmation.")] = False,
) -> None:
    """Call one tool in a real browser, and print its result. The status is 1 unless the outcome is ok."""
    from webmcp_sdk._toolkit.browser.sign_in import check_savable, load_sign_in, store_sign_in

    _check_url(url)
    values = _parse(sys.stdin.buffer.read() if arguments == "-" else arguments)
    state = load_sign_in(sign_in) if sign_in else None
    if save_sign_in:
        check_savable(save_sign_in)
    try:
        made = _call_and_print(url, tool, values, state, explain=explain, accept=not decline)
        if save_sign_in and made.outcome == "ok":
            store_sign_in(save_sign_in, made.state)
    except CannotRun as error:
        stop(str(error), status=1)  # 2 is for a wrong command line
    raise typer.Exit(0 if made.outcome == "ok" else 1)


def _call_and_print(
    url: str, tool: str, values: dict[str, Any], state: dict[str, Any] | None, *, explain: bool, accept: bool
) -> "MadeCall":
    import asyncio

    from webmcp_sdk._toolkit.browser.launch import NO_PLAYWRIGHT

    if find_spec("playwright") is None:
        raise CannotRun(NO_PLAYWRIGHT)
    from webmcp_sdk._toolkit.call.browser_call import call_in_browser
    from webmcp_sdk._toolkit.call.report import explained, masker_for, remarks

    made = asyncio.run(call_in_browser(url, tool, values, state, explain=explain, accept=accept))
    masker = masker_for(made, state)
    for line in [*remarks(made, masker), *(explained(made, masker) if explain else ())]:
        print(line, file=sys.stderr)
    # Text that the terminal's encoding lacks would be escaped in a way that JSON does not know.
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    print(json.dumps(made.call.result, indent=2, ensure_ascii=not is_utf8))
    return made


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    except ValueError:
        pass
    raise CannotRun("name the site first, as in `webmcp call http://localhost:8080 search`.")


def _parse(text: str | bytes) -> dict[str, Any]:
    """Errors never quote the text, which may hold a password."""

    def refuse(constant: str) -> None:
        raise CannotRun(f"the arguments have {constant}, which JSON lacks: use a number.")

    try:
        values = json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        place = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise CannotRun(f"the arguments are not JSON ({place}): {_EXAMPLE}.") from None
    except (ValueError, RecursionError):
        raise CannotRun(f"the arguments are not JSON: {_EXAMPLE}.") from None
    if not isinstance(values, dict):
        raise CannotRun(f"the arguments are not a JSON object: {_EXAMPLE}.")
    return values
