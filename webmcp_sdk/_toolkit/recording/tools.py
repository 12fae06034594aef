"""Drafts a tool for each job in a recording."""

from typing import Any

from webmcp_sdk._core.declare.verbs import sign_of_writing
from webmcp_sdk._core.results.document import parse
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.answers import Answers, draft_answers
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.finding import Findings
from webmcp_sdk._toolkit.recording.jobs.form_tools import FormTool, fits_form
from webmcp_sdk._toolkit.recording.jobs.headers import draft_headers
from webmcp_sdk._toolkit.recording.jobs.history import History
from webmcp_sdk._toolkit.recording.jobs.naming import noun_of, question_for, wording
from webmcp_sdk._toolkit.recording.jobs.page_addresses import without_records
from webmcp_sdk._toolkit.recording.jobs.plan import Plan
from webmcp_sdk._toolkit.recording.jobs.query_tools import QueryTool
from webmcp_sdk._toolkit.recording.jobs.script_tools import ScriptTool
from webmcp_sdk._toolkit.recording.jobs.tries import Job, Try
from webmcp_sdk._toolkit.recording.model import Exchange, Recording, origin_of
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, RecordedCall
from webmcp_sdk._toolkit.suggest.risks import destructive_word

_MOST_IGNORED = 6
_BULK = word_set("bulk batch mass")
_RECORD_LISTS = word_set("id ids pks uuids selected selected_ids selection")


def draft_tools(recording: Recording) -> Proposal:
    """Returns the tools in the order in which their jobs were done. It leaves the recording unchanged."""
    context = Context(Findings(History(recording)))
    for job in context.findings.jobs:
        name, description = wording(job, context.may_show)
        hints = [*reversed(job.model.command_words), *reversed(job.model.path_words)]
        context.plans.append(Plan(job, job.model.route, context.unique_name(name, *hints), description))
    for plan in list(context.plans):
        _draft_request(plan, context)

    settings = _settings(context)
    plans = sorted(context.plans, key=lambda plan: plan.job.tries[0].exchange.started)
    signed_in = _sign_in_condition(context)
    drafts = {plan: _draft(plan, context, signed_in) for plan in plans}
    for plan, draft in drafts.items():
        draft.calls = _calls(plan, drafts) if plan.job in context.findings.jobs else []
    return Proposal(list(drafts.values()), settings, _notes(context, signed_in))


def _draft_request(plan: Plan, context: Context) -> None:
    one = plan.job.model
    if one.exchange.method == "GET":
        QueryTool(plan, context).draft()
    elif fits_form(one):
        FormTool(plan, context).draft()
    else:
        ScriptTool(plan, context).draft()
    if one.is_refused:
        plan.hold("the site refused each try of it")
    if plan.job.is_write:
        _require_records(plan)


def _require_records(plan: Plan) -> None:
    """Keeps a list that names the records to change from being empty, which a site may take for all."""
    one = plan.job.model
    said = " ".join([plan.name, *one.command_words, *one.last_words])
    is_bulk = one.method == "DELETE" or destructive_word(said) or not _BULK.isdisjoint(words(said))
    for name, argument in plan.arguments.items():
        if argument.schema.get("type") != "array":
            continue
        # In a record's own form, a list such as `label_ids` is a field, which may be emptied.
        is_of_route = name.removesuffix("_ids") == noun_of(plan.route, "") and name.endswith("_ids")
        if name in _RECORD_LISTS or is_of_route or (is_bulk and argument.value_in(one)):
            argument.schema["minItems"], argument.is_required = 1, True


def _settings(context: Context) -> Json:
    recording, tokens = context.history.recording, context.tokens
    headers = draft_headers(context.plans, tokens)
    if recording.is_sanitized and not tokens.sign_in_value and (value := tokens.assume_bearer()):
        headers["Authorization"] = f"Bearer {{{value}}}"
        tokens.notes.append("The HAR file has no Authorization header. Check that the site takes `Bearer`.")
    login_path = _login_path(context.plans)
    settings = {"login_path": login_path, "csrf": tokens.csrf, "values": tokens.sources, "headers": headers}
    return {"upstream": recording.origin} | {name: value for name, value in settings.items() if value}


def _login_path(plans: list[Plan]) -> str | None:
    """Returns the sign-in form's page, with only as much of its query as tells it from other pages."""
    for plan in (each for each in plans if each.job.role == "sign_in"):
        path, _, query = str(plan.options.get("form_page", "")).partition("?")
        if "signin" in words(path):
            return path
        if telling := [pair for pair in query.split("&") if "signin" in words(pair)]:
            return f"{path}?{'&'.join(telling)}"
    return None


def _sign_in_condition(context: Context) -> Any:
    value = context.tokens.sign_in_value
    return {"value": value} if value else context.session.condition()


def _draft(plan: Plan, context: Context, signed_in: Any) -> Draft:
    job, one = plan.job, plan.job.model
    is_gate = signed_in and job.role == "sign_in"
    options: Json = {
        "description": plan.description + (" The tools that need it then appear." if is_gate else "")
    }
    if is_gate:
        options["when"] = {"not": signed_in}
    elif signed_in and _needs_sign_in(plan, context):
        options["when"] = signed_in
    options |= plan.input_options() | plan.options
    if one.method == "GET" and (
        job.is_write or sign_of_writing(plan.name, plan.route.path, plan.route.query)
    ):
        options["read_only"] = not job.is_write
    elif one.method != "GET" and not job.is_write:
        options["read_only"] = True
    if job.role and context.tokens.saves:
        saves = [save | ({"value": None} if job.role == "sign_out" else {}) for save in context.tokens.saves]
        options["save"] = saves[0] if len(saves) == 1 else saves

    answers = _answers(plan, context)
    options |= answers.options
    if plan.extract:
        is_job = job in context.findings.jobs
        shown = options.get("extract", {"text": _main_part(one.exchange.final)}) if is_job else {}
        options["extract"] = shown | plan.extract
        options.pop("result", None)
        if not is_job:
            places = (
                each.partition("@")[0].removesuffix(" option[selected]") for each in plan.extract.values()
            )
            options["success"] = ", ".join(list(places)[:2])
    if plan.record_at:
        options["result"] = plan.result()
        if options["result"] == "@":
            del options["result"]
    if question := options.pop("confirm", None) or question_for(plan):
        options |= {"confirm": question, "consequential": True}
    if job.is_write and not job.role:
        options["goal"] = True
    note = " ".join([*plan.notes, *answers.comments])
    advice = [*plan.advice, *answers.advice]
    return Draft(
        plan.name, plan.method or one.method, str(plan.route), options, plan.held, note, advice=advice
    )


def _main_part(page: Exchange) -> str:
    root = parse(page.text or "")
    return next((each for each in ("main", "[role=main]", "#content") if root.css_first(each)), "body")


def _needs_sign_in(plan: Plan, context: Context) -> bool:
    """A read that was drafted only for a write is offered with that write."""
    is_job = plan.job in context.findings.jobs
    jobs = [plan.job] if is_job else [each.job for each in context.plans if each.source is plan]
    return all(context.session.is_signed_in(each.exchange) for job in jobs for each in job.good)


def _answers(plan: Plan, context: Context) -> Answers:
    job = plan.job
    if job.role == "sign_out":
        # The page that follows is a stranger's, and tells the agent nothing.
        landing = job.model.exchange.redirect
        route = landing and without_records(context.routes.of(landing), context)
        # Unless `success` names the sign-in page, a redirect to it may be a refusal.
        return Answers(
            {"success": str(route) if "signin" in words(str(route)) else "redirect"} if route else {}
        )
    others = [[each.attempt for each in other.tries] for other in context.findings.jobs if other is not job]
    return draft_answers(
        [each.attempt for each in (*job.tries, *_refusals_of_same_form(job, context))],
        context.history.recording,
        reads=not job.is_write,
        others=others,
        kept=plan.kept,
        signs_in=job.role == "sign_in",
    )


def _refusals_of_same_form(job: Job, context: Context) -> list[Try]:
    """A mistake with one of a form's actions shows how the form refuses the others."""
    if any(each.is_refused for each in job.tries):
        return []
    refused = (each for other in context.findings.jobs for each in other.tries if each.is_refused)
    return list(filter(job.model.differs_only_in_choice, refused))


def _calls(plan: Plan, drafts: dict[Plan, Draft]) -> list[RecordedCall]:
    calls = []
    defaults = {name: each.schema.get("default") for name, each in plan.arguments.items()}
    for one in plan.job.tries:
        given = {name: each.value_in(one) for name, each in plan.arguments.items() if not each.is_version}
        call = RecordedCall(
            one.exchange.started,
            {name: value for name, value in given.items() if value not in (None, defaults[name])},
            one.is_refused,
        )
        if plan.source:
            versions = (name for name, each in plan.arguments.items() if each.is_version)
            call.read_from = {name: (drafts[plan.source], (name,)) for name in versions}
        calls.append(call)
    return calls


def _notes(context: Context, signed_in: Any) -> list[str]:
    notes = list(context.tokens.notes)
    if context.session.has_narrow_cookies and not signed_in:
        notes.append("Every tool is always offered, because a `when` needs a session cookie with Path=/.")
    elif context.session.sign_ins and not signed_in:
        notes.append("Nothing in the recording shows who is signed in, so every tool is always offered.")
    elif signed_in and not context.session.is_checked:
        notes.append(
            "The page in `when` was not opened after the sign-in. If no tools appear then, name another page."
        )
    ignored = dict.fromkeys(f"{each.method} {each.route}" for each in context.findings.ignored)
    if ignored:
        listed = ", ".join(list(ignored)[:_MOST_IGNORED])
        notes.append(f"The pages made these requests by themselves, so they are no tools: {listed}.")
    writes = (each for each in context.history.recording.foreign if each.method not in ("GET", "OPTIONS"))
    if origins := sorted({origin_of(each.url) for each in writes if each.kind != "other"}):
        notes.append(f"A tool reaches only this site, so there is none for {', '.join(origins[:5])}.")
    return list(dict.fromkeys(notes))
