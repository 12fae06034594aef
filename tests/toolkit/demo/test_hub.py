"""The hub in Chromium, with all eight sites on a seed other than the default."""

import json

import httpx
import pytest
from playwright.async_api import expect

from tests.toolkit.demo.running import running
from webmcp_sdk._toolkit.browser.launch import chromium
from webmcp_sdk.golden_impls import SITES, build

pytestmark = [pytest.mark.anyio, pytest.mark.slow]
expect.set_options(timeout=20_000)

SEED = 3
# Its tools are opaque objects with a `source`, which only that browser can run.
CHROME_160 = """{
  class Tool { get name() { return "native"; } get source() { return window; } }
  const context = Object.assign(new EventTarget(), { registerTool() {}, getTools: async () => [new Tool()] });
  Object.defineProperty(Document.prototype, "modelContext", { get: () => context });
}"""


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with running(tmp_path_factory.mktemp("demo"), "--seed", SEED) as demo:
        yield demo


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    return build("store", tmp_path_factory.mktemp("store"), seed=SEED, tools=False).facts


@pytest.fixture(scope="module")
async def plain_browser():
    async with chromium(native=False) as browser:
        yield browser


@pytest.fixture
async def page(plain_browser):
    page = await plain_browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    await page.close()
    assert errors == []


async def submit(page, tool, clicks=1, **arguments):
    form = page.locator(f"#tool-{tool}")
    if await form.get_attribute("open") is None:
        await form.locator("summary").click()
    for name, value in arguments.items():
        field = form.locator(f"[name={name}]")
        if await field.evaluate("field => field.matches('select')"):
            await field.select_option(label=str(value))
        elif value is not None:
            await field.fill(str(value))
    await form.get_by_role("button", name="Call").click(click_count=clicks, delay=40)


async def result(page, verdict="ok"):
    await expect(page.locator("#verdict")).to_have_text(verdict)
    return json.loads(await page.locator("#result").text_content())


async def test_one_button_answers_all_three_questions(demo, page):
    await page.goto(demo.url())
    await expect(page.locator("#support")).to_have_text("Off in this browser")
    await page.get_by_role("button", name="Send sample traffic").click(timeout=90_000)
    await expect(page.locator(".notice")).to_contain_text("Scripted sample traffic")
    await expect(page.locator(".none")).to_have_count(0)

    report = demo.usage("--traffic", "sample")
    assert f"makes up {report['totals']['calls']} of" in await page.locator(".notice").text_content()
    for part in ("failures", "missing_capabilities", "invented_arguments", "empty_reads", "retries"):
        assert {row["service"] for row in report[part]} == set(SITES), part
    # A script that has fallen behind its site's tools would never succeed.
    assert [tool for tool in report["tools"] if tool["failure_rate"] == 1] == []
    assert not any(failure["code"] == "server_error" for failure in report["failures"])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 400),
    ],
)
def test_another_site_cannot_press_the_button(demo, headers, status):
    assert httpx.post(f"{demo.url()}/sample-traffic", headers=headers).status_code == status


async def test_a_person_buys_through_the_forms_in_a_browser_without_webmcp(demo, page, facts):
    await page.goto(demo.url())
    await page.locator("#store").get_by_role("link", name="Try its tools").click()
    site = page.frame_locator("iframe")

    await submit(page, "add_to_cart", **facts["purchase"] | {"quantity": "many"})
    assert "quantity" in (await result(page, "invalid_arguments"))["error"]
    await expect(page.locator("#tool-checkout")).to_have_count(0)
    await submit(page, "add_to_cart", quantity=2)
    assert (await result(page))["item_count"] == 2
    await expect(page.locator("#page")).to_have_text("/cart")

    await submit(page, "checkout", **facts["buyer"])
    await site.get_by_role("button", name="Accept").click()
    number = (await result(page))["number"]
    await expect(site.locator("main")).to_contain_text(str(number))
    # The cart is empty, and the tool stays only so that a repeat can get this result.
    await expect(page.locator("#tool-checkout")).to_contain_text("Not available now")


async def test_the_forms_follow_the_page_in_a_browser_with_webmcp(demo):
    async with chromium() as browser:
        page = await browser.new_page()
        await page.goto(demo.url())
        await expect(page.locator("#support")).to_have_text("On in this browser")
        await page.goto(f"{demo.url('store')}/_demo/try")
        argument = page.locator("#tool-get_product [name=product]")
        await expect(argument).to_have_count(1)
        await page.frame_locator("iframe").locator("a[href^='/products/']").first.click()
        await expect(page.locator("#page")).to_contain_text("/products/")
        await expect(argument).to_have_count(0)
        await submit(page, "get_product")
        assert "description" in await result(page)


async def test_the_account_on_the_hub_signs_in(demo, page):
    await page.goto(demo.url())
    email, password = await page.locator("#crm .account code").all_text_contents()
    await page.locator("#crm").get_by_role("link", name="Try its tools").click()
    await expect(page.locator("#tool-sign_in")).to_be_visible()
    # The sign-in then leaves the page, and a call made meanwhile would rightly get no answer.
    async with page.frames[1].expect_navigation():
        await submit(page, "sign_in", email=email, password=password)
    await expect(page.locator("#tool-list_invoices")).to_be_visible()
    await submit(page, "sign_out")
    await expect(page.locator("#tool-sign_in [name=email]")).to_have_value(email)
    await expect(page.locator("#tool-sign_in [name=password]")).to_have_value("")


@pytest.mark.parametrize("browser_api", ["", CHROME_160], ids=["no WebMCP", "Chrome 160"])
async def test_a_double_click_writes_once_and_no_call_is_left_waiting(demo, page, facts, browser_api):
    await page.add_init_script(browser_api)
    await page.goto(f"{demo.url('store')}/_demo/try")
    site = page.frame_locator("iframe")
    await submit(page, "add_to_cart", clicks=2, **facts["purchase"])
    await expect(page.locator("#page")).to_have_text("/cart")
    await submit(page, "view_cart")
    await expect(page.locator("#called")).to_have_text("view_cart")
    assert (await result(page))["item_count"] == 1

    await submit(page, "checkout", clicks=2, **facts["buyer"])
    await site.get_by_role("button", name="Decline").click()
    await result(page, "declined")
    await expect(site.get_by_role("alertdialog")).to_have_count(0)

    await submit(page, "checkout")
    await expect(site.get_by_role("alertdialog")).to_be_visible()
    await page.locator("iframe").evaluate("frame => frame.contentWindow.location.reload()")
    assert "was left" in (await result(page, "no answer"))["error"]


def test_pages_outside_the_bench_get_nothing_extra(demo):
    for site in SITES:
        page = httpx.get(demo.url(site), follow_redirects=True).text
        assert "/_webmcp/tools.js" in page and "/_demo/" not in page
