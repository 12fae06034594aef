"""Finds the empty fields that a page's scripts would fill. The script's counterpart is form-scripts.js.

This reads the scripts' text, and form_blanks.py has other signs. It is a guess, and only ever refuses a call.
"""

import re
from collections.abc import Callable, Mapping

from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._toolkit.testing.arguments import NotDispatched
from webmcp_sdk._toolkit.testing.form_blanks import awaits_script, blanks_of
from webmcp_sdk._toolkit.testing.form_changes import Change
from webmcp_sdk._toolkit.testing.form_formats import invalid
from webmcp_sdk._toolkit.testing.form_values import Control, Form

# A larger file is a library or a bundle, where a common name may mean anything.
_SMALL_FILE_CHARS = 20_000
# How far from a variable's declaration an assignment to it is looked for.
_NEARBY_CHARS = 1500
# The attributes with which front-end libraries give a control its value.
_BINDING = re.compile(
    r"v-model|x-model|x-text|x-init|ng-model|wire:model|(v-bind|x-bind)?:(value|checked)|data-bind$"
    r"|data-(initial-?|default-?|original-?)?(value|content|text|html)$"
    r"|data-(initial|selected|current)(-?(value|id))?$"
)
# What follows a control in code that gives it a value, other than an empty one.
_ASSIGNMENT = (
    r"\s*\??\.\s*(?:(?:value|defaultValue|textContent|innerHTML|innerText|checked)\s*=(?!=)"
    r"|(?:val|text|html|setValue|setContent|setData)\("
    r"""|(?:prop|attr|setAttribute)\(\s*["'](?:value|checked)["']\s*,)"""
    r"""(?!\s*(?:\)|""|''|false\b|!1|null\b))"""
)
# What follows a list in code that gives it its choices, or picks one.
_CHOOSING = (
    r"\s*\??\.\s*(?:(?:append|appendChild|replaceChildren)\(|(?:options\.)?add\(\s*new Option"
    r"|selectedIndex\s*=(?!=))"
)


def refuse_scripted_blanks(
    page: LexborHTMLParser,
    form: Form,
    changes: list[Change],
    arguments_by_field: Mapping[str, str],
    fetch_scripts: Callable[[list[str]], list[str]],
    has_value: Callable[[Control], bool],
) -> None:
    """Raises if the call leaves out an empty field that a script would have filled."""
    is_edit = form.holds_text()
    blanks = [
        control
        for control in blanks_of(form, changes)
        if is_edit or control.type == "textarea" or control.name in arguments_by_field or has_value(control)
    ]
    scripts = [node for node in page.css("script") if node.attributes.get("type") != "application/ld+json"]
    on_load = (page.body.attributes.get("onload") or "") if page.body else ""
    inline = ";\n".join([on_load, *(node.text() for node in scripts)])

    def assignment_to(control: Control) -> str:
        return f"(?:{_ASSIGNMENT}|{_CHOOSING})" if is_edit and control.type == "select" else _ASSIGNMENT

    def is_filled_by_page(control: Control) -> bool:
        is_bound = any(value and _BINDING.match(name) for name, value in control.node.attributes.items())
        may_be_data = control.type == "textarea" or (is_edit and control.name in arguments_by_field)
        is_assigned = _assigns(
            inline, _references(control, by_name=True, loosely=True), assignment_to(control)
        )
        return is_bound or is_assigned or (may_be_data and _carries_text(inline, control))

    def is_filled_by_file(control: Control, code: str) -> bool:
        is_small = len(code) < _SMALL_FILE_CHARS
        may_hold_text = control.name in arguments_by_field or (is_edit and control.type == "textarea")
        return _assigns(
            code,
            _references(control, by_name=is_edit or is_small, loosely=is_small and may_hold_text),
            assignment_to(control),
        )

    filled = list(filter(is_filled_by_page, blanks))
    if blanks and not filled:
        files = fetch_scripts([source for node in scripts if (source := node.attributes.get("src"))])
        filled = [control for control in blanks if any(is_filled_by_file(control, code) for code in files)]
    if not filled and any("/_webmcp/" not in (node.attributes.get("src") or "") for node in scripts):
        filled = [each for each in blanks if has_value(each) or (is_edit and awaits_script(each))]
    if not filled:
        return
    problem = f"The page's script fills the field {filled[0].name}, so its present value is not known"
    if argument := arguments_by_field.get(filled[0].name):
        raise invalid(f"{problem}. Give {argument} too, with its whole value.")
    raise NotDispatched(
        "rejected", f"{problem} and would be lost. The site's owner can add it to input or fixed."
    )


def _carries_text(code: str, control: Control) -> bool:
    """Returns whether the page carries text for a control as data, such as `{"body": "Dear all"}`."""
    return bool(re.search(rf"""[{{,]\s*["']?{re.escape(control.name)}["']?\s*:\s*["'`][^"'`]""", code))


def _references(control: Control, *, by_name: bool, loosely: bool) -> list[str]:
    """Returns the ways in which code names a control.

    Loose ones could mean something else in other pages' code.
    """
    own_id, name = re.escape(control.node.id or ""), re.escape(control.name)
    end = r"""["'`]\s*\)(?:\[0\])?"""
    ways = [rf"""(?:ById\(\s*["'`]|#){own_id}{end}"""] if own_id else []
    if by_name:
        ways += [
            rf"""name=\\?["']?{name}\\?["']?\]{end}""",
            rf"""ByName\(\s*["']{name}["']\s*\)\[0\]""",
            rf"""elements(?:\.{name}\b|\[["']{name}["']\])""",
        ]
    if loosely:
        ways.append(rf"""(?<!document)\.{name}\b|\[["']{name}["']\]""")
        ways += [rf"""(?<![\w$.#"'-]){own_id}\b"""] if own_id else []
        ways += [rf"\btextarea{end}"] if control.type == "textarea" else []
        ways += [rf"\.{re.escape(one)}{end}" for one in (control.node.attributes.get("class") or "").split()]
    return ways


def _assigns(code: str, ways: list[str], assignment: str) -> bool:
    """Returns whether code assigns to what one of the references names, directly or through a variable."""
    for found in re.finditer("|".join(ways), code) if ways else ():
        after = code[found.end() : found.end() + _NEARBY_CHARS]
        if re.match(assignment, after):
            return True
        variable = re.search(r"([\w$]+)\s*=[^=;,{\n]*\Z", code[max(0, found.start() - 100) : found.start()])
        if variable and re.search(rf"(?<![\w$]){re.escape(variable[1])}{assignment}", after):
            return True
    return False
