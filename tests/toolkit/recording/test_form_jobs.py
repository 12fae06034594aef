"""The tools that are drafted for jobs that were done with links and forms."""

import pytest

from tests.toolkit.recording.visit import TOKEN, Visit, arguments, page, routes

CSRF = f'<input type="hidden" name="authenticity_token" value="{TOKEN}">'
SIGN_OUT = '<a href="/logout">Sign out</a>'
LOGIN = (
    f'<form method="post" action="/login">{CSRF}<label>Login <input name="u"></label>'
    '<label>Password <input type="password" name="p"></label><button>Log in</button></form>'
)


def listing(*addresses):
    return "<ul>" + "".join(f'<li><a href="{each}">{each.title()}</a></li>' for each in addresses) + "</ul>"


def sign_in(visit, user="ottilie", to="/", **answered):
    visit.open("/login?reauth=1", page(LOGIN))
    fields = {"authenticity_token": TOKEN, "u": user, "p": "quince-ladder-58"}
    visit.submit("/login", fields, page("<h1>Welcome</h1>", menu=SIGN_OUT), to=to, **answered)


def test_a_refused_and_a_good_try_are_one_tool_that_starts_from_the_first_form():
    form = (
        f'<form method="post" action="/projects/3/issues">{CSRF}'
        '<label>Subject <input name="issue[subject]" value="%s"></label>'
        '<label>Details <textarea name="issue[details]"></textarea></label>'
        '<label>Priority <select name="issue[priority_id]">'
        '<option value="1">Low<option value="2">High</select></label>'
        '<label>Assignee <select name="issue[assignee_id]">'
        '<option value=""><option value="71">Bruno Katz</select></label>'
        '<input type="hidden" name="issue[private]" value="0">'
        '<input type="checkbox" name="issue[private]" value="1">'
        '<input type="submit" name="commit" value="Create"></form>'
    )
    fields = {
        "authenticity_token": TOKEN,
        "issue[subject]": "",
        "issue[details]": "",
        "issue[priority_id]": "1",
    }
    fields |= {"issue[assignee_id]": "", "issue[private]": "0", "commit": "Create"}
    visit = Visit()
    visit.open("/", page("<h1>Tracker</h1>"))
    sign_in(visit)
    visit.open("/projects/3/issues/new", page(form % "", menu=SIGN_OUT))
    error = '<div id="error_explanation">Subject cannot be blank</div>'
    visit.submit("/projects/3/issues", fields, page(error + form % "", menu=SIGN_OUT), status=422)
    fields["issue[subject]"] = "Roof leaks"
    visit.submit("/projects/3/issues", fields, page("<h1>Roof leaks</h1>", menu=SIGN_OUT), to="/issues/12")

    file = visit.draft()
    assert routes(file) == {"sign_in": "POST /login", "add_issue": "POST /projects/{project_id}/issues"}
    tool = file["tools"]["add_issue"]
    assert tool["form_page"] == "/projects/{project_id}/issues/new"
    assert tool["fixed"] == {"commit": "Create"}
    assert tool["when"] == {"page": "/", "selector": 'a[href*="logout"]'}
    given = arguments(tool)
    assert list(given) == ["project_id!", "subject!", "details", "priority_id", "assignee_id", "private"]
    assert (given["project_id!"]["type"], given["private"]["type"]) == ("integer", "boolean")
    assert given["subject!"]["description"] == "Subject."
    assert given["priority_id"] == {
        "type": "string",
        "description": "Priority. A value or its label, of 1: Low, 2: High",
    }
    assert list(arguments(file["tools"]["sign_in"])) == ["username!", "password!"]
    assert file["tools"]["sign_in"]["when"] == {"not": tool["when"]}
    assert file["login_path"] == "/login"
    assert not any(text in visit.text for text in ("Bruno", "Roof", "ottilie", "quince", TOKEN))


def test_a_method_override_makes_two_jobs_of_one_address_and_the_deletion_asks_first():
    edit = (
        f'<form method="post" action="/posts/7">{CSRF}<input type="hidden" name="_method" value="PUT">'
        '<input type="hidden" name="lock_version" value="0"><input name="title" value="Old title">'
        '<textarea name="body">Old text</textarea><button>Save</button></form>'
        f'<form method="post" action="/posts/7">{CSRF}<input type="hidden" name="_method" value="DELETE">'
        "<button>Delete</button></form>"
    )
    visit = Visit()
    visit.open("/", page("<h1>Blog</h1>"))
    visit.open("/posts/7/edit", page(edit))
    fields = {
        "authenticity_token": TOKEN,
        "_method": "PUT",
        "lock_version": "0",
        "title": "New one",
        "body": "Old text",
    }
    visit.submit("/posts/7", fields, page(edit), to="/posts/7/edit")
    visit.submit("/posts/7", {"authenticity_token": TOKEN, "_method": "DELETE"}, page("Gone"), to="/posts")

    tools = visit.draft()["tools"]
    assert list(tools) == ["read_post_source", "edit_post", "delete_post"]
    assert (tools["edit_post"]["fixed"], tools["delete_post"]["fixed"]) == (
        {"_method": "PUT"},
        {"_method": "DELETE"},
    )
    assert list(arguments(tools["edit_post"])) == ["post_id!", "title", "body", "version!"]
    assert (tools["edit_post"]["lookup"], tools["edit_post"]["unchanged"]) == (
        "read_post_source",
        ["version"],
    )
    assert tools["read_post_source"]["extract"] == {
        "title": '[name="title"]@value',
        "body": '[name="body"]',
        "version": '[name="lock_version"]@value',
    }
    assert tools["delete_post"]["confirm"] == "Delete post {post_id}?"
    assert "confirm" not in tools["edit_post"]


def test_each_button_of_a_form_is_a_job_that_needs_its_button():
    form = page(
        f'<form id="reply" method="post" action="/tickets/4/notes">{CSRF}<textarea name="text"></textarea>'
        '<button name="state" value="close">Close ticket</button><button>Reply</button></form>'
    )
    visit = Visit()
    visit.open("/tickets/4", form)
    visit.submit(
        "/tickets/4/notes", {"authenticity_token": TOKEN, "text": "On my way"}, form, to="/tickets/4"
    )
    visit.submit(
        "/tickets/4/notes", {"authenticity_token": TOKEN, "text": "", "state": "close"}, form, to="/tickets/4"
    )

    tools = visit.draft()["tools"]
    assert list(arguments(tools["add_reply"])) == ["ticket_id!", "text!"]
    assert arguments(tools["add_reply"])["text!"]["pattern"] == r"\S"
    assert "fixed" not in tools["add_reply"]
    assert list(arguments(tools["close_ticket"])) == ["ticket_id!"]
    assert tools["close_ticket"]["form_selector"] == '#reply:has([name="state"][value="close"])'


@pytest.mark.parametrize("rows", [["31"], ["31", "32"]])
def test_the_hidden_id_of_a_row_becomes_an_argument(rows):
    row = (
        f'<form method="post" action="/cart/remove">{CSRF}'
        '<input type="hidden" name="line_id" value="%s"><button>Remove</button></form>'
    )
    visit = Visit()
    visit.open("/", page("<h1>Shop</h1>", menu='<a href="/cart">Cart</a>'))
    visit.open("/cart", page("".join(row % each for each in rows)))
    visit.submit("/cart/remove", {"authenticity_token": TOKEN, "line_id": "31"}, page("Empty"), to="/cart")

    file = visit.draft()
    assert routes(file) == {"view_cart": "GET /cart", "remove_from_cart": "POST /cart/remove"}
    tool = file["tools"]["remove_from_cart"]
    assert list(arguments(tool)) == ["line_id!"]
    assert tool["confirm"] == "Remove from cart {line_id}?"


@pytest.mark.parametrize(
    ("links", "route"),
    [
        (["/products/hat", "/products/wool-scarf"], "/products/{product}"),
        (["/issue12", "/issue13"], "/issue{issue_id}"),
        (["/view.php?id=tyres", "/view.php?id=bells"], "/view.php?id={id}"),
        (["/2024/05/spring-ride/", "/2024/06/summer-ride/"], "/{year}/{month}/{slug}/"),
        (["/orders/INV-2041", "/orders/INV-2042"], "/orders/{order}"),
        (["/admin/birds/sighting/3/", "/admin/birds/sighting/4/"], "/admin/birds/sighting/{sighting_id}/"),
        (
            ["/?controller=TaskView&task_id=3", "/?controller=TaskView&task_id=4"],
            "/?controller=TaskView&task_id={task_id}",
        ),
    ],
)
def test_a_record_that_was_opened_once_gets_a_placeholder(links, route):
    visit = Visit()
    visit.open("/", page("<h1>Start</h1>"))
    visit.open("/everything", page(listing(*links)))
    visit.open(links[0], page("<h1>One record</h1><p>Its text.</p>"))
    assert sorted(routes(visit.draft()).values()) == sorted([f"GET {route}", "GET /everything"])


def test_one_products_choices_and_name_do_not_limit_the_tool():
    form = (
        '<h1>Wool scarf</h1><form method="post" action="/cart">'
        '<input type="hidden" name="product" value="scarf">'
        '<select name="size" required><option value=""><option>S<option>M</select>'
        '<input type="number" name="quantity" value="1" aria-label="Quantity of Wool scarf">'
        "<button>Add to cart</button></form>"
    )
    visit = Visit()
    visit.open("/store", page(listing("/products/scarf", "/products/hat")))
    visit.open("/products/scarf", page(form))
    visit.submit("/cart", {"product": "scarf", "size": "M", "quantity": "1"}, page("One item"), to="/cart")
    tool = visit.draft()["tools"]["add_to_cart"]
    assert tool["form_page"] == "/products/{product}"
    assert list(arguments(tool)) == ["product!", "size", "quantity"]
    assert "enum" not in arguments(tool)["size"]
    assert "Wool" not in visit.text


def test_a_row_whose_action_names_its_record_needs_no_other_argument_and_its_list_is_a_tool():
    row = (
        '<form method="post" action="/cart/{0}"><input type="hidden" name="once" value="x{0}">'
        '<input type="number" name="quantity" value="1"><button>Update</button></form>'
    )
    visit = Visit()
    visit.open("/cart", page(row.format(31) + row.format(32)))
    visit.submit("/cart/31", {"once": "x31", "quantity": "2"}, page("Two"), to="/cart")
    tools = visit.draft()["tools"]
    assert list(tools) == ["view_cart", "edit_cart"]
    assert list(arguments(tools["edit_cart"])) == ["cart_id!", "quantity!"]


def test_the_users_own_name_is_a_placeholder_and_a_page_on_the_way_is_no_tool():
    visit = Visit()
    visit.open("/", page("<h1>Forge</h1>"))
    sign_in(visit)
    tabs = '<a href="/ottilie/notes">ottilie/notes</a><a href="/ottilie/notes/issues">Issues</a>'
    visit.open("/ottilie/notes", page("<p>Files</p>", menu=tabs))
    visit.open("/ottilie/notes/issues", page(listing("/ottilie/notes/issues/1"), menu=tabs))
    assert routes(visit.draft()) == {"sign_in": "POST /login", "list_issues": "GET /{owner}/{name}/issues"}


def test_a_list_and_its_search_are_one_tool_and_the_typeahead_is_none():
    form = (
        '<form action="/books"><input type="hidden" name="set_filter" value="1"><input name="q">'
        '<select name="sort"><option>newest<option>oldest</select></form>'
    )
    books = page(form + listing("/books/1", "/books/2"))
    visit = Visit()
    visit.open("/", page("<h1>Library</h1>"))
    visit.open("/books", books)
    visit.fetch("GET /titles?q=bad", [{"id": 1, "title": "Badgers"}])
    visit.open("/books?set_filter=1&q=badger&sort=newest", books)
    file = visit.draft()
    assert routes(file) == {"search_books": "GET /books?set_filter=1"}
    given = arguments(file["tools"]["search_books"])
    assert list(given) == ["query", "sort"]
    assert given["sort"]["enum"] == ["newest", "oldest"]


def test_a_link_with_a_token_starts_from_the_page_that_has_it():
    address = f"/?controller=Task&action=remove&task_id=5&csrf_token={TOKEN}"
    visit = Visit()
    visit.open("/", page("<h1>Board</h1>"))
    visit.open("/?controller=Task&action=show&task_id=5", page(f'<h1>Paint</h1><a href="{address}">Yes</a>'))
    visit.follow(address, "/", page("<h1>Board</h1>"))
    tool = visit.draft()["tools"]["remove_task"]
    assert tool["route"] == "GET /?controller=Task&action=remove&task_id={task_id}"
    assert tool["form_page"] == "/?controller=Task&action=show&task_id={task_id}"
    assert (tool["read_only"], tool["confirm"]) == (False, "Remove task {task_id}?")


def test_a_preview_an_autosave_and_a_heartbeat_are_no_jobs():
    form = page(
        '<form method="post" action="/wiki/save"><input type="hidden" name="name" value="tyres">'
        '<textarea name="text">Old</textarea><button name="go" value="save">Save</button>'
        '<button name="go" value="preview">Preview</button></form>'
    )
    visit = Visit()
    visit.open("/wiki/edit?title=tyres", form)
    visit.fetch("POST /api", {"stashed": True}, form={"action": "stash", "draft": "Pump them"})
    visit.fetch("POST /ajax", {"time": 4}, form={"action": "heartbeat"})
    fields = {"name": "tyres", "text": "Pump them weekly."}
    visit.submit("/wiki/save", fields | {"go": "preview"}, form)
    visit.submit("/wiki/save", fields | {"go": "save"}, page("Saved"), to="/wiki/view?title=tyres")
    file = visit.draft()
    assert routes(file) == {
        "read_page_source": "GET /wiki/edit?title={title}",
        "edit_page": "POST /wiki/save",
    }
    assert list(arguments(file["tools"]["edit_page"])) == ["title!", "text!"]


def test_the_second_step_of_a_wizard_is_a_comment_with_the_reason():
    first = '<form method="post" action="/apply"><input name="town"><button>Next</button></form>'
    second = '<form method="post" action="/apply/finish"><input name="street"><button>Send</button></form>'
    visit = Visit()
    visit.open("/apply", page(first))
    visit.submit("/apply", {"town": "Aberdour"}, page(second))
    visit.submit("/apply/finish", {"street": "Shore Road"}, page("Thanks"), to="/thanks")
    assert list(routes(visit.draft()).values()) == ["POST /apply"]
    assert "its form is only in the answer to another write" in visit.text


def test_when_is_an_address_that_the_site_refused_before_the_sign_in():
    visit = Visit()
    visit.follow("/inbox", "/login", page(LOGIN))
    sign_in(visit, to="/inbox")
    assert visit.draft()["tools"]["sign_in"]["when"] == {"not": "/inbox"}


def test_there_is_no_when_if_the_proxy_would_not_get_the_session_cookie():
    visit = Visit()
    visit.open("/bugs/", page("<h1>Bugs</h1>"))
    sign_in(visit, to="/bugs/", set_cookie="session=abc; Path=/bugs/")
    assert "when" not in visit.draft()["tools"]["sign_in"]
    assert "Path=/" in visit.text


TICKET = (
    '<form method="post" action="/ticket/6" id="properties">'
    '<label>Summary <input name="field_summary" value="Roof leaks"></label>'
    '<label>Keywords <input name="field_keywords"></label><label>Cc <input name="field_cc"></label>'
    '<input type="radio" name="action" value="leave" checked><input type="radio" name="action" value="%s">'
    '<select name="resolution"><option>fixed<option>invalid</select>'
    '<input type="submit" name="submit" value="Submit changes"></form>'
)


@pytest.mark.parametrize(("action", "name"), [("resolve", "resolve_ticket"), ("escalate", "escalate_ticket")])
def test_each_action_that_a_form_offers_is_a_tool_named_for_it(action, name):
    form = TICKET % action
    fields = {"field_summary": "Roof leaks", "field_keywords": "", "field_cc": "", "submit": "Submit changes"}
    visit = Visit()
    visit.open("/ticket/6", page(form))
    warning = '<div class="warning">Tickets must contain a summary.</div>'
    visit.submit("/ticket/6", fields | {"field_summary": "", "action": "leave"}, page(warning + form))
    visit.submit("/ticket/6", fields | {"field_cc": "Bruno", "action": "leave"}, page(form), to="/ticket/6")
    # The page's script enables the list only with its action.
    visit.submit("/ticket/6", fields | {"action": action, "resolution": "fixed"}, page(form), to="/ticket/6")

    tools = visit.draft()["tools"]
    edit, other = tools["edit_ticket"], tools[name]
    assert (edit["fixed"]["action"], other["fixed"]["action"]) == ("leave", action)
    assert "confirm" not in edit
    assert [each.rstrip("!") for each in arguments(edit)] == ["ticket_id", "summary", "keywords", "cc"]
    assert "resolution" in arguments(other)
    assert (other["success"], other["errors"]) == ("redirect", "div.warning")


@pytest.mark.parametrize(
    ("control", "action"),
    [('type="hidden"', "lock"), ('type="hidden"', "leave"), ('type="radio" checked', "leave")],
)
def test_a_form_with_one_action_is_named_for_it(control, action):
    field = f'<input {control} name="action" value="{action}">'
    visit = Visit()
    visit.open("/groups/6", page(f'<form method="post">{field}<button>OK</button></form>'))
    visit.submit("/groups/6", {"action": action}, page("<h1>Groups</h1>"), to="/groups")
    assert ("confirm" in visit.draft()["tools"][f"{action}_group"]) == (action == "leave")


@pytest.mark.parametrize("label", ["Save changes", "Submit changes"])
def test_a_refused_save_is_no_preview_though_one_follows_it(label):
    form = (
        '<form method="post" action="/tickets/6"><input name="summary" value="Roof leaks">'
        '<input type="submit" name="diff" value="Show changes">'
        f'<input type="submit" name="save" value="{label}"></form>'
    )
    visit = Visit()
    visit.open("/tickets/6", page(form))
    visit.submit("/tickets/6", {"summary": "", "save": label}, page('<p class="error">Too short.</p>' + form))
    visit.submit("/tickets/6", {"summary": "Roof drips", "diff": "Show changes"}, page(form))
    visit.submit("/tickets/6", {"summary": "Roof drips", "save": label}, page(form), to="/tickets/6")
    writes = {name: tool["fixed"] for name, tool in visit.draft()["tools"].items() if "fixed" in tool}
    assert writes == {"edit_ticket": {"save": label}}
