"""Names and describes a job's tool, and words the question before one that destroys."""

import re
from collections.abc import Callable
from itertools import takewhile

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import READ_VERBS, words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.history import is_fragment, page_of
from webmcp_sdk._toolkit.recording.jobs.plan import Plan
from webmcp_sdk._toolkit.recording.jobs.routes import Route
from webmcp_sdk._toolkit.recording.jobs.tries import Job, Try
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import identifier, sentence
from webmcp_sdk._toolkit.suggest.vocabulary import VAGUE_WORDS, VERBS, is_ordinary, singular

_NO_NOUNS = word_set(
    "api rest json ajax index admin wp v php html app graphql rpc me my www cgi bin controller"
)
_ALSO_NOUNS = word_set("post order book contact report comment reply")
_SAVING = VAGUE_WORDS | word_set("save update change new store put patch")
_FILLERS = word_set("a an the this my your changes change now and")
_PLACES = word_set("store shop catalog catalogue library blog forum directory archive inbox")
_PREPOSITIONS = ("to", "as", "in", "up", "for", "from")
_ASKS = ("data-confirm", "data-turbo-confirm", "hx-confirm")


def noun_of(route: Route, fallback: str = "page") -> str:
    """Returns what an address is about, in the singular: `issue` for /issues/{issue_id}/edit."""
    if noun := _controlled(route):
        return noun
    for slot in reversed(route.slots):
        if slot.noun and not slot.is_scope and f"{{{slot.name}}}" not in route.path:
            return slot.noun
    # In /customers/store, the last word is a verb.
    *_, before, end = ["", "", *route.segments]
    is_verb = end == "store" and before.endswith("s")
    for part in reversed(route.segments[:-1] if is_verb else route.segments):
        stem = re.sub(r"\{.*\}|\.\w+$", "", part)
        nouns = [word for word in words(stem) if word not in VERBS or word in _ALSO_NOUNS]
        nouns = [word for word in nouns if word not in _NO_NOUNS and not word.isdigit() and len(word) > 1]
        is_only_script = "." in part and len(route.segments) == 1 and not is_ordinary(" ".join(nouns))
        if nouns and not is_only_script:
            last = next((word for word in nouns if word.endswith("s")), None)
            return "page" if nouns == ["wiki"] else singular(last or "_".join(nouns[-2:]))
    return fallback


def _controlled(route: Route) -> str:
    """Returns `comment` for ?controller=CommentController&task_id={task_id}."""
    said = words(" ".join(text for key, text in route.query if key.lower() in ("controller", "module")))
    nouns = (word for word in said if word not in _NO_NOUNS and (word not in VERBS or word in _ALSO_NOUNS))
    return singular(next(nouns, ""))


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def wording(job: Job, may_show: Callable[[str], bool]) -> tuple[str, str]:
    """Returns a tool's name and its description."""
    if job.role == "sign_in":
        return "sign_in", "Sign in."
    if job.role == "sign_out":
        return "sign_out", "Sign out."
    one = job.model
    if operation := values.graphql_operation(one.exchange.body):
        said = [word for word in words(operation[1]) if word not in ("query", "mutation")] or ["query"]
        said = said if job.is_write or said[0] in READ_VERBS else ["get", *said]
        return "_".join(said), sentence(" ".join(said))
    if not job.is_write:
        return _read_wording(job)
    verb, noun = _write_words(one, may_show)
    return identifier(f"{verb} {noun}"), _write_description(verb, noun, one)


def _read_wording(job: Job) -> tuple[str, str]:
    one = job.model
    commanded = [word for word in one.command_words if word not in VERBS | _NO_NOUNS]
    noun = noun_of(one.route, "") or singular("_".join(commanded[:2]))
    spoken = noun.replace("_", " ")
    searches = [bool(each.search_keys) or "{query}" in each.route.path for each in job.tries]
    if any(searches):
        rest = "" if all(searches) else " Without a query, list them."
        if not noun:
            return "search", "Search the site by words."
        if noun in _PLACES:
            return f"search_{noun}", f"Search the {noun} by words.{rest}"
        return f"search_{plural(noun)}", f"Find {plural(spoken)} by their words.{rest}"
    if not (noun or one.route.slots or one.route.query):
        return "view_home_page", "Show the home page."
    if one.route.ends_in_record or not noun:
        return f"read_{noun or 'page'}", f"Read {_one(spoken or 'page')}."
    if (
        any(word.endswith("s") for word in (*one.last_words, *one.command_words))
        or "list" in one.command_words + one.last_words
    ):
        return f"list_{plural(noun)}", f"List the {plural(spoken)}{_of_parent(one.route, noun)}."
    return f"view_{noun}", f"Show the {spoken}{_of_parent(one.route, noun)}."


def _write_words(one: Try, may_show: Callable[[str], bool]) -> tuple[str, str]:
    """Returns a verb and its object: from the button if that says both, and otherwise from the request."""
    label = one.label if may_show(one.label) else "".join(one.label.split()[:1])
    verb, *rest = [word for word in words(label) if word not in _FILLERS and word.isalpha()] or [""]
    known = set(map(singular, (*one.path_words, *one.command_words)))
    subject = list(takewhile(lambda word: is_ordinary(word) or singular(word) in known, rest[:2]))
    if subject and verb not in VAGUE_WORDS and subject[-1] not in (*_PREPOSITIONS, "continue"):
        return {"new": "create", "update": "edit"}.get(verb, verb), "_".join(subject)
    if one.submission and one.submission.removed:
        return risks.deleting_word(one.submission.removed[0]) or "remove", one.submission.removed[1]
    if headed := _heading_words(one):
        return headed
    if verb in ("comment", "reply", "review") or one.last_words == ["comment"]:
        return "add", verb if verb in _ALSO_NOUNS - {"post"} else "comment"
    commanded = [word for word in one.command_words if word not in VERBS | _NO_NOUNS | _SAVING]
    noun = noun_of(one.route, "") or singular("_".join(commanded[:2]))
    if one.fills_new_record:
        return "create", noun
    if one.method == "DELETE" or "delete" in one.command_words:
        return "delete", noun or "record"
    if noun in ("cart", "basket", "bag", "wishlist") and (way := {"add", "remove"} & {verb, *one.last_words}):
        return ("remove", f"from_{noun}") if "remove" in way else ("add", f"to_{noun}")
    if destroying := risks.destructive_word(" ".join([*one.command_words, *one.last_words])):
        return destroying, noun.removeprefix(destroying).strip("_") or _parent(one.route) or "record"
    if _parent(one.route) and [noun] == one.last_words and (noun,) in one.sent:  # as /issues/{issue_id}/title
        return "edit", f"{_parent(one.route)}_{noun}"
    if action := _action_on_record(one):
        return action, _parent(one.route)
    if noun and (said := _commanded_action(one, verb, may_show)):
        return said[0], "_".join(said[1:] if noun in said[1:] else [noun, *said[1:]])
    verbs = [word for word in (*one.command_words, *one.last_words[-1:]) if word not in _ALSO_NOUNS]
    verbs = [word for word in (verb, *verbs) if word in VERBS - _NO_NOUNS]
    if special := next((each for each in verbs if each not in _SAVING | {"edit", "add", "create"}), None):
        return special, noun or "form"
    if _is_edit(one, verbs):
        return "edit", noun or "page"
    if not noun:
        return verb or "submit", "form"
    if isinstance(one.sent.get((plural(noun),)), list):
        return verb or "save", plural(noun)
    if "create" in verbs and _controlled(one.route):
        return "create", noun
    return "add" if "add" in verbs or _parent(one.route) else "create", noun


def _heading_words(one: Try) -> tuple[str, str] | None:
    """Returns the verb and the object of a dialog's heading, such as "Garden > New task"."""
    # An edit's heading may be its record's title.
    if one.start is None or not is_fragment(one.start) or (one.submission and one.submission.is_edit):
        return None
    last_part = re.split(r"[>:/|\u00bb\u203a]", page_of(one.start).heading)[-1]
    said = [word for word in words(last_part) if word not in _FILLERS]
    known = set(map(singular, (*one.path_words, *one.command_words)))
    if len(said) != 2 or said[0] not in VERBS - VAGUE_WORDS or singular(said[1]) not in known:
        return None
    return {"new": "create", "update": "edit"}.get(said[0], said[0]), said[1]


def _action_on_record(one: Try) -> str | None:
    """Returns `lock` for /issues/{issue_id}/lock."""
    *_, record, action = ["", "", *one.route.segments]
    is_word = action.isalpha() and not action.endswith("s") and not is_ordinary(action)
    return action.lower() if is_word and "}" in record and _parent(one.route) else None


def _commanded_action(one: Try, pressed: str, may_show: Callable[[str], bool]) -> list[str]:
    """Returns `resolve` for `action=resolve`. Named as an edit, that tool would close what it changes."""
    changed = one.submission.changed if one.submission else []
    for key, value in one.acting_commands.items():
        said = [word for word in words(str(value)) if word.isalpha()][:3]
        is_picked = key in one.chosen_commands and key[0] in changed
        is_unlisted = bool(said) and said[0] not in VERBS | _SAVING
        if is_unlisted and (is_picked or risks.acts(said[0])) and may_show(str(value)):
            return said
    return [pressed] if pressed not in VERBS | _SAVING and risks.acts(pressed) else []


def _is_edit(one: Try, verbs: list[str]) -> bool:
    if one.method in ("PUT", "PATCH") or not {"put", "patch"}.isdisjoint(one.command_words):
        return True
    if not {"new", "add", "create"}.isdisjoint(verbs):
        return False
    if one.submission and one.submission.is_edit:
        return True
    # The record in the address may only be the parent of what the controller saves.
    is_of_parent = _controlled(one.route) not in ("", _parent(one.route)) and bool(_parent(one.route))
    return (one.route.ends_in_record and not is_of_parent) or not {"edit", "update", "change"}.isdisjoint(
        verbs
    )


def _write_description(verb: str, noun: str, one: Try) -> str:
    spoken = noun.replace("_", " ")
    is_phrase = spoken.endswith("s") or spoken.split()[0] in _PREPOSITIONS
    parent = _of_parent(one.route, noun, "to" if verb == "add" else "of")
    return sentence(f"{verb} {spoken if is_phrase else _one(spoken)}{parent}")


def _one(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"


def _parent(route: Route) -> str:
    return route.slots[-1].noun if route.slots else ""


def _of_parent(route: Route, noun: str, link: str = "of") -> str:
    parent = _parent(route)
    return f" {link} {_one(parent.replace('_', ' '))}" if parent and parent not in noun else ""


def _asks(dialog: str | None) -> bool:
    return re.search("confirm|are you sure", dialog or "", re.IGNORECASE) is not None


def question_for(plan: Plan) -> str | None:
    """Returns what the person is asked before a job that destroys or spends, or None."""
    one = plan.job.model
    if plan.job.role or not plan.job.is_write:
        return None
    said = " ".join([plan.name, *one.command_words, *one.last_words, *words(one.label)[:1]])
    form = one.submission
    holders = [form.form.attributes, form.button.attributes if form.button else {}] if form else []
    asks = any(name in _ASKS or "confirm(" in (text or "") for each in holders for name, text in each.items())
    asks = asks or (
        one.linked_from is not None and is_fragment(one.linked_from) and _asks(one.linked_from.text)
    )
    chosen = [
        risks.destructive_choice(key[-1], values.text_of(value))
        for key, value in one.acting_commands.items()
        if key != ("query",)
    ]
    if not (
        one.method == "DELETE" or risks.destructive_word(said) or risks.spends(said) or asks or any(chosen)
    ):
        return None
    named = [
        name
        for name, each in plan.arguments.items()
        if each.is_required
        and not each.is_version
        and each.schema.get("format") not in ("password", "binary")
    ][:4]
    action = plan.name.replace("_", " ").capitalize()
    if len(named) == 1:
        return f"{action} {{{named[0]}}}?"
    details = ", ".join(f"{name.replace('_', ' ')} {{{name}}}" for name in named)
    return f"{action} ({details})?" if details else f"{action}?"
