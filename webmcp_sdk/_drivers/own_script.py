"""Reads the file that the setting `script` names."""

import os
import re
from pathlib import Path

from webmcp_sdk._core.declare.page_values import SettingMistake

_MODULE_SYNTAX = re.compile(
    r"""^(import\s*[\w{*"'].*(?:from|["'])|export\s+(default|const|let|function|async|class|\{))""",
    re.MULTILINE,
)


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
    if found := _MODULE_SYNTAX.search(text):
        line = text.count("\n", 0, found.start()) + 1
        problem = f"names {path}, whose line {line} has a module's syntax. Bundle it, or use import()."
        raise SettingMistake(("script",), problem)
    return text
