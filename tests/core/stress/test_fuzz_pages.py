"""Whatever a page's bytes, chunks, coding and policy, it gains one tag at most."""

import gzip
import re
import zlib
from itertools import pairwise

import brotli
import zstandard
from hypothesis import example, given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from tests.core.sdk.apps import PAGE
from tests.core.sdk.test_pages import TAG
from tests.core.stress.wire import HTML, NAVIGATION, Pages

CODINGS = {
    b"identity": (bytes, bytes),
    b"gzip": (gzip.compress, gzip.decompress),
    b"deflate": (zlib.compress, zlib.decompress),
    b"br": (brotli.compress, brotli.decompress),
    b"zstd": (zstandard.compress, lambda data: zstandard.decompress(data, 10**6)),
}
MARKUP = [
    "<!doctype html>", "<!DOCTYPE html PUBLIC 'a'>", "<html>", "<HTML lang=en>", "<html a='>' b=c/>",
    "<head>", '<head id="a>b">', "<head\nclass=x>", "<head/>", "</head>", "<header>", "<body class=b>",
    " ", "\n", "<!-- <head> -->", "<!-->", "<!--a--!>", "<![endif]>", "<?xml v?>", "</p>", "<p>", "text",
    "<title>t</title>", "<frameset>", "<meta charset=utf-8>", "<base href=/>",
    "<script>", "</script>", "<style>", "</style>", "<title>", "<link ",
    "<html", "<head ", "<!--", "<", ">", "=", '"', "'",
]  # fmt: skip

pages = Pages()
markup = st.sampled_from(MARKUP).map(str.encode)
cuts = st.lists(st.integers(0, 80), max_size=6)


def chunked(data, places):
    return [data[start:end] for start, end in pairwise([0, *sorted(places), None])]


def serve(page, places, coding=b"identity", navigated=True):
    pack, unpack = CODINGS[coding]
    packed = pack(page)
    headers = [HTML, (b"content-encoding", coding), (b"content-length", b"%d" % len(packed))]
    return unpack(pages.serve(chunked(packed, places), headers, headers=NAVIGATION * navigated).body)


@settings(max_examples=150)
@given(
    st.lists(markup | st.binary(max_size=8) | st.sampled_from([b"\xef\xbb\xbf", b" " * 16_380])).map(
        b"".join
    ),
    cuts,
    st.sampled_from(list(CODINGS)),
    st.booleans(),
)
def test_any_bytes_gain_one_tag_at_most_however_they_are_sent(page, places, coding, navigated):
    served = serve(page, places, coding, navigated)
    assert served == serve(page, [], navigated=navigated)
    assert TAG.sub(b"", served, count=1) == page


@given(st.binary(max_size=60), cuts, st.sampled_from([b"gzip", b"br", b"zstd", b"gzip, br", b"\xff"]))
def test_bytes_that_belie_their_coding_pass_untouched(body, places, coding):
    reply = pages.serve(chunked(body, places), [HTML, (b"content-encoding", coding)])
    assert reply.body == body


@settings(max_examples=400)
@given(st.lists(markup, max_size=7).map(b"".join), cuts)
@example(b"<!doctype html><![if !IE]><html><![endif]><head id=a>", [])
def test_a_parser_finds_the_same_tree_and_the_script(page, places):
    served = serve(page, places)
    tree = LexborHTMLParser(served)
    scripts = tree.css("head > script[defer]")
    assert len(scripts) == len(TAG.findall(served))
    for script in scripts:
        script.decompose()
    assert tree.html == LexborHTMLParser(page).html


@given(st.lists(markup, max_size=4).map(b"".join), cuts)
def test_a_document_with_a_head_always_gets_the_tag(rest, places):
    assert TAG.search(serve(b"<!doctype html><html><head>" + rest, places, navigated=False))


POLICY_HEADERS = st.sampled_from([b"content-security-policy", b"content-security-policy-report-only"])
POLICY_WORDS = [
    b"script-src ",
    b"default-src ",
    b"sandbox",
    b"'self' ",
    b"'nonce-",
    b"'",
    b'"><b>',
    b";",
    b",",
]


@given(
    st.lists(
        st.tuples(
            POLICY_HEADERS, st.lists(st.sampled_from(POLICY_WORDS) | st.binary(max_size=3)).map(b"".join)
        ),
        max_size=3,
    )
)
def test_no_policy_changes_the_page_or_is_changed(policies):
    reply = pages.serve([PAGE.encode()], [HTML, *policies])
    assert (TAG.sub(b"", reply.body, count=1), reply.headers) == (PAGE.encode(), [HTML, *policies])


DIRECTIVES = ["script-src-elem", "script-src", "default-src"]  # the first that is present applies
SOURCES = [
    "'self'",
    "'none'",
    "'strict-dynamic'",
    "'unsafe-inline'",
    "'nonce-a'",
    "'nonce-b'",
    "'sha256-YQ=='",
]


def allows(policy, nonce):
    sources = next((policy[name] for name in DIRECTIVES if name in policy), ["'self'"])
    return f"'nonce-{nonce}'" in sources or ("'self'" in sources and "'strict-dynamic'" not in sources)


@settings(max_examples=150)
@given(
    st.lists(
        st.dictionaries(
            st.sampled_from([*DIRECTIVES, "img-src"]), st.lists(st.sampled_from(SOURCES), max_size=3)
        ),
        max_size=3,
    )
)
@example([{"script-src": ["'self'", "'nonce-a'"]}, {"script-src": ["'nonce-b'"]}])
def test_the_tag_is_there_exactly_when_every_policy_can_allow_it(policies):
    texts = ["; ".join(" ".join([name, *sources]) for name, sources in item.items()) for item in policies]
    headers = [HTML, *((b"content-security-policy", text.encode()) for text in texts)]
    tag = TAG.search(pages.serve([PAGE.encode()], headers).body)
    usable = [nonce for nonce in (None, "a", "b") if all(allows(policy, nonce) for policy in policies)]
    if tag:
        assert (tag[1] and re.search('"(.+)"', tag[1].decode())[1]) in usable
    else:
        assert not usable
