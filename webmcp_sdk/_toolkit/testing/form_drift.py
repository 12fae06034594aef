"""Decides, as the script's form-drift.js does, whether a page without its form shows a changed site."""

import re

from webmcp_sdk._toolkit.testing.arguments import Definition
from webmcp_sdk._toolkit.testing.form_changes import wire_name
from webmcp_sdk._toolkit.testing.form_choice import FormChoice

# A missing record, a visitor who is signed out and a closed thread all leave a page without its form.
_ORDINARY_REASON = re.compile(
    r"not (be )?found|(does not|doesn.t|no longer) exists?|\bno such\b|permission"
    r"|\b(is|are) (\w+ )?(empty|closed|locked)|(please|must|need to) (be )?(log|sign)|(log|sign) ?in to\b",
    re.IGNORECASE,
)


def page_drift(tool: Definition, status: int) -> dict[str, str]:
    """Returns the facts to report when the form's page answered with an error.

    A 404 may be for a missing record.
    """
    is_gone = status in (404, 410) and "ownPage" not in tool and "{" not in tool["formPage"]
    return {"drift": "route"} if is_gone else {}


def form_drift(choice: FormChoice, was_redirected: bool) -> dict[str, str]:
    """Returns the facts to report when the page has no form for the tool: none, if there is an ordinary
    reason.
    """
    tool, tree = choice.tool, choice.page.tree
    error = tree.css_first(tool["errors"]) if "errors" in tool else None
    if "ownPage" in tool or was_redirected or (error and error.text().strip()):
        return {}
    for lacked in [] if "formSelector" in tool else choice.lacked_by_nearest():
        argument = next(name for name in choice.arguments if wire_name(tool, name) == lacked)
        return {"drift": "field", "argument": argument}
    copy = tree.clone()
    copy.strip_tags(["script", "style", "nav", "footer", "aside", "form"])
    content = copy.css_first("main") or copy.body
    return {} if content and _ORDINARY_REASON.search(content.text()) else {"drift": "form"}
