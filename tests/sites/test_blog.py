import pytest

from tests.sites.probes import Agent, crawl
from tests.sites.visitor import Visitor, text
from tests.toolkit.conformance.golden import failed_checks
from webmcp_sdk.demo_sites.blog.archive import Archive
from webmcp_sdk.golden_impls import build
from webmcp_sdk.seeds import blog as seeds


@pytest.fixture(scope="module")
def blog(tmp_path_factory):
    return build("blog", tmp_path_factory.mktemp("blog"))


@pytest.fixture
def agent(blog):
    with Agent(blog) as agent:
        yield agent


def titles(agent, query):
    return [post["title"] for post in agent.call("search_posts", query=query)["posts"]]


def test_links_reach_every_published_post(blog):
    posts = {path for path in crawl(Visitor(blog)) if path.startswith("/blog/")}
    assert len(posts) == 10
    assert "/blog/nested-route/introducing-multi-part-posts-with-nested-routing" in posts


def test_the_draft_is_shown_nowhere(blog, agent):
    reader = Visitor(blog)
    assert reader.get("/blog/half-a-thought-on-fog").status_code == 404
    assert "unfinished" not in text(reader.open("/tags"))
    found = agent.call("search_posts", query="fog")
    assert (found["total"], "guide" in found["tags"], "unfinished" in found["tags"]) == (0, True, False)
    assert "Fog" not in agent.call("read_post", title="fog")["error"]


def test_a_match_in_a_title_comes_before_a_newer_post(blog, agent):
    assert titles(agent, "guides")[:2] == ["Markdown Guide", "New features in v1"]
    assert titles(agent, "introducing") == blog.facts["introductions"]
    assert titles(agent, "maples") == ["O Canada"]


@pytest.mark.parametrize("query", ['"Canada', "Canada*", "(canada) AND", "-canada:", "CAÑADA"])
def test_punctuation_in_a_search_is_not_syntax(agent, query):
    assert titles(agent, query) == ["O Canada"]


def test_a_long_post_is_read_whole_in_pages(blog, agent):
    post = blog.data.posts[0]
    first = agent.call("read_post", title="v2.0")
    second = agent.call("read_post", title=post.title, page=first["next_page"])
    assert (first["text"] + second["text"]).split("\n") == post.body
    assert first["text"].endswith("\n")
    assert agent.call("read_post", title=post.title, page=3)["error"] == "This post ends on page 2."


def test_a_posts_page_supplies_its_title_until_a_search_leaves_it(agent):
    agent.page = "/blog/nested-route/introducing-multi-part-posts-with-nested-routing"
    assert agent.call("read_post")["author"] == "Sparrow Hawk"
    agent.call("search_posts")
    assert "title" in agent.offered()["read_post"]


def test_seeds_vary_the_answers_and_scale_does_not(blog, tmp_path):
    large = build("blog", tmp_path, seed=2, scale=1000)
    assert large.facts == seeds.facts(seeds.load(2))
    assert large.facts["author"] != blog.facts["author"] == "Tails Azimuth"
    with Agent(large) as agent:
        assert agent.call("search_posts", query="weather")["total"] == 11 * 999
        assert titles(agent, "Introducing") == large.facts["introductions"] != blog.facts["introductions"]
        assert "more." in agent.call("read_post", title="Weather Log")["error"]


@pytest.mark.slow
def test_a_blog_that_shortens_titles_fails_its_task(monkeypatch):
    read = Archive._post
    monkeypatch.setattr(Archive, "_post", lambda *args: read(*args) | {"title": read(*args)["title"][:20]})
    assert failed_checks("blog", "blog-find-post") == {"blog-find-post": {"saw", "answer"}}
