"""Find and start Chromium. Importing this module does not need Playwright."""

from __future__ import annotations

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from webmcp_sdk._core.errors import CannotRun

if TYPE_CHECKING:
    from playwright.async_api import Browser

SETTING = "WEBMCP_CHROMIUM"
PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
NO_PLAYWRIGHT = 'Playwright is not installed: run pip install "playwright>=1.66".'

_DISABLED_FEATURES = (
    # Chromium 156 loads these for every new context, even headless, at as much CPU as a whole task takes.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    # Only the last --disable-features counts, so Playwright 1.66's own choices are repeated.
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "ThirdPartyStoragePartitioning"
)
QUIET_ARGUMENTS = (f"--disable-features={_DISABLED_FEATURES}", "--disable-background-networking")


def find_chromium() -> str:
    """Returns the browser's path: from WEBMCP_CHROMIUM, else PATH, else Playwright's own download."""
    if chosen := os.environ.get(SETTING):
        if found := shutil.which(os.path.expanduser(chosen)):
            return found
        raise CannotRun(
            f"{SETTING} is {chosen!r}, which is not a program: point it at Chromium, or unset it."
        )
    for program in PROGRAMS:
        if found := shutil.which(program):
            return found
    if os.path.exists(downloaded := _playwrights_own()):
        return downloaded
    raise CannotRun(
        f"Chromium was not found: run `playwright install chromium`, or set {SETTING} to its path."
    )


def _playwrights_own() -> str:
    from concurrent.futures import ThreadPoolExecutor

    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise CannotRun(NO_PLAYWRIGHT) from None

    def ask() -> str:
        with sync_playwright() as playwright:
            return playwright.chromium.executable_path

    # The sync API cannot share a thread with an event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(ask).result()


def did_not_start(path: str, error: Exception) -> str:
    return f"{path} did not start ({str(error).splitlines()[0]}): set {SETTING} to a working Chromium."


@asynccontextmanager
async def chromium(native: bool = True) -> AsyncIterator[Browser]:
    """Starts a headless Chromium, with its own WebMCP support switched on if `native` and off otherwise."""
    try:
        from playwright.async_api import Error, async_playwright
    except ImportError:
        raise CannotRun(NO_PLAYWRIGHT) from None

    path = find_chromium()
    arguments = [
        "--enable-features=WebMCP" if native else "--disable-blink-features=WebMCP",
        *QUIET_ARGUMENTS,
        "--disable-gpu",
    ]
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(executable_path=path, args=arguments)
        except Error as error:
            raise CannotRun(did_not_start(path, error)) from None
        try:
            yield browser
        finally:
            await browser.close()
