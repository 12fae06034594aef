"""Reads the file that the setting `script` names."""

import os
import re
from pathlib import Path

from webmcp_sdk._core.declare.page_values import SettingMistake
from webmcp_sdk._core.packages import require
from webmcp_sdk._core.publish.runtime import own_script


def read_script(path: object) -> str:
    """The text of the owner's script. Raises SettingMistake."""
    if path is None:
        return ""
    if not isinstance(path, str | os.PathLike):
        raise SettingMistake(("script",), 'is not a file\'s path. Write it like "tools.js".')
    try:
        text = Path(path).read_text("utf-8-sig")
    except OSError as error:
        problem = f"names {Path(path).absolute()}, which cannot be read ({error.strerror}). Correct the path."
        raise SettingMistake(("script",), problem) from None
    except UnicodeError:
        raise SettingMistake(("script",), f"names {path}, which is not UTF-8. Save it as UTF-8.") from None
    _check_syntax(path, text)
    return text


def _check_syntax(path: object, text: str) -> None:
    """Compiles the script without running it.

    On some pages it shares one file with the SDK's script, where a mistake would stop every tool.
    """
    require("The setting `script`", "dukpy")
    import dukpy

    try:
        dukpy.evaljs(f"void {own_script(text)}")
    except dukpy.JSRuntimeError as error:
        reason, _, place = str(error).partition("\n")
        lines = text.rstrip().split("\n")
        found = re.search(r":(\d+):", place)
        # An unclosed bracket is reported past the last line.
        line = min(int(found[1]), len(lines)) if found else len(lines)
        if re.match(r"\s*(import|export)\b", lines[line - 1]):
            problem = "has a module's syntax. Bundle it, or use import()."
        else:
            problem = f"is not valid in a strict JavaScript function ({reason}). Correct it."
        raise SettingMistake(("script",), f"names {path}, whose line {line} {problem}") from None
