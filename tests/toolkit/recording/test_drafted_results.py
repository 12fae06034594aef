"""The `extract` and `result` that are drafted from a recording, tried on other answers."""

import json
from collections.abc import Sequence

import pytest

from tests.toolkit.recording.answers_kit import Site, page
from webmcp_sdk._toolkit.recording.answers import Attempt, Wanted, can_return, draft_answers, judge

OWLS = [(3, "Schleiereule", "12 €"), (41, "Waldohreule", "9 €"), (5, "Sperbereule", "30 €")]
TITS = [(8, "Kohlmeise", "2 €"), (77, "Blaumeise", "3 €")]

# Each has the list, a row, and what stands in the list when it has no row.
LISTS = {
    "items": (
        '<ul class="treffer">{}</ul>',
        '<li id="v-{0}" class="vogel-{0} odd"><a href="/v/{0}">{1}</a> <span class="preis">{2}</span></li>',
        "<li>Nichts gefunden</li>",
    ),
    "table": (
        "<table><thead><tr><th>Name</th><th>Preis</th></tr></thead><tbody>{}</tbody></table>",
        '<tr><td><a href="/v/{0}">{1}</a></td><td>{2}</td></tr>',
        '<tr><td colspan="2">Nichts. <a href="/neu">Anlegen</a></td></tr>',
    ),
    "table in Japanese": (
        "<table><thead><tr><th></th><th>名前</th><th>価格</th></tr></thead><tbody>{}</tbody></table>",
        '<tr><td><input type="checkbox"></td>'
        '<th><a href="/v/{0}">{1}</a></th><td class="field-preis">{2}</td></tr>',
        "",
    ),
    "cards in a grid": (
        '<div class="row">{}</div>',
        '<div class="col-md-4"><div class="card"><a href="/v/{0}"><img alt=""></a><div class="card-body">'
        '<h5 class="card-title"><a href="/v/{0}">{1}</a></h5><p class="preis">{2}</p></div></div></div>',
        '<div class="col-12">Nichts gefunden</div>',
    ),
    "generated classes": (
        '<div class="css-1x9ab2">{}</div>',
        '<article class="sc-bdVaJa Card_root__a1B2c"><h2><a href="/v/{0}">{1}</a></h2>'
        '<b class="Card_preis__Zx81q">{2}</b></article>',
        "<p>Nichts gefunden</p>",
    ),
    "whole links": (
        '<div class="list-group">{}</div>',
        '<a class="list-group-item" href="/v/{0}"><h3>{1}</h3><small class="preis">{2}</small></a>',
        "",
    ),
}


def search(
    site: Site, kind: str, word: str, birds: Sequence[tuple[int, str, str]], build: str = ""
) -> Attempt:
    whole, row, nothing = LISTS[kind]
    rows = whole.format("".join(row.format(*each) for each in birds) or nothing)
    if build:
        rows = rows.replace("a1B2c", build).replace("Zx81q", build).replace("bdVaJa", build)
    filters = '<ul class="filter"><li><a href="?s=neu">Neu</a></li><li><a href="?s=alt">Alt</a></li></ul>'
    return site.get(f"/suche?q={word}", page(f"<h1>Suche nach {word}</h1>{filters}{rows}"), [word])


@pytest.mark.parametrize("kind", LISTS)
@pytest.mark.parametrize("recorded", [1, 3])
def test_a_list_gives_its_rows_however_many_there_are(kind: str, recorded: int) -> None:
    site = Site()
    site.get("/", page("<h1>Willkommen</h1>"))
    tries = search(site, kind, "zzz", []), search(site, kind, "eule", OWLS[:recorded])
    assert judge(tries, site.recording) == ["good", "good"]
    answers = site.draft(*tries)

    for birds in ([], TITS[:1], TITS):
        outcome, result = site.call(answers, search(site, kind, "meise", birds, build="Qq7Rr"))
        assert outcome == "ok" and "note" not in result
        assert result["results"] == [
            {"title": name, "url": f"/v/{id}", "preis": price} for id, name, price in birds
        ]
    assert "eule" not in json.dumps(answers.options).lower()


def test_a_search_that_found_nothing_keeps_the_pages_text() -> None:
    site = Site()
    answers = site.draft(search(site, "items", "zzz", []))
    assert "[Kohlmeise](/v/8)" in site.call(answers, search(site, "items", "meise", TITS)).result["text"]


def record(name: str, text: str, *comments: str) -> str:
    rows = "".join(f'<li><a href="/u/{len(each)}">Gast</a> {each}</li>' for each in comments)
    return page(
        f'<div class="beitrag kategorie-{name.lower()}"><h1 id="{name.lower()}">{name}</h1>'
        f'<div class="text"><p>{text}</p></div><ul class="kommentare">{rows}</ul></div>'
    )


def test_a_record_gives_its_title_and_all_its_parts() -> None:
    site = Site()
    answers = site.draft(site.get("/v/3", record("Eule", "Sie jagt in der Nacht. " * 20), ["3"]))
    result = site.call(answers, site.get("/v/8", record("Meise", "Sie singt.", "Wie schön"))).result
    assert result == {"title": "Meise", "text": "Meise Sie singt. Gast Wie schön"}
    assert "eule" not in json.dumps(answers.options).lower()


def test_a_missing_record_that_is_answered_with_200_fails() -> None:
    site, missing = Site(), page('<p class="not-found">Diese Seite gibt es nicht.</p>')
    answers = site.draft(
        site.get("/v/99", missing, ["99"]), site.get("/v/3", record("Eule", "Sie jagt."), ["3"])
    )
    assert site.call(answers, site.get("/v/98", missing)).result["error"] == "Diese Seite gibt es nicht."


def test_a_page_returns_its_version_and_its_source() -> None:
    def editor(version: str, source: str) -> str:
        return page(
            f'<h1>Ändern</h1><input type="hidden" name="seite" value="1">'
            f'<div data-content-version="{version}"></div>'
            f'<textarea name="quelle">{source}</textarea>'
        )

    site = Site()
    read = site.get("/v/1/edit", editor("1", "Eins\n\n  Zwei"), ["1"])
    answers = site.draft(read, wanted=[Wanted("content_version", "1"), Wanted("text", "Eins\r\n\r\n  Zwei")])
    result = site.call(answers, site.get("/v/2/edit", editor("14", "Drei\n Vier"))).result
    assert (result["content_version"], result["text"]) == ("14", "Drei\n Vier")
    assert answers.returned == {"content_version", "text"}
    assert can_return(read.exchange, "1", "content_version") and not can_return(read.exchange, "Fünf")


def issue(number: int, title: str, **more: object) -> dict[str, object]:
    author = {
        "id": 4,
        "login": "mira",
        "avatar_url": "/a.png",
        "api_token": "k3Jd82Lq0Zx91MmA",
        "theme": "dark",
    }
    flags = {f"is_{letter}": False for letter in "abcdefghijklmnopqrstuvwxyz"}
    links = {"self": [{"href": f"/issues/{number}"}]}
    return {"id": number, "title": title, "user": author, "rev": "r1", "_links": links, **flags, **more}


def test_a_json_list_is_lean_and_names_no_secret() -> None:
    site = Site()
    answers = site.draft(site.get("/api?q=Dach", [issue(1, "Dach leckt")], ["Dach"]))
    assert site.call(answers, site.get("/api?q=x", [])).result == {"items": []}
    assert site.call(answers, site.get("/api?q=Tür", [issue(2, "Tür")])).result == {
        "items": [{"id": 2, "title": "Tür", "user": {"id": 4, "login": "mira"}, "rev": "r1"}]
    }
    assert "token" not in answers.options["result"]


def test_a_write_returns_what_it_stored() -> None:
    site = Site()
    answers = site.draft(site.post("/api", {"ort": "Keller"}, {"data": issue(1, "Dach", ort="Keller")}))
    stored = site.call(
        answers, site.post("/api", {"ort": "Hof"}, {"data": issue(2, "Tür", ort="Hof")})
    ).result
    assert (stored["data"]["id"], stored["data"]["rev"], stored["data"]["ort"]) == (2, "r1", "Hof")
    assert "_links" not in stored["data"]


def test_a_json_read_returns_a_value_under_the_wanted_name() -> None:
    site = Site()
    read = site.get("/api/1", {"id": 1, "meta": {"lock_version": 1}}, ["1"])
    answers = site.draft(read, wanted=[Wanted("lock_version", "1")])
    result = site.call(answers, site.get("/api/2", {"id": 2, "meta": {"lock_version": 9}})).result
    assert (result["id"], result["lock_version"]) == (2, 9)


def test_keys_that_are_data_are_not_named() -> None:
    site = Site()
    slots = {"2031-05-06": ["09:00"] * 50, "mira@example.com": ["10:00"] * 50}
    answers = site.draft(site.get("/api/slots", {"count": 2, "slots": slots, "rows": [1]}))
    other = {"count": 1, "slots": {"2031-06-01": ["11:00"]}, "rows": []}
    assert site.call(answers, site.get("/api/slots", other)).result == other


def test_a_sign_in_returns_no_token_whatever_its_name() -> None:
    site = Site()
    answer = {"zugang": "k3Jd82Lq0Zx91MmA77bQ", "user": {"id": 4, "name": "Mira", "refresh_token": "r"}}
    attempt = site.post("/api/login", {"user": "mira"}, answer)
    assert site.call(site.draft(attempt, signs_in=True), attempt).result == {
        "user": {"id": 4, "name": "Mira"}
    }


def test_a_record_whose_links_matter_keeps_them() -> None:
    site = Site()
    steps = "".join(
        f'<p>Danach kommt <a href="/teil/{n}">der {n}. Teil</a> des Kurses.</p><hr>' for n in (1, 2, 3)
    )
    course = page(f"<main><h1>Vogelkunde</h1><p>{'Ein Kurs für alle. ' * 20}</p>{steps}</main>")
    attempt = site.get("/kurs/4", course, ["4"])
    assert "(/teil/2)" in site.call(site.draft(attempt), attempt).result["text"]


def test_a_rows_title_is_its_heading_and_not_its_button() -> None:
    site = Site()
    cards = "".join(
        f'<li><h3>{name}</h3><a class="knopf" href="/v/{id}">Mehr</a></li>' for id, name, _ in OWLS
    )
    attempt = site.get("/suche?q=eule", page(f"<ul>{cards}</ul>"), ["eule"])
    first = site.call(site.draft(attempt), attempt).result["results"][0]
    assert (first["title"], first["url"]) == ("Schleiereule", "/v/3")


def test_a_search_by_post_that_finds_nothing_is_no_refusal() -> None:
    site = Site()
    whole, row, nothing = LISTS["items"]
    found = site.post("/suche", {"q": "eule"}, page(whole.format(row.format(*OWLS[0]))))
    empty = site.post(
        "/suche", {"q": "zzz"}, page('<p class="alert alert-warning">Nichts gefunden.</p>' + nothing)
    )
    options = draft_answers([found, empty], site.recording, reads=True).options
    assert "errors" not in options and "results" in options["extract"]


def test_the_button_of_an_empty_list_is_no_row() -> None:
    site, button = Site(), '<ul><li><a href="/neu">Einen neuen Vogel anlegen</a></li></ul>'
    answers = site.draft(site.get("/voegel", page(button)))
    result = site.call(
        answers, site.get("/voegel", page(button + "<table><tr><td>Amsel</td></tr></table>"))
    ).result
    assert "Amsel" in str(result)


def test_rows_whose_ids_are_only_in_their_buttons_keep_them() -> None:
    rows = "".join(f'<li>{name} <button hx-delete="/v/{id}">Weg</button></li>' for id, name, _ in TITS)
    site = Site()
    read = site.get(
        "/", f"<!doctype html><html><body><main><h1>Vögel</h1><ul>{rows}</ul></main></body></html>"
    )
    assert "/v/8" in site.call(site.draft(read), read).result["text"]
