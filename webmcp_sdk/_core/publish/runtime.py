"""The built browser scripts: the first registers tools, and the second runs their calls."""

from functools import cache
from importlib.resources import files


def first_script(catalog: str, second: str) -> str:
    """Returns the script that pages load.

    `second` is JavaScript: the second script, or a string with its path.
    """
    return f"((INITIAL_CATALOG,CALL_SCRIPT)=>{{{_read('main')}}})({catalog},{second})"


def own_script(text: str) -> str:
    """The owner's `script`, as a function. Its last line may be a comment."""
    return f'function(){{"use strict";{text}\n}}'


@cache
def call_script() -> str:
    """Returns the second script, as a function that defines a CommonJS module."""
    return f'(require,module)=>{{"use strict";{_read("call")}}}'


@cache
def early_script() -> str:
    """Returns the blocking script of `observe_early`."""
    return f'(()=>{{"use strict";{_read("early")}}})()'


@cache
def _read(name: str) -> str:
    return (files("webmcp_sdk") / "_runtime" / "built" / f"{name}.min.js").read_text("ascii")
