"""Keeps a form that was opened earlier from undoing what someone else has saved since.

An edit form carries a digest of each value that it was opened with. Saving is refused if the record has
changed. The form then comes back with the record's new values, and with the person's own changes on top.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, Request

from webmcp_sdk.demo_sites.kit.refusal import Refused
from webmcp_sdk.demo_sites.kit.wording import label

OPENED_WITH_FIELD = "opened_with"


def opened_with(record: Mapping[str, object]) -> str:
    """The value of the hidden field, for a form whose fields have the names of the record's."""
    return urlencode({name: _digest(value) for name, value in record.items()})


class EditForm:
    """A form as it was submitted."""

    def __init__(self, fields: Mapping[str, object]) -> None:
        self._fields = fields
        self._digests = dict(parse_qsl(str(fields.get(OPENED_WITH_FIELD, ""))))

    def is_untouched(self, name: str) -> bool:
        """Whether the field still has the value that the form was opened with."""
        return self._digests.get(name) == _digest(self._fields[name])

    def refuse_if_stale(self, record: Mapping[str, object]) -> None:
        """Call it with the record as it is now, in the transaction that saves the form."""
        changed = [
            label(name)
            for name, digest in self._digests.items()
            if name in self._fields and digest != _digest(record.get(name))
        ]
        if changed:
            raise Refused(
                f"Nothing was saved, because this changed after you opened the form: {', '.join(changed)}. "
                "The form has the new values, except where you made changes. Check it, and save again.",
                409,
            )


def _digest(value: object) -> str:
    """The same for a stored value and for the text that a browser sends for it."""
    text = str(value).replace("\r\n", "\n")
    if isinstance(value, float) or "." in text:
        with suppress(ValueError):
            text = str(float(text)).removesuffix(".0")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


async def _edit_form(request: Request) -> EditForm:
    return EditForm(await request.form())


CurrentEditForm = Annotated[EditForm, Depends(_edit_form)]
