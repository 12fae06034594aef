"""The agent reads what a person sees on a page."""

import pytest
from fastapi import Response

from tests.core.sdk.apps import Site
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient


def read(html, status=200, content_type="text/html; charset=utf-8", **options):
    app = Site()
    response = Response(html, status, {"Content-Type": content_type})
    app.get("/shown")(webmcp_tool(name="read", **options)(lambda: response))
    with ToolClient(app) as client:
        return client.call("read")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("$19<sup>99</sup>", "$19^99"),
        ("10<sub>2</sub> and <sup></sup>3", "10_2 and 3"),
        ("<del>$40</del><ins>$25</ins>", "~~$40~~ $25"),
        ('<span style="text-decoration: line-through">40</span>25', "~~40~~ 25"),
        ("<style>.c { vertical-align: super }</style>19<span class=c>99</span>", "19^99"),
        ("<span class=whole>19</span><span class=cents>99</span>", "19 99"),
        ("19<small>99</small>", "19 99"),
        ("<b style='display:flex'><i>Qty</i><i>2</i></b>", "Qty 2"),
        ("<mark>19</mark>99 and 1<b>0</b>0", "1999 and 100"),
        ("<ruby>東<rp>(</rp><rt>ひがし</rt><rp>)</rp></ruby>", "東(ひがし)"),
    ],
)
def test_what_stands_apart_on_screen_stays_apart(html, text):
    assert read(f"<p>{html}</p>")["text"] == text
    assert read(f"<p>{html}</p>", extract={"text": "p"})["text"] == text


STYLES = [
    ".out { display: none }",
    "p > .out, .other { visibility: hidden }",
    ".out { display: none } p .out { display: inline }",
    "p .out { display: inline } .out { display: none !important }",
    "#stock { display: none } .out.out { display: inline }",
    ".out { display: inline } .out { display: none }",
    "@media print { .out { display: none } }",
    "@media (max-width: 600px) { .out { display: none } }",
    "@media screen and (min-width: 40em) { .out { display: none } }",
    "@media not print { .out { display: none } }",
    "@layer base { .out { display: none } }",
    "p { & .out { display: none } }",
    ".out::after, .out:hover { display: none }",
    ".out:not(.shown) { DISPLAY: NONE }",
    "/* .out { display: none } */ .out { color: red }",
    ".out:nonsense { display: none } }} {",
]


def test_a_pages_own_styles_hide_what_they_hide_in_chromium(open_tab):
    tab = open_tab(Site())
    for style in STYLES:
        html = f"<!doctype html><style>{style}</style><p>Owl <span id=stock class=out>Sold out</span></p>"
        tab.do(tab.page.set_content(html))
        seen = tab.js("document.body.innerText").strip()
        assert read(html)["text"] == seen, style
        assert read(html, extract={"name": "p", "stock": ".out"})["stock"] == (seen[4:] or None), style


def test_a_page_that_is_hidden_until_its_scripts_run_is_read():
    html = "<html><style>body, [v-cloak] { display: none }</style><p v-cloak>Owl</p>"
    assert read(html)["text"] == "Owl"


def test_extract_takes_what_is_shown_unless_the_owner_asks_for_more():
    html = """<html><title>Shop</title><meta name=sku content=7>
        <b class=price hidden>40</b><del><b class=price>30</b></del><b class=price>25</b>
        <ul><li class=d-none>Template<li>Owl</ul><div hidden><ul><li>Old</ul></div>
        <div class="source tw-hidden">a\n  b</div><textarea style="display:none">Draft</textarea>"""
    extract = {
        "price": ".price",
        "items": {"each": "li"},
        "title": "title",
        "sku": "meta@content",
        "unseen": ".source",
        "source": ".source@textContent",
        "draft": "textarea",
    }
    assert read(html, extract=extract) == {
        "price": "25",
        "items": ["Owl"],
        "title": "Shop",
        "sku": "7",
        "unseen": None,
        "source": "a\n  b",
        "draft": "Draft",
    }


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("iso-8859-1", "cp1252", "5 € Zoë"), ("Shift_JIS", "cp932", "髙橋 ①"), ("euc-kr", "cp949", "똠방")],
)
def test_a_charset_means_what_it_means_to_a_browser(label, codec, text):
    assert read(f"<p>{text}".encode(codec), content_type=f"text/html; charset={label}")["text"] == text
    assert read(f"<meta charset={label}><p>{text}".encode(codec), content_type="text/html")["text"] == text


@pytest.mark.parametrize(
    ("body", "is_drawn"),
    [
        ("<div id=root></div>", True),
        ("<nav>Home</nav><div id=app>Loading…</div><footer>Imprint</footer>", True),
        ("<noscript>Enable JavaScript.</noscript>", True),
        ("<div id=root><h1>Owls</h1></div>", False),
        ("<p>No owls.</p>", False),
    ],
)
def test_a_page_that_its_scripts_draw_says_so(body, is_drawn):
    result = read(f"<!doctype html><body>{body}<script src=/app.js></script>")
    assert ("drawn by its scripts" in result.get("note", "")) == is_drawn


def test_an_error_page_gives_its_main_text():
    html = """<!doctype html><header><nav><a href=/>Home</a></nav></header>
        <div><h1>Forbidden</h1><p>Ask <a href=/staff>staff</a> for access.</p></div>
        <footer>Imprint</footer>"""
    assert read(html, 403)["error"] == "Forbidden Ask staff for access."


def test_a_page_past_the_size_limit_is_cut_and_says_so():
    result = read("<!doctype html>" + "<p>An <b>owl</b>." * 600_000)
    assert result["text"].startswith("An owl.\nAn owl.") and "and more" in result["truncated"]
