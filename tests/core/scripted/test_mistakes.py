"""A mistake in a tool file's values, headers, script, save, lookup or body has a line, a reason and a fix."""

import pytest

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk.proxy._toolfile import load

FILE = """version: 1
upstream: http://127.0.0.1:3000
values:
  token: {local_storage: auth, json: current.token}
  csrf: {script: "const vars =", json: csrf_token}
  nonce: {fetch: "/ajax?action=nonce"}
  shop: {global: settings.shop.id}
headers:
  Authorization: "Bearer {token}"
  X-Nonce: "{nonce}"
script: tools.js
tools:
  sign_in:
    route: POST /api/login
    when: {not: {value: token}}
    save: {local_storage: auth, value: "{current: result}"}
  read_post:
    route: GET /api/posts/{id}
    result: "{modified: modified, author: author, asked: {id}}"
  edit_post:
    route: POST /api/posts/{id}
    lookup: read_post
    unchanged: [modified]
    body: {post: {title: "{title}", author: "{lookup.author.id}"}, token: "{csrf}"}
  list_services:
    route: GET /
    extract: {services: {script: "const vars =", json: available_services}}
  add_to_cart:
    client: true
    read_only: false
"""
INPUT = "    input: {type: object, properties: {%s: {type: string}}}\n    lookup:"


@pytest.fixture
def loading(tmp_path):
    (tmp_path / "tools.js").write_text("webmcpHandlers.add_to_cart = () => {};")
    (tmp_path / "module.js").write_text("// Cart\nimport { add } from './cart.js';")

    def loaded(text):
        (tmp_path / "tools.yaml").write_text(text)
        return load(tmp_path / "tools.yaml")

    return loaded


def test_a_body_declares_its_arguments_and_no_value_is_one(loading):
    tools = {tool.name: tool.definition for tool in loading(FILE).tools}
    schema = tools["edit_post"]["inputSchema"]
    assert list(schema["properties"]) == schema["required"] == ["id", "title", "modified"]
    assert tools["add_to_cart"]["client"] is True


@pytest.mark.parametrize(
    ("right", "wrong", "line", "said"),
    [
        ("{local_storage: auth, json", "{localstorage: auth, json", 4, "Did you mean 'local_storage'"),
        ("json: current.token", "cookie: auth", 4, "exactly one source"),
        ("json: current.token", "json: 'a | b'", 4, 'like "current.token"'),
        ('"/ajax?action=nonce"', "https://example.com/n", 6, "no path of this site"),
        ('"/ajax?action=nonce"', "//example.com/n", 6, "no path of this site"),
        ("json: current.token", "page: /account", 4, "only with `meta` or `script`"),
        ("local_storage: auth, json", "meta: a, page: //example.com, json", 4, "no path of this site"),
        ("  shop:", "  lookup:", 7, "cannot be a value's name"),
        ("  shop:", "  id:", 17, "argument 'id' has the name of one of `values`"),
        ('"{nonce}"', '"{nonse}"', 10, "Did you mean 'nonce'"),
        ('"{nonce}"', "{nonce}", 10, "quote it"),
        ('"{nonce}"', '"{nonce"', 10, "broken placeholder"),
        ("X-Nonce:", "Cookie:", 10, "set by the browser"),
        ("Bearer {token}", "Bearer 9f8e7d6c5b4a3f2e", 9, "would publish a secret"),
        ("script: tools.js", "script: tool.js", 11, "cannot be read"),
        ("script: tools.js", "script: module.js", 11, "line 2 has a module's syntax"),
        ("{value: token}", "{value: tokn}", 15, "Did you mean 'token'"),
        ("{value: token}", "{valeu: token}", 15, "Did you mean 'value'"),
        ('"{current: result}"', '"{current result}"', 16, "is not JMESPath"),
        (', value: "{current: result}"', "", 16, "needs a value"),
        ("save: {local_storage: auth, ", "save: {", 16, "needs one key"),
        ("asked: {id}", "asked: {di}", 19, "'di', which is no argument"),
        ("lookup: read_post", "lookup: read_posts", 22, "Did you mean 'read_post'"),
        ("lookup: read_post", "lookup: sign_in", 22, "not read-only"),
        ("POST /api/posts/{id}", "POST /api/posts/{number}", 20, "requires 'id'"),
        ("POST /api/posts/{id}", "POST /api/posts/{lookup.id}", 24, "only body"),
        ("POST /api/posts/{id}", "GET /api/posts/{id}", 24, "Use POST, PUT or PATCH"),
        ("    lookup: read_post\n", "", 23, "Name the read tool"),
        ("[modified]", "[modifed]", 23, "Did you mean 'modified'"),
        ("lookup.author.id", "lookup.auther.id", 24, "Did you mean 'author'"),
        ('"{title}"', "{title}", 24, 'Write "{title}"'),
        ('"{csrf}"', '"{csfr}"', 24, "Did you mean the value 'csrf'"),
        ('"{csrf}"', "9f8e7d6c5b4a3f2e", 24, "would publish the secret"),
        ("    lookup:", INPUT % "titel", 25, "Did you mean 'titel'"),
        ("    lookup:", INPUT % "title: {}, tags", 25, "never sends the argument 'tags'"),
        ("    lookup:", '    confirm: "Send {csrf}?"\n    lookup:', 22, "would show the"),
        ("    lookup:", "    form_page: /edit\n    lookup:", 25, "cannot be used with a form"),
        ("json: available_services", "json: 'a['", 27, "is not JMESPath"),
        ("json: available_services", "jsn: a", 27, "the text before the JSON"),
        ("  add_to_cart:", "  add_to_basket:", 29, "Set window.webmcpHandlers.add_to_basket in tools.js"),
        ("    read_only: false", "    route: POST /cart", 30, "a client tool makes none"),
        ("client: true", "client: false", 28, "lacks 'route'"),
    ],
)
def test_a_mistake_stops_start_up(loading, right, wrong, line, said):
    assert right in FILE
    with pytest.raises(CannotRun) as raised:
        loading(FILE.replace(right, wrong, 1))
    assert f"tools.yaml:{line}: " in str(raised.value) and said in str(raised.value)


@pytest.mark.parametrize(
    ("script", "line", "said"),
    [
        ("const cart = {\r\n  size: 1\r\n  total: 2 };", 3, "Unexpected identifier 'total'"),
        ("let cart;\nlet cart;\n", 2, "redefinition"),
        ("setTimeout(() => {\n  start();\n\n", 2, "SyntaxError"),
        ("const cart = 1;\nawait start(cart);", 2, "strict JavaScript function"),
        ("const size = 1;\n  export { size };", 2, "a module's syntax"),
    ],
)
def test_a_syntax_error_in_the_script_stops_start_up(loading, tmp_path, script, line, said):
    (tmp_path / "tools.js").write_bytes(script.encode())
    with pytest.raises(CannotRun, match=f"tools.yaml:11: .*whose line {line} .*{said}"):
        loading(FILE)


def test_a_valid_script_is_not_run_at_start_up(loading, tmp_path):
    (tmp_path / "tools.js").write_text(
        'const help = `Grüße 🛒\nimport cart from "./cart.js"\n`;\n'
        "class Cart { static #count = 0n; }\n"
        'webmcpHandlers.add_to_cart ??= async () => (await import("./cart.js"))?.add(/(?<=\\p{L})./su);\n'
        "while (true) document.title = help; // the last line",
        encoding="utf-8",
    )
    assert "add_to_cart" in [tool.name for tool in loading(FILE).tools]
