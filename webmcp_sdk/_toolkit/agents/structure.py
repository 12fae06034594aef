"""The `structure` interface: the accessibility tree, and actions on its nodes."""

import difflib
from typing import ClassVar

from playwright.async_api import Error, Locator

from webmcp_sdk._toolkit.agents.interface import Function, Observation
from webmcp_sdk._toolkit.agents.outline import Node, find, outline
from webmcp_sdk._toolkit.agents.page_actions import ACTION_MS, FLAG, GOTO, TEXT, PageActions, Refused, action
from webmcp_sdk._toolkit.browser.driver import Tab

TREE_CHARS = 12_000
_STALE = "The page has no node {!r} now. Use a ref from the latest tree, where it stands in brackets."


class Structure(PageActions):
    FUNCTIONS: ClassVar[list[Function]] = [
        action("click", "Click a node. Its ref is in brackets in the tree, such as e5.", "ref", ref=TEXT),
        action(
            "fill",
            "Set a text field, or choose an option of a combobox. submit presses Enter afterwards.",
            "ref",
            "text",
            ref=TEXT,
            text=TEXT,
            submit=FLAG,
        ),
        action(
            "read",
            "Read the page's tree again, or only the node ref. A long tree comes in parts.",
            ref=TEXT,
            part={"type": "integer", "minimum": 1},
        ),
        GOTO,
    ]

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._lines: list[str] = []

    async def observe(self) -> Observation:
        """Returns the tree, or only what changed in it where that is far shorter."""
        before, self._lines = self._lines, list(outline(await self._tree()))
        diff = list(difflib.unified_diff(before, self._lines, n=0, lineterm=""))[2:]
        changes = [line for line in diff if not line.startswith("@@")]
        if before and not changes:
            return Observation(f"Page {self.tab.path} did not change.")
        if before and 2 * len(changes) < len(self._lines):
            return Observation(_part(f"Page {self.tab.path} changed:", changes, 1))
        return Observation(_part(f"Page {self.tab.path}", self._lines, 1))

    async def read(self, ref: str = "", part: int = 1) -> Observation:
        # Always the whole page's snapshot: Playwright forgets the refs that its latest one lacks.
        nodes = await self._tree()
        if ref:
            if (node := find(nodes, ref.strip("[] "))) is None:
                raise Refused("stale_reference", _STALE.format(ref))
            nodes = [node]
        return Observation(_part(f"Page {self.tab.path}", list(outline(nodes)), int(part)))

    async def click(self, ref: str) -> None:
        node = await self._node(ref)
        try:
            await node.click(trial=True, timeout=ACTION_MS)
        except Error:
            raise Refused("not_actionable", f"{ref} is disabled, hidden or covered.") from None
        await node.click()

    async def fill(self, ref: str, text: str, submit: bool = False) -> None:
        field = await self._node(ref)
        options = await field.evaluate("node => node.options && [...node.options].map(o => o.label)")
        if options is not None and text not in options:
            raise Refused("invalid_arguments", f"The options are: {', '.join(options[:50])}.")
        try:
            if options is None:
                await field.fill(text, timeout=ACTION_MS)
            else:
                await field.select_option(label=text, timeout=ACTION_MS)
        except Error as error:
            raise Refused(
                "not_actionable", f"{ref} was not filled: {error.message.splitlines()[0]}"
            ) from None
        if submit:
            await field.press("Enter")

    async def _tree(self) -> list[Node]:
        return list(await self.page.aria_snapshot_json(mode="ai"))

    async def _node(self, ref: str) -> Locator:
        """Finds the element of a ref.

        Playwright ties a ref to one element of one document, so an old ref finds nothing.
        """
        bare = ref.strip("[] ")
        node = self.page.locator(f"aria-ref={bare}")
        try:
            if bare.isalnum() and await node.count():
                return node
        except Error:
            pass  # Its frame is gone.
        raise Refused("stale_reference", _STALE.format(ref))


def _part(heading: str, lines: list[str], number: int) -> str:
    text = "\n".join(lines)
    parts = max(1, -(-len(text) // TREE_CHARS))
    number = min(number, parts)
    note = f"\n[Part {number} of {parts}. Read another part, or one node.]" if parts > 1 else ""
    return f"{heading}\n{text[(number - 1) * TREE_CHARS : number * TREE_CHARS]}{note}"
