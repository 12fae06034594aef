"""The `screenshot` interface: a picture of the window, a mouse and a keyboard."""

from typing import ClassVar

from webmcp_sdk._toolkit.agents.interface import Function, Observation
from webmcp_sdk._toolkit.agents.page_actions import FLAG, GOTO, TEXT, PageActions, Refused, action

PIXELS = {"type": "number"}
# The browser draws an ordinary drop-down list outside the page, where no screenshot shows it.
_DRAW_LISTS_IN_PAGE = """() => {
  const sheet = (window.__webmcpLists ??= new CSSStyleSheet());
  sheet.replaceSync("select, ::picker(select) { appearance: base-select !important }");
  if (!document.adoptedStyleSheets.includes(sheet)) document.adoptedStyleSheets.push(sheet);
}"""
# The mouse and keyboard return before the page reacts.
_REACTION_MS = 150


class Screenshot(PageActions):
    FUNCTIONS: ClassVar[list[Function]] = [
        action(
            "click", "Click at x, y: pixels from the screenshot's top left.", "x", "y", x=PIXELS, y=PIXELS
        ),
        action(
            "type",
            "Type where the focus is. submit presses Enter afterwards.",
            "text",
            text=TEXT,
            submit=FLAG,
        ),
        action("press", "Press a key, such as Tab, Enter, ArrowDown or Control+a.", "key", key=TEXT),
        action(
            "scroll",
            "Scroll under the mouse: down by so many pixels, or up if negative.",
            "pixels",
            pixels=PIXELS,
        ),
        GOTO,
    ]

    async def observe(self) -> Observation:
        await self.page.evaluate(_DRAW_LISTS_IN_PAGE)
        png = await self.page.screenshot(animations="disabled")
        return Observation("Screenshot of {}, {} by {} pixels.".format(self.tab.path, *self._size()), png)

    async def click(self, x: float, y: float) -> None:
        width, height = self._size()
        if not (0 <= x < width and 0 <= y < height):
            raise Refused(
                "invalid_arguments", f"That is outside the screenshot, which is {width} by {height}."
            )
        await self.page.mouse.click(x, y)
        await self.page.wait_for_timeout(_REACTION_MS)

    async def type(self, text: str, submit: bool = False) -> None:
        await self.page.keyboard.type(text)
        if submit:
            await self.press("Enter")

    async def press(self, key: str) -> None:
        await self.page.keyboard.press(key)
        await self.page.wait_for_timeout(_REACTION_MS)

    async def scroll(self, pixels: float) -> None:
        await self.page.mouse.wheel(0, pixels)
        await self.page.wait_for_timeout(_REACTION_MS)

    def _size(self) -> tuple[int, int]:
        size = self.page.viewport_size
        assert size, "the driver always sets one"
        return size["width"], size["height"]
