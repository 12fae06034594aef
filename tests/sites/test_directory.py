import pytest

from tests.sites.probes import Agent, crawl
from tests.sites.visitor import Visitor, text
from tests.toolkit.conformance.golden import failed_checks
from webmcp_sdk.demo_sites.directory.shelf import Shelf
from webmcp_sdk.golden_impls import build
from webmcp_sdk.seeds import directory as seeds

ENTRY = {"name": "Pen & <Ink>", "category": "design", "url": "https://ink.example.test", "tagline": "Sketch"}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return build("directory", tmp_path_factory.mktemp("directory"))


@pytest.fixture
def reader(directory):
    directory.reset()
    return Visitor(directory)


@pytest.fixture
def curator(directory, reader):
    account = directory.facts["curator"]
    reader.submit("/admin/login", login=account["email"], password=account["password"])
    return reader


def names(result):
    return [bookmark["name"] for bookmark in result["bookmarks"]]


def test_every_link_works(directory, curator):
    assert {"/figma", "/?category=Learning", "/admin/login"} <= crawl(Visitor(directory))
    assert {"/admin/new", "/admin/bookmarks/notion"} <= crawl(curator)


def test_names_that_differ_only_in_their_signs_are_different_entries(curator):
    for name in ("C", "C++", "C#"):
        assert text(curator.submit("/admin/new", **ENTRY | {"name": name}), "h1") == name
    assert "listed already" in text(curator.submit("/admin/new", **ENTRY | {"name": "c++"}))


def test_subscribing_twice_lists_an_address_once(directory, reader):
    for email in ("robin@example.com", "Robin@example.com"):
        assert "is subscribed" in text(reader.submit("/newsletter", email=email))
    assert "must be an address" in text(reader.submit("/newsletter", email="robin"))
    assert directory.state()["subscribers"] == [{"email": "robin@example.com"}]


def test_a_reader_can_neither_edit_nor_see_subscribers(directory, reader):
    before = directory.state()
    for path in ("/admin/new", "/admin/bookmarks/figma", "/admin/bookmarks/figma/delete"):
        assert reader.submit(path, **ENTRY).url.path == "/admin/login"
    assert reader.api("GET", "/api/subscribers").status_code == 401
    assert directory.state() == before


def test_the_curator_adds_renames_and_deletes_an_entry(directory, curator):
    before = directory.state()
    assert "Pen & <Ink> Sketch Design" in text(curator.submit("/admin/new", **ENTRY))
    assert curator.submit("/admin/bookmarks/pen-ink", **ENTRY | {"name": "Nib"}).url.path == "/nib"
    assert "Nib is deleted" in text(curator.submit("/admin/bookmarks/nib/delete"))
    assert directory.state() == before


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"name": "REACT"}, "listed already"),
        ({"name": "Admin"}, "Choose another name"),
        ({"url": "ink.example.test"}, "must be an address"),
    ],
)
def test_a_refused_edit_keeps_the_entry(directory, curator, wrong, message):
    before = directory.state()
    assert message in text(curator.submit("/admin/bookmarks/figma", **ENTRY | wrong))
    assert directory.state() == before


def test_a_visitors_tools(directory, reader):
    with Agent(directory) as agent:
        catalog = agent.catalog()
        assert len(catalog) <= 1200
        assert [name for name in directory.facts["names"] if name.lower() in catalog.lower()] == []
        assert names(agent.call("search_bookmarks", query="favorites")) == [
            "GitHub",
            "React",
            "Figma",
            "Notion",
        ]
        assert names(agent.call("search_bookmarks", query="design tools")) == ["Figma", "Dribbble"]
        assert "Design" in agent.call("search_bookmarks", query="knitting")["categories"]
        assert "Choose from: Development" in agent.call("search_bookmarks", category="Knitting")["error"]
        figma = agent.call("get_bookmark", name="figma")
        assert "collaborative" in figma["tagline"]
        assert agent.call("get_open_bookmark") == figma
        assert agent.call("get_bookmark", name="React")["url"] == "https://react.dev"


def test_the_curators_tools_at_scale(tmp_path):
    site = build("directory", tmp_path, seed=5, scale=1000)
    assert site.facts == seeds.facts(seeds.load(5)) != seeds.facts(seeds.load(6))
    with Agent(site) as agent:
        assert agent.call("search_bookmarks", page=2)["total"] == 6000
        assert names(agent.call("search_bookmarks", query="design")) == site.facts["design"]
        agent.page = "/admin/login"
        agent.call("sign_in", **site.facts["curator"])
        added = agent.call("add_bookmark", **ENTRY)
        assert agent.call("edit_bookmark", entry=added["name"], favorite=True) == added | {"favorite": True}
        assert "full name" in agent.call("delete_bookmark", name="Ink")["error"]
        assert agent.call("delete_bookmark", name=added["name"]) == {"deleted": added["name"]}
        assert agent.call("list_subscribers")["total"] == 0
        agent.call("sign_out")
        assert "add_bookmark" not in agent.offered()


@pytest.mark.slow
def test_a_search_that_ignores_its_words_fails_its_task(monkeypatch):
    find = Shelf.find
    monkeypatch.setattr(Shelf, "find", lambda shelf, query="", category="", **page: find(shelf, **page))
    assert failed_checks("directory", "directory-search") == {"directory-search": {"answer"}}
