"""What holds for the tools of every golden site: no answer in a description, and small results."""

import pytest

from tests.sites.probes import Agent
from webmcp_sdk._toolkit.conformance.expressions import ExpressionError, fill, fill_in_order
from webmcp_sdk._toolkit.conformance.phrases import absent, flatten
from webmcp_sdk._toolkit.conformance.targets import golden_task_files
from webmcp_sdk.golden_impls import SITES, build

TODAY = "2026-10-20"


def long(start, length=200):
    return f"{start} {'word ' * length}"[: length - 1] + "x"


def email(start):
    return f"{start}@example.test".rjust(200, "a")


def every_page(agent, tool, **arguments):
    pages = [agent.call(tool, **arguments)]
    while "next_page" in pages[-1]:
        pages.append(agent.call(tool, **arguments, page=pages[-1]["next_page"]))
    assert "ends on page" in agent.call(tool, **arguments, page=len(pages) + 1)["error"]
    return pages


def rows(pages, name):
    return [row for page in pages for row in page.get(name, [])]


@pytest.fixture
def make(tmp_path):
    return lambda name, **options: build(name, tmp_path, store=f"sqlite:///{tmp_path}/calls.db", **options)


def prose(schema):
    """Every text in a tool's definition that a model could take an answer from."""
    if isinstance(schema, list):
        return [text for part in schema for text in prose(part)]
    if not isinstance(schema, dict):
        return [str(schema)]
    if len(schema.get("enum", ())) > 1:  # a list of all the choices favours none
        schema = {key: value for key, value in schema.items() if key not in ("enum", "default")}
    return prose([value for key, value in schema.items() if key not in ("type", "required", "format")])


def expected_answers(task, facts):
    """The phrases that an answer must have, apart from those that the prompt gives."""
    brief, rules = task.brief(facts, TODAY), task.expect.get("answer", {})
    names, phrases = {"facts": facts, "today": TODAY, **brief.inputs}, []
    try:
        names |= fill_in_order(task.expect.get("let", {}), names)
        phrases = flatten([fill(rules.get(rule, []), names) for rule in ("says", "lists")])
    except ExpressionError:
        assert task.writes, task.id  # only then can an answer depend on the attempt
    return absent(phrases, brief.prompt)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", SITES)
def test_no_description_or_schema_gives_an_answer_away(make, name, seed):
    site = make(name, seed=seed)
    with Agent(site):
        # Every tool, whoever it is offered to and on whatever page.
        tools = [tool.definition for tool in site.app.state.webmcp._site().catalog.tools.values()]
    text = "\n".join(prose([[tool["description"], tool["inputSchema"]] for tool in tools]))
    answers = {task.id: expected_answers(task, site.facts) for task in golden_task_files([name])[name].tasks}
    assert any(answers.values())
    assert [(task, one) for task in answers for one in answers[task] if not absent([one], text)] == []


@pytest.mark.parametrize(
    ("name", "tool", "query"),
    [
        ("store", "search_products", "sweatp"),
        ("events", "search_events", "orksho"),
        ("courses", "search_courses", "oundat"),
        ("directory", "search_bookmarks", "hub"),
        ("blog", "search_posts", "ailwin"),
    ],
)
def test_a_search_finds_part_of_a_word(make, name, tool, query):
    with Agent(make(name)) as agent:
        assert agent.call(tool, query=query)["total"] > 0
        assert agent.call(tool, query=f"{query}q")["total"] == 0


def test_a_comment_is_confirmed_as_it_was_stored(make):
    site = make("discussions")
    title = site.data.discussions[0].title
    with Agent(site) as agent:
        agent.call("sign_in", email="user@team.example.test", password="TeamUser123!")
        posted = agent.call("add_comment", title=title.lower(), comment=" Agreed. ")
    assert (posted["title"], posted["author"], posted["body"]) == (title, "Ben Okafor", "Agreed.")


def test_long_records_in_the_crm_come_in_pages(make):
    site = make("crm")
    names, remarks = [long(n) for n in range(11)], {key: long(key) for key in ("phone", "address", "country")}
    items = [{"name": long(n), "quantity": 1, "price": 10} for n in range(12)]
    with Agent(site) as agent:
        agent.call("sign_in", **site.facts["account"])
        for name in names:
            agent.call("create_client", name=name, email=email("a"), **remarks)
            number = agent.call("create_invoice", client=name, items=items, notes=long("note"))["number"]
        for name in names:
            agent.call("record_payment", number=number, amount=1, reference=name)
        assert [one["name"] for one in rows(every_page(agent, "find_clients"), "clients")][1:] == names
        assert len(rows(every_page(agent, "list_invoices"), "invoices")) == 12
        invoice = every_page(agent, "get_invoice", number=number)
        assert rows(invoice, "items") == items
        assert [payment["reference"] for payment in rows(invoice, "payments")] == names
        assert "more." in agent.call("list_invoices", client="word")["error"]


def test_a_long_outline_and_a_long_lesson_come_in_pages(make):
    site = make("courses")
    course, text = long("Course"), 'A "line".\n' * 300
    lessons = [(long(f"Chapter {n // 6}"), long(f"Lesson {n}")) for n in range(12)]
    with Agent(site) as agent:
        agent.call("sign_in", email=site.data.admin.email, password=site.data.admin.password)
        agent.call("create_course", name=course, description=long(1), about=long(2, 500), tags=long(3, 80))
        for chapter, title in lessons:
            added = agent.call("add_lesson", course=course, chapter=chapter, title=title, text=text)
        assert (added["lesson"]["title"], added["lesson"]["characters"]) == (title, len(text))
        assert "get_course" in added["more"] and "next_page" not in added
        assert agent.call("update_course", course=course, status="published")["status"] == "published"
        chapters = rows(every_page(agent, "get_course", name=course), "chapters")
        assert [(one["title"], title) for one in chapters for title in one["lessons"]] == lessons
        pages = every_page(agent, "read_lesson", course=course, lesson=lessons[0][1])
        assert "".join(page["text"] for page in pages) == text


def test_the_largest_event_and_order_fit(make):
    site = make("events")
    organizer, title = site.facts["organizer"], long("Event", 80)
    schedule = "\n".join(long(f"10:{minute}", 29) for minute in range(10, 30))
    texts = {"title": title, "venue": long(1, 120), "description": long(2, 300), "ticket": long(3, 40)}
    terms = {"status": "LIVE", "day": "2099-01-01", "starts": "10:00", "ends": "11:00", "max_per_order": 10}
    buyer = {"first_name": long("A", 40), "last_name": long("B", 40), "email": email("a")}
    with Agent(site) as agent:
        agent.call("sign_in", email=organizer["email"], password=organizer["password"])
        agent.call("create_event", **texts, **terms, schedule=schedule, seats=10)
        agent.page = "/events"
        assert len(agent.call("register_for_event", event=title, **buyer, quantity=10)["attendees"]) == 10
        assert len(agent.call("get_event")["sessions"]) == 20
        assert agent.call("ask_site", question="Where, what time, what price?")["answers"]
        assert len(rows(every_page(agent, "list_attendees", event=title), "attendees")) == 10


def test_bookings_under_long_names_come_in_pages(make):
    site = make("appointments")
    guest = {"first_name": long("A"), "last_name": long("B"), "phone": "555 0100 00", "notes": long(1, 300)}
    with Agent(site) as agent:
        for n in range(5):
            free = agent.call("find_times", service="Haircut")
            slot = {"date": free["date"], "time": free["times"]["Jane Doe"][-1]}
            booked = agent.call("book_appointment", service="Haircut", **slot, **guest, email=email(n))
        assert agent.call("open_booking", reference=booked["reference"])["notes"] == guest["notes"]
        agent.call("sign_in", username="administrator", password="administrator")
        assert len(rows(every_page(agent, "list_appointments"), "appointments")) == 5
        assert len(rows(every_page(agent, "list_customers"), "customers")) == 6
        cancelled = agent.call("cancel_booking", reference=booked["reference"], reason=long("Ill"))
        assert (cancelled["status"], cancelled["reason"]) == ("cancelled", long("Ill"))


def test_long_entries_and_addresses_in_the_directory_come_in_pages(make):
    site = make("directory")
    texts = {"tagline": long(1, 90), "overview": long(2, 800), "url": "https://example.test/".ljust(200, "a")}
    with Agent(site) as agent:
        agent.page = "/admin/login"
        agent.call("sign_in", **site.facts["curator"])
        for n in range(8):
            agent.call("add_bookmark", name=long(n, 40), category=long(n, 30), **texts)
            site.db.insert("subscribers", email=email(n))
        assert len(rows(every_page(agent, "search_bookmarks", query="word " * 40), "bookmarks")) == 8
        assert (
            rows(every_page(agent, "list_subscribers"), "subscribers") == [email(n) for n in range(8)][::-1]
        )


@pytest.mark.parametrize(
    ("name", "tool"),
    [("blog", "search_posts"), ("directory", "search_bookmarks"), ("events", "search_events")],
)
def test_a_search_that_repeats_its_query_refuses_a_long_one(make, name, tool):
    with Agent(make(name)) as agent:
        assert "at most 200" in agent.call(tool, query="x" * 2000)["error"]
