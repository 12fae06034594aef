"""The `success` and `errors` that are drafted from a recording, tried on other answers."""

import json
from typing import Any

import pytest

from tests.toolkit.recording.answers_kit import Site, page
from webmcp_sdk._toolkit.recording.answers import Attempt, judge

FORM = '<h1>Neuer Vogel</h1><form method="post" action="/voegel/neu"><input name="name">{}</form>'
either_order = pytest.mark.parametrize("step", [1, -1], ids=["refused first", "good first"])


def form(before: str = "", inside: str = "") -> str:
    return page(before + FORM.format(inside))


def bird(name: str, flash: str = "") -> str:
    return page(f'{flash}<div class="steckbrief"><h1>{name}</h1><p>Ein Vogel namens {name}.</p></div>')


def submit(site: Site, name: str, answer: Any, status: int = 200, to: str = "") -> Attempt:
    site.get("/voegel/neu", form())
    return site.post("/voegel/neu", {"name": name}, answer, status, to=to)


@either_order
@pytest.mark.parametrize(
    ("markup", "is_in_form"),
    [
        ('<div class="alert alert-danger">{}</div>', False),
        ('<ul class="errorlist"><li>{}</li></ul>', True),
        ('<div class="ui negative message">{}</div>', False),
        ('<ul class="messages"><li class="warning">{}</li></ul>', False),
        ('<p role="alert">{}</p>', False),
        ('<p class="hinweis">{}</p>', False),
        ('<p class="mt-2 text-red-600">{}</p>', True),
        ('<p class="Form_problem__x3K9a">{}</p>', True),
    ],
)
@pytest.mark.parametrize(("status", "to"), [(200, ""), (200, "/voegel/neu")], ids=["form again", "flash"])
def test_a_refusal_in_any_markup_fails_with_the_sites_message(
    markup: str, is_in_form: bool, status: int, to: str, step: int
) -> None:
    def refusal(text: str) -> str:
        return form(inside=markup.format(text)) if is_in_form else form(markup.format(text))

    site = Site()
    tries = [
        ("refused", ("Zz", refusal("Der Name ist zu kurz."), status, to)),
        ("good", ("Zaunkönig", bird("Zaunkönig"), 200, "/voegel/7")),
    ][::step]
    attempts = [submit(site, *arguments) for _, arguments in tries]
    assert judge(attempts, site.recording) == [verdict for verdict, _ in tries]
    answers = site.draft(*attempts)

    assert site.call(answers, submit(site, "Eule", bird("Eule"), to="/voegel/812")).outcome == "ok"
    outcome, result = site.call(answers, submit(site, "Eule", refusal("Den gibt es schon."), status, to))
    assert outcome == "failed" and "Den gibt es schon." in result["error"]
    assert "Zaunk" not in json.dumps(answers.options) and not answers.advice


@either_order
@pytest.mark.parametrize(
    ("good", "status", "refusal"),
    [
        ({"id": 7, "name": "N"}, 400, {"errorMessage": "M"}),
        ({"id": 7, "name": "N"}, 422, {"fehler": {"name": ["M"]}}),
        ({"success": True, "message": "Ist gespeichert."}, 500, {"success": False, "message": "M"}),
        ({"id": 7, "name": "N"}, 500, {"message": "M"}),
        ({"success": True, "result": {"_id": "a7"}}, 202, {"success": False, "result": None, "message": "M"}),
        ({"code": 0, "msg": "保存成功", "data": {"id": 7}}, 200, {"code": 4001, "msg": "M", "data": None}),
        ({"erfolg": True}, 200, {"erfolg": False, "meldung": "M"}),
        (
            {"fehler": False, "text": "Ist gespeichert.", "vogel": {"id": 7}},
            200,
            {"fehler": True, "text": "M"},
        ),
        ({"estado": "ok"}, 200, {"estado": "rechazado", "mensaje": "M"}),
        ({"id": 7, "status": "failed"}, 200, {"meldung": "M"}),
        (
            {"data": {"add": {"id": "7"}}},
            200,
            {"data": {"add": None}, "errors": [{"message": "M", "path": []}]},
        ),
        (
            {"data": {"add": {"bird": {"id": "7"}, "userErrors": []}}},
            200,
            {"data": {"add": {"bird": None, "userErrors": [{"field": "name", "message": "M"}]}}},
        ),
    ],
)
def test_a_refusal_in_json_fails_with_the_sites_message(
    good: Any, status: int, refusal: Any, step: int
) -> None:
    def filled(answer: Any, text: str, number: str = "7") -> Any:
        text = json.dumps(text)
        return json.loads(
            json.dumps(answer).replace('"M"', text).replace('"N"', text).replace(": 7", f": {number}")
        )

    site = Site()
    tries = [
        ("refused", ("Zz", filled(refusal, "Der Name ist zu kurz."), status)),
        ("good", ("Zaunkönig", filled(good, "Zaunkönig"), 200)),
    ][::step]
    attempts = [submit(site, *arguments) for _, arguments in tries]
    assert judge(attempts, site.recording) == [verdict for verdict, _ in tries]
    answers = site.draft(*attempts)

    assert site.call(answers, submit(site, "Eule", filled(good, "Eule", "812"))).outcome == "ok"
    outcome, result = site.call(answers, submit(site, "Eule", filled(refusal, "Den gibt es schon."), status))
    assert outcome == "failed" and "Den gibt es schon." in result["error"]


def test_a_crash_is_no_refusal() -> None:
    site = Site()
    crash = submit(site, "Zz", page('<p class="error">Traceback</p>'), 500)
    assert judge([crash, submit(site, "Eule", {"id": 7})], site.recording) == ["unclear", "good"]


def test_a_refusal_by_5xx_does_not_cover_other_5xx_answers() -> None:
    site = Site()
    refused = submit(site, "Zz", {"success": False, "message": "Zu kurz."}, 500)
    answers = site.draft(refused, submit(site, "Eule", {"success": True}))
    assert site.call(answers, submit(site, "Amsel", {"message": "Server Error"}, 500)).outcome == "unknown"


def post_with_comments(*comments: str, flash: str = "") -> str:
    rows = "".join(f'<li class="kommentar">{each}</li>' for each in comments)
    box = '<form method="post" action="/kommentar"><textarea name="text"></textarea></form>'
    return page(f'{flash}<div class="beitrag"><h1>Herbst</h1><ul>{rows}</ul>{box}</div>')


def comment(site: Site, text: str, landing: str, address: str = "/beitrag/1") -> Attempt:
    site.get(address, post_with_comments())
    return site.post("/kommentar", {"text": text}, landing, to=address)


@pytest.mark.parametrize("thanks", ["", '<p class="flash flash-success">Danke schön.</p>'])
def test_both_tries_lead_back_to_one_page(thanks: str) -> None:
    site, error = Site(), '<p class="flash flash-error">Das ist zu kurz.</p>'
    answers = site.draft(
        comment(site, "Sehr schön", post_with_comments("Sehr schön", flash=thanks)),
        comment(site, "x", post_with_comments("Sehr schön", flash=error)),
    )
    saved = comment(site, "Auch gut", post_with_comments("Auch gut", flash=thanks), "/beitrag/2")
    assert site.call(answers, saved).outcome == "ok"
    refused = comment(site, "y", post_with_comments("Von jemand anderem", flash=error), "/beitrag/2")
    assert site.call(answers, refused).outcome == "failed"


def test_messages_that_differ_only_in_their_words_decide_nothing() -> None:
    site = Site()
    saved = comment(
        site, "Sehr schön", post_with_comments("Sehr schön", flash='<p class="flash">Danke sehr.</p>')
    )
    refused = comment(site, "", post_with_comments(flash='<p class="flash">Das ist zu kurz.</p>'))
    answers = site.draft(saved, refused)
    assert [site.call(answers, each).outcome for each in (saved, refused)] == ["unconfirmed"] * 2
    assert "Das ist zu kurz." in str(site.call(answers, refused).result)
    assert "Add `success`" in answers.comments[0]


def test_one_kind_of_message_on_two_pages() -> None:
    site, flash = Site(), '<p class="flash">{}</p>'
    answers = site.draft(
        submit(site, "Zz", form(flash.format("Zu kurz geraten.")), to="/voegel/neu"),
        submit(site, "Amsel", bird("Amsel", flash.format("Ist gespeichert.")), to="/voegel/7"),
    )
    assert (
        site.call(answers, submit(site, "Eule", bird("Eule", flash.format("Gut.")), to="/voegel/8")).outcome
        == "ok"
    )
    refused = site.call(answers, submit(site, "Eule", form(flash.format("Gibt es schon.")), to="/voegel/neu"))
    assert (refused.outcome, refused.result["error"]) == ("failed", "Gibt es schon.")


def test_the_query_of_the_landing_page_tells() -> None:
    site = Site()
    answers = site.draft(
        submit(site, "Zz", form(), to="/voegel/neu?status=error"),
        submit(site, "Amsel", form(), to="/voegel/neu?status=gespeichert"),
    )
    assert answers.options["success"] == "/voegel/neu?status=gespeichert"


def test_a_page_that_only_its_outer_class_marks() -> None:
    def conflict(heading: str) -> str:
        return page(
            f'<div class="mode_konflikt"><div class="seite"><h1>{heading}</h1><p>Wählen.</p></div></div>'
        )

    site = Site()
    answers = site.draft(
        submit(site, "Amsel", conflict("Es gibt eine neuere Fassung")),
        submit(site, "Amsel", bird("Amsel"), to="/voegel/amsel"),
    )
    assert site.call(answers, submit(site, "Eule", bird("Eule"), to="/voegel/eule")).outcome == "ok"
    assert site.call(answers, submit(site, "Eule", conflict("Neuer"))).result["error"] == "Neuer"


def test_an_error_box_that_is_always_there_is_no_refusal() -> None:
    site = Site()
    box = '<div class="notice notice-error hide-if-js">Ce module a besoin de scripts.</div>'
    good = submit(site, "Amsel", bird("Amsel", box + '<a class="btn btn-danger">Löschen</a>'), to="/voegel/7")
    assert judge([good], site.recording) == ["good"]


def test_with_no_refused_try_a_redirect_is_no_success() -> None:
    site, error = Site(), '<p class="alert alert-danger">{}</p>'
    other_job = [submit(site, "Zz", form(error.format("Zu kurz.")))]
    answers = site.draft(comment(site, "Sehr schön", post_with_comments("Sehr schön")), others=[other_job])

    assert "success" not in answers.options
    assert "No refused try" in answers.comments[0] and answers.advice == [
        "Submit this form once with a mistake."
    ]
    assert site.call(answers, comment(site, "Gut", post_with_comments("Gut"))).outcome == "unconfirmed"
    refused = site.call(answers, comment(site, "x", post_with_comments(flash=error.format("Gesperrt."))))
    assert (refused.outcome, refused.result["error"]) == ("failed", "Gesperrt.")


@pytest.mark.parametrize("flash", ["", '<p class="alert alert-success">Gespeichert.</p>'])
def test_with_no_refused_try_a_new_record_is_a_success(flash: str) -> None:
    site = Site()
    answers = site.draft(submit(site, "Amsel", bird("Amsel", flash), to="/voegel/7"))
    assert site.call(answers, submit(site, "Eule", bird("Eule", flash), to="/voegel/8")).outcome == "ok"
    for landing, to in [
        (form("<p>Nein.</p>"), "/voegel/neu"),
        (page("<h1>Alle</h1>"), "/voegel"),
        (form(), ""),
    ]:
        assert site.call(answers, submit(site, "Zz", landing, to=to)).outcome == "unknown"


def test_with_no_refused_try_json_errors_are_borrowed() -> None:
    site = Site()
    other_job = [
        submit(site, "Zz", {"code": 3, "text": "Zu kurz geraten."}),
        submit(site, "Amsel", {"code": 0, "data": {"id": 7}}),
    ]
    answers = site.draft(site.post("/ringe", {"ring": "A7"}, {"code": 0, "data": {}}), others=[other_job])
    refused = site.call(answers, site.post("/ringe", {"ring": "B"}, {"code": 9, "text": "Unbekannt."}))
    assert (refused.outcome, refused.result["error"]) == ("failed", "Unbekannt.")


def test_a_site_that_refuses_by_redirect_elsewhere_gets_no_plain_redirect() -> None:
    site, error = Site(), '<p class="alert alert-danger">{}</p>'
    other_job = [comment(site, "x", post_with_comments(flash=error.format("Gesperrt.")))]
    tries = (
        submit(site, "Zz", form(error.format("Zu kurz."))),
        submit(site, "Amsel", bird("Amsel"), to="/voegel/7"),
    )
    answers = site.draft(*tries, others=[other_job])
    refused = submit(site, "Eule", page(error.format("Kein Platz.")), to="/")
    assert site.call(answers, refused).outcome == "failed"


@pytest.mark.parametrize("has_refused_try", [True, False])
def test_a_sign_in_may_lead_each_user_elsewhere(has_refused_try: bool) -> None:
    def sign_in(user: str, landing: str, to: str) -> Attempt:
        site.get("/anmelden", page(fields))
        return site.post("/anmelden", {"user": user, "pass": "quince-ladder"}, landing, to=to)

    site = Site()
    fields = '<form method="post"><input name="user"><input name="pass" type="password"></form>'
    inside = page('<a href="/logout">Abmelden</a>')
    wrong = page(f'<p class="flash-error">Falsch.</p>{fields}')
    refused = [sign_in("mira", wrong, "/anmelden")] if has_refused_try else []
    answers = site.draft(*refused, sign_in("mira", inside, "/admin"), signs_in=True)
    assert site.call(answers, sign_in("tomas", inside, "/konto/tomas")).outcome == "ok"
    outcome, result = site.call(answers, sign_in("tomas", wrong, "/anmelden"))
    assert (outcome, result["error"]) == ("failed", "Falsch.")


def test_fragments() -> None:
    site, error = Site(), '<span class="field-error">{}</span>'
    row = '<li class="vogel"><a href="/voegel/7">{}</a></li>'
    answers = site.draft(submit(site, "Amsel", row.format("Amsel")), submit(site, "", error.format("Fehlt.")))
    assert site.call(answers, submit(site, "Eule", row.format("Eule"))).outcome == "ok"
    assert site.call(answers, submit(site, "E", error.format("Zu kurz."))).outcome == "failed"


@pytest.mark.parametrize(
    "answers",
    [
        ({"gemerkt": True, "text": "Ist jetzt gemerkt."}, {"gemerkt": False, "text": "Nicht mehr gemerkt."}),
        (post_with_comments("Sehr schön"), post_with_comments("<em>Auch gut</em>")),
    ],
    ids=["a switch", "formatted text"],
)
def test_two_good_tries_that_differ_make_no_failure(answers: tuple[Any, Any]) -> None:
    site = Site()
    site.get("/beitrag/1", post_with_comments())
    tries = [
        site.post("/kommentar", {"text": text}, each)
        for text, each in zip(("Sehr schön", "*Auch gut*"), answers, strict=True)
    ]
    assert judge(tries, site.recording) == ["good", "good"]
    assert "errors" not in site.draft(*tries).options


@pytest.mark.parametrize(
    "markup",
    ['<ul class="errorlist" id="id_{0}_error"><li>{1}</li></ul>', '<small id="{0}-error">{1}</small>'],
)
def test_the_message_of_another_field_is_found_too(markup: str) -> None:
    def refusal(field: str, text: str) -> str:
        return form(inside='<input name="ring">' + markup.format(field, text))

    site = Site()
    answers = site.draft(
        submit(site, "Zz", refusal("name", "Zu kurz.")), submit(site, "Amsel", bird("Amsel"), to="/voegel/7")
    )
    assert (
        site.call(answers, submit(site, "Eule", refusal("ring", "Der fehlt."))).result["error"]
        == "Der fehlt."
    )


@either_order
@pytest.mark.parametrize(
    ("good", "refusal"),
    [
        ({"gespeichert": True}, {"gespeichert": False, "grund": "Titel fehlt."}),
        ({"gespeichert": True, "text": "Ist gespeichert."}, {"gespeichert": False, "text": "Titel fehlt."}),
        ({"abgelehnt": False, "text": "Ist gespeichert."}, {"abgelehnt": True, "text": "Titel fehlt."}),
    ],
)
def test_a_sentence_tells_which_value_of_an_unfamiliar_flag_refuses(
    good: Any, refusal: Any, step: int
) -> None:
    site = Site()
    answers = site.draft(*[submit(site, *each) for each in [("Zz", refusal), ("Amsel", good)][::step]])
    assert site.call(answers, submit(site, "Eule", good)).outcome == "ok"
    outcome, result = site.call(answers, submit(site, "Eule", refusal))
    assert (outcome, result["error"]) == ("failed", "Titel fehlt.")


@pytest.mark.parametrize("beside", [{}, {"text": "Ist gespeichert."}])
def test_a_flag_that_nothing_explains_is_named_in_a_comment(beside: dict[str, str]) -> None:
    site, good = Site(), {"gespeichert": True} | beside
    answers = site.draft(submit(site, "Zz", {"gespeichert": False}), submit(site, "Amsel", good))
    assert "`gespeichert`" in " ".join(answers.comments)
    assert site.call(answers, submit(site, "Eule", good)).outcome == "ok"


def test_a_bare_row_in_the_place_of_its_form_is_a_success() -> None:
    site, again = Site(), '<li><form><input name="name"><p class="error">Zu kurz.</p></form></li>'
    answers = site.draft(submit(site, "Zz", again), submit(site, "Amsel", "<li><b>Amsel</b></li>"))
    assert site.call(answers, submit(site, "Eule", "<li><b>Eule</b></li>")).outcome == "ok"
    assert site.call(answers, submit(site, "E", again)).outcome == "failed"
    assert site.call(answers, submit(site, "Eule", "<p>Wartung</p>")).outcome != "ok"
