"""The scripted agent that uses pages alone, finding its way by role, label and text."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import Error, Locator, Page

from webmcp_sdk._toolkit.browser.driver import Tab
from webmcp_sdk._toolkit.browser.transcript import Action, compact_json
from webmcp_sdk._toolkit.conformance.steps import GaveUp, follow
from webmcp_sdk._toolkit.conformance.tasks import Brief, Step

_WAIT_MS = 10_000
_FIELDS = "input, textarea, select, [contenteditable], [role=checkbox], [role=radio], [role=switch]"
_ONE_ADDRESS = "links => links.every(link => link.href && link.href === links[0].href)"
# What a bare text stands for, by step.
_BARE = {"click": "control", "check": "label", "uncheck": "label", "read": "role", "list": "role"}


class PageWalk:
    name = "walk"
    uses_tools = False

    async def attempt(self, brief: Brief, tab: Tab) -> str:
        if brief.walk is None:
            raise GaveUp("the task has no walk: write one, or run it with tools")
        tab.page.set_default_timeout(_WAIT_MS)
        walker = _Walker(tab)
        await walker.see(walker.note("open", tab.path))
        return await follow(
            brief.walk, {"today": brief.today, "page": tab.path, **brief.inputs}, walker.perform
        )


class _Walker:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._page = tab.page
        self._tree = ""

    def note(self, action: str, target: Any, value: Any = None) -> Action:
        self._tab.events.append(event := Action(action, target, value))
        return event

    async def see(self, action: Action) -> None:
        """Counts the tree whenever a step changed it. Filling a form is not counted, in the pages' favour."""
        await self._tab.look()
        tree = await self._page.locator("body").aria_snapshot()
        action.tree_chars = len(tree) if tree != self._tree else 0
        self._tree = tree

    async def perform(self, step: Step) -> dict[str, Any]:
        verb, target = next((key, value) for key, value in step.items() if key != "in")
        try:
            scope = await _find(self._page, step["in"], "role") if "in" in step else self._page
            if verb in ("read", "list"):
                return {"result": await self._read(verb, scope, target)}
            if verb in ("fill", "select"):
                for label, value in target.items():
                    self.note(verb, label, value)
                    field = await _only(await _find(scope, label, "label"), label)
                    await (field.fill(str(value)) if verb == "fill" else _select(field, str(value)))
                await self._tab.look()
            else:
                await self._act(verb, scope, target)
        except Error as error:
            raise GaveUp(f"{verb} on {self._tab.path}: {error.message.splitlines()[0]}") from None
        except GaveUp as error:
            raise GaveUp(f"{verb} on {self._tab.path}: {error}") from None
        return {"page": self._tab.path}

    async def _read(self, verb: str, scope: Page | Locator, target: Any) -> str | list[str]:
        action = self.note(verb, target)
        found = await _find(scope, target, "role", required=verb == "read")
        texts = [text.strip() for text in await found.all_inner_texts()]
        result = action.value = "\n".join(texts) if verb == "read" else texts
        return result

    async def _act(self, verb: str, scope: Page | Locator, target: Any) -> None:
        action = self.note(verb, target)
        if verb == "goto":
            await self._page.goto(urljoin(self._page.url, target))
        elif verb == "press":
            focused = self._page.locator(":focus")
            await (focused.last if await focused.count() else self._page.keyboard).press(target)
        else:
            element = await _only(await _find(scope, target, _BARE[verb]), target)
            if verb != "click":
                # By keyboard, which also reaches an input that is drawn by its label.
                if await element.is_checked() != (verb == "check"):
                    await element.press("Space")
                return await self._tab.look()
            await element.click()
        return await self.see(action)


async def _find(scope: Page | Locator, target: Any, bare: str, *, required: bool = True) -> Locator:
    """Returns the visible elements that fit a target best."""
    spec = target if isinstance(target, dict) else {bare: target}
    if "in" in spec:
        scope = await _find(scope, spec["in"], "role")
    has = str(spec["has"]) if "has" in spec else None
    tiers = [tier.filter(visible=True, has_text=has) for tier in _tiers(scope, spec)]
    for patient in (False, True) if required else (False,):
        if patient:
            with suppress(Error):
                await tiers[-1].first.wait_for()
        for tier in tiers:
            if await tier.count():
                return tier.nth(spec["nth"]) if "nth" in spec else tier
    if required:
        raise GaveUp(f"nothing matches {compact_json(target)}")
    return tiers[-1]


def _tiers(scope: Page | Locator, spec: dict[str, Any]) -> list[Locator]:
    """Ways to read a target, the most exact first."""
    if "label" in spec:
        label, fields = str(spec["label"]), scope.locator(_FIELDS)
        # A label that wraps a select also holds the text of its options.
        starts = re.compile(rf"^\s*{re.escape(label)}".replace("/", r"\/"), re.IGNORECASE)
        exact = scope.get_by_label(label, exact=True)
        loose = [scope.get_by_label(starts), scope.get_by_label(label)]
        named = fields.and_(scope.locator(f"[name={compact_json(label)}]"))
        or_unlabelled = loose[-1].or_(scope.get_by_placeholder(label, exact=True)).or_(named)
        return [*(tier.and_(fields) for tier in (exact, *loose)), exact, or_unlabelled]
    if "text" in spec:
        return [scope.get_by_text(str(spec["text"]), exact=exact) for exact in (True, False)]
    if "control" in spec:
        return [_controls(scope, str(spec["control"]), exact) for exact in (True, False)]
    if "name" not in spec:
        return [scope.get_by_role(spec["role"], level=spec.get("level"))]
    return [
        scope.get_by_role(spec["role"], name=str(spec["name"]), level=spec.get("level"), exact=exact)
        for exact in (True, False)
    ]


def _controls(scope: Page | Locator, name: str, exact: bool) -> Locator:
    controls = scope.locator("summary").and_(scope.get_by_text(name, exact=exact))
    for role in ("link", "button", "tab"):
        controls = controls.or_(scope.get_by_role(role, name=name, exact=exact))
    return controls


async def _only(found: Locator, target: Any) -> Locator:
    if (count := await found.count()) > 1 and not await found.evaluate_all(_ONE_ADDRESS):
        raise GaveUp(f"{count} elements match {compact_json(target)}: narrow it with role, in, has or nth")
    return found.first


async def _select(field: Locator, wanted: str) -> None:
    options = await field.evaluate(
        "select => [...select.options].map(option => [option.label, option.value])"
    )
    exact = [index for index, option in enumerate(options) if wanted in option]
    partial = [index for index, (label, _) in enumerate(options) if wanted.lower() in label.lower()]
    if not exact and len(partial) != 1:
        raise GaveUp(f"no single option is {wanted!r}, among {', '.join(label for label, _ in options)}")
    await field.select_option(index=(exact or partial)[0])
