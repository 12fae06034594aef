"""The tools that are drafted for jobs whose requests a script made."""

import json

import jmespath
import pytest

from tests.toolkit.recording.visit import SHELL, TOKEN, Visit, arguments, page, routes
from webmcp_sdk._toolkit.recording.model import Storage

CLIENT = {
    "id": 41,
    "name": "Moss & Co",
    "phone": "555 0140",
    "owner": {"id": 9, "name": "Bruno"},
    "tags": ["key"],
}
CLIENT |= {"updated_at": "2030-01-02T10:00:00Z"}


def signed_in_app():
    visit = Visit()
    visit.open("/", SHELL)
    visit.fetch("GET /api/config", {"features": [{"id": "beta"}]}, after=0.1)
    credentials = {"email": "ottilie@example.com", "password": "quince-ladder-58", "remember": True}
    visit.fetch("POST /api/login", {"result": {"token": TOKEN, "name": "Ottilie"}}, credentials)
    visit.headers = {"authorization": f"Bearer {TOKEN}"}
    return visit


def test_a_sign_in_saves_its_token_where_the_page_does():
    visit = signed_in_app()
    stored = {"current": {"token": TOKEN, "name": "Ottilie"}, "isLoggedIn": True}
    visit.storage = [Storage(visit.clock, {"auth": json.dumps(stored)}, {}, {})]
    visit.fetch("GET /api/clients?page=1", {"items": [CLIENT]})
    visit.fetch("POST /api/logout", {"success": True})

    file = visit.draft()
    assert routes(file) == {
        "sign_in": "POST /api/login",
        "list_clients": "GET /api/clients",
        "sign_out": "POST /api/logout",
    }
    assert file["values"] == {"auth_token": {"local_storage": "auth", "json": "current.token"}}
    assert file["headers"] == {"Authorization": "Bearer {auth_token}"}
    tools = file["tools"]
    assert tools["sign_in"]["body"] == {"email": "{email}", "password": "{password}", "remember": True}
    assert tools["sign_in"]["save"] == {
        "local_storage": "auth",
        "value": "{current: result, isLoggedIn: `true`}",
    }
    assert tools["sign_out"]["save"] == {"local_storage": "auth", "value": None}
    assert tools["list_clients"]["when"] == {"value": "auth_token"}


def test_from_a_har_file_alone_the_tools_keep_their_own_token():
    visit = signed_in_app()
    visit.fetch("GET /api/clients", [CLIENT])
    file = visit.draft()
    assert file["tools"]["sign_in"]["save"] == {"session_storage": "webmcp_token", "value": "result.token"}
    assert file["values"] == {"auth_token": {"session_storage": "webmcp_token"}}


def test_a_token_from_nowhere_makes_the_tool_a_comment():
    visit = Visit()
    visit.open("/", SHELL)
    visit.headers = {"authorization": f"Bearer {TOKEN}"}
    visit.fetch("POST /api/notes", {"id": 1}, {"text": "Buy oats"})
    assert visit.draft()["tools"] == {}
    assert "where the page gets its header authorization" in visit.text


def test_a_nested_body_has_arguments_for_what_varies():
    visit = signed_in_app()
    customer = {"first_name": "Ada Lin", "email": "ada@example.com", "email_confirmation": "ada@example.com"}
    body = {
        "invoice": {"client_id": 41, "status": "draft", "customer": customer, "paid": False, "parent": None}
    }
    body["invoice"]["lines"] = [{"item": "Oak plank", "price": 12.5}]
    visit.fetch("POST /api/invoices", {"id": 7}, body, status=201)

    tool = visit.draft()["tools"]["create_invoice"]
    assert tool["body"] == {
        "invoice": {
            "client_id": "{client_id}",
            "status": "{status}",
            "customer": {"first_name": "{first_name}", "email": "{email}", "email_confirmation": "{email}"},
            "paid": "{paid}",
            "parent": None,
            "lines": "{lines}",
        }
    }
    given = arguments(tool)
    assert list(given) == ["client_id!", "status", "first_name!", "email!", "paid", "lines!"]
    assert (given["status"]["default"], given["client_id!"]["type"]) == ("draft", "integer")
    assert given["lines!"]["items"]["properties"] == {"item": {"type": "string"}, "price": {"type": "number"}}


def test_an_edit_that_sends_the_whole_record_takes_the_rest_from_a_lookup():
    visit = signed_in_app()
    visit.fetch("GET /api/clients/41", {"data": CLIENT})
    body = {"id": 41, "name": "Moss and Sons", "phone": "555 0140", "owner_id": 9, "tags": ["key"]}
    visit.fetch("PUT /api/clients/41", {"data": CLIENT | {"updated_at": "2030-01-03T10:00:00Z"}}, body)

    tools = visit.draft()["tools"]
    edit = tools["edit_client"]
    assert edit["body"] == {
        "id": "{client_id}",
        "name": "{name}",
        "phone": "{lookup.phone}",
        "owner_id": "{lookup.owner.id}",
        "tags": "{lookup.tags}",
    }
    assert (edit["lookup"], edit["unchanged"]) == ("read_client", ["version"])
    assert list(arguments(edit)) == ["client_id!", "name!", "version!"]
    assert jmespath.search(tools["read_client"]["result"], {"data": CLIENT}) == CLIENT | {
        "version": CLIENT["updated_at"]
    }


def test_a_record_that_was_only_listed_is_looked_up_in_the_list():
    visit = signed_in_app()
    visit.fetch("GET /api/todos", [{"id": 3, "title": "Buy oats", "done": False}])
    visit.fetch("PUT /api/todos/3", {"id": 3}, {"title": "Buy oats", "done": True})
    visit.fetch("DELETE /api/todos/3", {})

    tools = visit.draft()["tools"]
    assert sorted(tools) == ["delete_todo", "edit_todo", "list_todos", "read_todo", "sign_in"]
    assert tools["edit_todo"]["body"] == {"title": "{lookup.title}", "done": "{done}"}
    assert tools["read_todo"]["result"] == "[?to_string(id) == to_string({todo_id})] | [0]"
    assert tools["delete_todo"]["confirm"] == "Delete todo {todo_id}?"


def test_a_version_that_the_site_checks_is_sent_as_the_agent_read_it():
    visit = signed_in_app()
    visit.fetch("GET /api/pages/8", {"id": 8, "text": "Old words", "revision": 4})
    visit.fetch("PATCH /api/pages/8", {"id": 8, "revision": 5}, {"text": "New words", "revision": 4})
    tools = visit.draft()["tools"]
    assert tools["edit_page"]["body"] == {"text": "{text}", "revision": "{revision}"}
    assert "revision!" in arguments(tools["edit_page"])
    assert "lookup" not in tools["edit_page"]
    assert "result" not in tools["read_page"]  # so it gives the whole record, with its revision


def test_a_version_in_a_whole_record_is_checked_since_the_site_may_not():
    visit = signed_in_app()
    visit.fetch("GET /api/clients/41", CLIENT)
    visit.fetch("PUT /api/clients/41", CLIENT, CLIENT | {"name": "Moss and Sons"})
    edit = visit.draft()["tools"]["edit_client"]
    assert (edit["body"]["updated_at"], edit["unchanged"]) == ("{updated_at}", ["updated_at"])


def test_a_record_that_is_sent_back_whole_keeps_fields_that_the_recording_lacks():
    visit, record = signed_in_app(), {"id": 41, "fullName": "Moss & Co", "home": {"city": "Ulm", "zip": "89"}}
    visit.fetch("GET /api/clients/41", {"data": record})
    changed = record | {"fullName": "Moss and Sons", "home": {"city": "Bad Tölz", "zip": "89"}}
    visit.fetch("PUT /api/clients/41", {"id": 41}, {"client": changed})

    tools = visit.draft()["tools"]
    own = {"id": "{client_id}", "fullName": "{full_name}", "home": {"city": "{city}"}}
    assert tools["edit_client"]["body"] == {"client": {"...": "{lookup}"} | own}
    other = record | {"vat": "DE1"}
    assert jmespath.search(tools[tools["edit_client"]["lookup"]]["result"], {"data": other}) == other


def test_what_a_read_adds_to_a_record_is_not_sent_back_with_it():
    visit, record = signed_in_app(), {"id": 41, "name": "Moss & Co", "updatedAt": "2030-01-02T10:00:00Z"}
    visit.fetch("GET /api/clients/41", record)
    visit.fetch("PUT /api/clients/41", record, record | {"name": "Moss and Sons"})

    tools = visit.draft()["tools"]
    edit = tools["edit_client"]
    assert (edit["body"]["..."], edit["unchanged"]) == ("{lookup.record}", ["updated_at"])
    read = jmespath.search(tools[edit["lookup"]]["result"], record)
    assert (read["record"], read["updated_at"]) == (record, record["updatedAt"])


def test_an_edit_with_no_read_keeps_no_value_of_the_recorded_record():
    visit = signed_in_app()
    body = {"name": "Moss and Sons", "status": "active", "vip": True, "tags": [], "parent": None}
    visit.fetch("PUT /api/clients/41", {"id": 41}, body)
    edit = visit.draft()["tools"]["edit_client"]
    assert edit["body"] == {name: f"{{{name}}}" for name in body}
    assert list(arguments(edit)) == ["client_id!", "name!", "status!", "vip!", "tags!", "parent!"]


def test_a_comment_is_not_taken_for_an_edit_of_its_post():
    visit = signed_in_app()
    visit.fetch("GET /api/posts/3", {"id": 3, "body": "A long read", "updated_at": "2030-01-02T10:00:00Z"})
    visit.fetch("POST /api/posts/3/comments", {"id": 90}, {"body": "Well said"})
    assert list(arguments(visit.draft()["tools"]["add_comment"])) == ["post_id!", "body!"]


def test_each_graphql_operation_is_a_job():
    visit = signed_in_app()
    find = "query FindNotes($q: String) { notes(q: $q) {id} }"
    add = "mutation AddNote($text: String!) { addNote(text: $text) {id} }"
    visit.fetch(
        "POST /graphql", {"data": {"notes": [{"id": 1}]}}, {"query": find, "variables": {"q": "oats"}}
    )
    for text in ("Buy rye", "Buy barley"):
        visit.fetch(
            "POST /graphql", {"data": {"addNote": {"id": 2}}}, {"query": add, "variables": {"text": text}}
        )

    tools = visit.draft()["tools"]
    assert list(tools) == ["sign_in", "find_notes", "add_note"]
    assert tools["find_notes"]["read_only"] is True
    assert list(arguments(tools["find_notes"])) == ["query!"]
    assert tools["add_note"]["body"] == {
        "query": add.replace("{id}", "{{id}}"),
        "variables": {"text": "{text}"},
    }


@pytest.mark.parametrize(
    ("head", "header", "setting"),
    [
        (
            f'<meta name="csrf-token" content="{TOKEN}">',
            "x-csrf-token",
            {"csrf": {"meta": "csrf-token", "header": "x-csrf-token"}},
        ),
        (
            f'<script>const vars = {{"nonce": "{TOKEN}"}};</script>',
            "x-nonce",
            {"values": {"page_nonce": {"script": '"nonce":'}}, "headers": {"X-Nonce": "{page_nonce}"}},
        ),
    ],
)
def test_a_token_in_a_header_is_read_where_the_page_had_it(head, header, setting):
    visit = Visit()
    visit.open("/", page("<h1>Notes</h1>", head))
    visit.headers = {header: TOKEN}
    visit.fetch("POST /notes", {"id": 1}, form={"note[text]": "Buy oats"})
    file = visit.draft()
    assert {key: file[key] for key in ("csrf", "values", "headers") if key in file} == setting
    tool = file["tools"]["create_note"]
    assert (tool["send"], tool["body"]) == ("form", {"note[text]": "{text}"})


def test_a_pages_token_is_fetched_anew_after_a_sign_in_and_its_version_comes_with_the_source():
    script = f"<script>window.config = {{csrfToken: '{TOKEN}'}}</script>"
    note = '<p>%s</p><div class="raw" hidden>%s</div><div data-text-version="%s"></div>'
    visit = Visit()
    visit.open("/", page("<h1>Notes</h1>", script))
    visit.fetch("POST /login", {"ok": True}, {"user": "ottilie", "password": "quince-ladder-58"})
    visit.open("/", page("<h1>Notes</h1>", script))
    visit.open("/notes/4", page(note % ("Oats", "*Oats*", 0), script))
    visit.headers = {"x-csrf-token": TOKEN}
    visit.fetch("POST /notes/4/text", {"saved": True}, form={"text": "Buy *rye*", "text_version": "0"})
    visit.open("/notes/4", page(note % ("Buy rye", "Buy *rye*", 1), script))

    file = visit.draft()
    assert file["values"] == {"page_csrf_token": {"script": "csrfToken:", "page": "/"}}
    assert list(arguments(file["tools"]["edit_note_text"])) == ["note_id!", "text!", "text_version!"]
    extract = file["tools"]["read_note"]["extract"]
    assert (extract["text"], extract["text_version"]) == (
        ".raw@textContent",
        "[data-text-version]@data-text-version",
    )


def test_a_header_that_only_one_job_sent_goes_only_with_its_tool():
    visit = signed_in_app()
    visit.fetch("GET /api/clients", [CLIENT])
    visit.headers |= {"x-mode": "full", "traceparent": "00-ab-cd-01"}
    visit.fetch("POST /api/notes", {"id": 1}, {"text": "Buy oats"})
    tools = visit.draft()["tools"]
    assert {name: tool["headers"] for name, tool in tools.items() if "headers" in tool} == {
        "create_note": {"X-Mode": "full"}
    }


def test_polling_trackers_and_preferences_are_no_jobs():
    visit = signed_in_app()
    for _ in range(5):
        visit.fetch("GET /api/alerts", [{"id": 1}], after=30)
    visit.fetch("POST /api/event", {}, {"name": "pageview", "url": "/", "referrer": ""})
    visit.fetch("POST /api/auth/refresh", {"token": TOKEN}, {"refresh_token": TOKEN})
    visit.fetch("PUT /api/preferences", {}, {"sidebar": False})
    assert list(visit.draft()["tools"]) == ["sign_in"]


def test_what_record_saw_gives_labels_and_tells_a_saved_setting_from_a_background_one():
    visit = signed_in_app()
    visit.act("choose", "Weekly digest", "true")
    visit.act("click", "Save")
    visit.fetch("PUT /api/preferences", {}, {"digest": True}, after=0.1)
    tool = visit.draft()["tools"]["edit_preference"]
    assert arguments(tool) == {"digest!": {"type": "boolean", "description": "Weekly digest."}}


def test_a_long_recording_gives_the_tools_of_a_short_one():
    visit = signed_in_app()
    for number in range(1, 1500):
        visit.fetch(f"GET /api/clients/{number}", CLIENT | {"id": number})
    assert routes(visit.draft()) == {
        "sign_in": "POST /api/login",
        "read_client": "GET /api/clients/{client_id}",
    }


def test_a_sign_in_is_a_job_whatever_its_address_says():
    visit = Visit()
    visit.open("/login", SHELL)
    credentials = {"username": "ottilie", "password": "quince-ladder-58"}
    visit.fetch("POST /login/validate", {"success": True}, form=credentials)
    visit.fetch("POST /customers/store", {"success": True}, form={"name": "Moss and Sons"})
    assert routes(visit.draft()) == {
        "sign_in": "POST /login/validate",
        "create_customer": "POST /customers/store",
    }


def test_a_search_gives_each_field_that_an_edit_of_its_records_replaces():
    visit = signed_in_app()
    row = {"id": 41, "name": "Moss & Co"} | {f"extra_{letter}": "x" for letter in "abcdefghijklmn"}
    row |= {"notes": None, "zone": "UTC"}
    visit.fetch("POST /clients/search", [row], form={"keyword": "Moss"})
    sent = {"client[id]": "41", "client[name]": "Moss and Sons", "client[notes]": "", "client[zone]": "UTC"}
    visit.fetch("POST /clients/update", {"success": True}, form=sent)

    tools = visit.draft()["tools"]
    [found] = jmespath.search(tools["search_clients"]["result"], [row | {"notes": "Pays late"}])["items"]
    assert (found["notes"], found["zone"]) == ("Pays late", "UTC")
    assert "Call search_clients first." in tools["edit_client"]["description"]


def test_a_short_page_whose_buttons_fetch_its_rows_is_a_read():
    visit = Visit()
    visit.open("/", '<html><body>Ada <button hx-delete="/contacts/11">Delete</button></body></html>')
    visit.fetch("DELETE /contacts/11", "")
    assert sorted(routes(visit.draft()).values()) == ["DELETE /contacts/{contact_id}", "GET /"]


def test_an_account_under_any_field_name_is_a_placeholder_in_addresses():
    visit = Visit()
    visit.open("/", SHELL)
    visit.fetch("POST /authenticate", {"ok": True}, {"id": "moss-flat", "password": "quince-ladder-58"})
    visit.fetch("POST /moss-flat/members", {"id": 4}, {"name": "Dora Lin"})
    assert "POST /{owner}/members" in routes(visit.draft()).values()
    assert "moss" not in visit.text


def test_borrowed_errors_cover_the_status_with_which_another_job_was_refused():
    visit, refusal = Visit(), {"success": False, "message": "That is wrong."}
    visit.open("/", SHELL)
    visit.fetch("POST /api/tags", refusal, {"name": "Old tag"})
    visit.fetch("POST /api/notes", refusal, {"title": "Old note"}, status=500)
    visit.fetch("POST /api/clients", {"success": True}, {"name": "Moss and Sons"})
    assert visit.draft()["tools"]["create_client"]["errors"]["status"] == [500]


def test_a_project_in_the_query_only_says_where_the_records_are():
    task = {"id": 2, "text": "A wren"}
    visit = Visit()
    visit.open("/projects/1/data", SHELL)
    visit.fetch("GET /api/views?project=1", [{"id": 1, "title": "Default"}])
    visit.fetch("GET /api/tasks?view=1&project=1", {"tasks": [task]})
    visit.fetch("GET /api/tasks/2?project=1", task)
    visit.fetch("POST /api/tasks/2/notes?project=1", {"id": 8}, {"text": "Seen twice", "parent": None})
    visit.fetch("POST /api/tasks/2/lock?view=1", {"id": 2})

    file = visit.draft()
    assert routes(file) == {
        "list_views": "GET /api/views?project={project_id}",
        "list_tasks": "GET /api/tasks?project={project_id}",
        "read_task": "GET /api/tasks/{task_id}?project={project_id}",
        "add_note": "POST /api/tasks/{task_id}/notes?project={project_id}",
        "lock_task": "POST /api/tasks/{task_id}/lock?view={view_id}",
    }
    assert list(arguments(file["tools"]["list_tasks"])) == ["view_id", "project_id!"]
    assert list(arguments(file["tools"]["add_note"])) == ["project_id!", "task_id!", "text!"]


def test_a_field_that_was_typed_for_an_unread_record_stays_an_argument():
    visit = signed_in_app()
    visit.act("type", "Phone", "555 0177")
    visit.fetch("PATCH /api/clients/52", CLIENT | {"id": 52}, {"name": "Fern Ltd", "phone": "555 0177"})
    visit.fetch("GET /api/clients/41", CLIENT)
    visit.fetch("PATCH /api/clients/41", CLIENT, {"name": "Moss & Sons", "phone": "555 0140"})
    assert visit.draft()["tools"]["edit_client"]["body"] == {"name": "{name}", "phone": "{phone}"}


@pytest.mark.parametrize(
    ("field", "value", "header", "template"),
    [
        ("version", 7, 'W/"7"', 'W/"{version}"'),
        ("_etag", "9f8e7d6c5b4a3f2e", "9f8e7d6c5b4a3f2e", "{version}"),
        ("@odata.etag", 'W/"MjAz"', 'W/"MjAz"', "{version}"),
    ],
)
@pytest.mark.parametrize(("method", "body"), [("PATCH", {"seats": 4}), ("DELETE", None)])
def test_if_match_gets_the_version_that_the_agent_read(field, value, header, template, method, body):
    record = {"id": 7, "name": "Attic", "seats": 2, field: value}
    visit = signed_in_app()
    visit.fetch("GET /api/rooms/7", record)
    visit.headers["if-match"] = header
    visit.fetch(f"{method} /api/rooms/7", {"id": 7}, body)

    tools = visit.draft()["tools"]
    tool = tools["edit_room" if body else "delete_room"]
    assert (tool["headers"], tool["unchanged"]) == ({"If-Match": template}, ["version"])
    assert jmespath.search(tools[tool["lookup"]].get("result", "@"), record)["version"] == value


def test_if_match_with_a_version_that_no_read_shows_is_a_comment():
    visit = signed_in_app()
    visit.fetch("GET /api/rooms/7", {"id": 7, "name": "Attic"})
    visit.headers["if-match"] = '"7"'
    visit.fetch("DELETE /api/rooms/7", {"id": 7})
    assert "delete_room" not in visit.draft()["tools"] and "If-Match" in visit.text
