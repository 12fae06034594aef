"""Drafts tools from the forms and pages of a running site."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

import httpx

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.results.document import names
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import Addresses, Template, singular, with_query
from webmcp_sdk._toolkit.suggest.crawl import Crawl
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, identifier, sentence
from webmcp_sdk._toolkit.suggest.fields import input_of
from webmcp_sdk._toolkit.suggest.page import ERROR_SELECTORS, Field, Form, Page, resolved

_STRANGERS_PAGES, _STRANGERS_SECONDS = 6, 10
_BACKING_OUT = names("cancel back previous preview reset no close")
_VAGUE = names("submit ok go yes continue next apply confirm done")
_NEEDS_A_SUBJECT = _VAGUE | names("save send add create update post edit change delete remove")
_REPLACES_TEXT = (
    "This replaces a text even if someone has changed it since the agent read it. "
    "If the form has a version field, make that an argument."
)


@dataclass
class Sighting:
    """A form on one page."""

    page: Page
    form: Form
    addresses: Addresses

    @cached_property
    def button(self) -> Field | None:
        """The one that a person would press to get the form's job done."""

        def rank(button: Field) -> tuple[bool, ...]:
            is_aside = not _BACKING_OUT.isdisjoint(words(button.label)) or risks.destructive_word(
                button.label
            )
            return not button.label, bool(is_aside), "primary" not in (button.attributes.get("class") or "")

        # Of "Cancel" and "Remove", it is "Remove".
        buttons = sorted(self.form.buttons, key=lambda each: not _BACKING_OUT.isdisjoint(words(each.label)))
        return min(buttons, key=rank, default=None)

    @cached_property
    def action(self) -> Template:
        own = self.button and self.button.attributes.get("formaction")
        action = self.addresses.template((own and resolved(self.page.url, own)) or self.form.action)
        # The id in /cart/add/3 is that of /products/3.
        twins = [name for name, value in self.place.values.items() if value == action.values.get("id")]
        if len(twins) == 1 and twins[0] not in action.values and "{id}" in action.path:
            values = {twins[0] if name == "id" else name: value for name, value in action.values.items()}
            return Template(action.path.replace("{id}", f"{{{twins[0]}}}"), action.query, values)
        return action

    @cached_property
    def place(self) -> Template:
        return self.addresses.template(self.page.url)

    @cached_property
    def hidden(self) -> dict[str, str]:
        return {field.name: field.value for field in self.form.fields if field.type == "hidden"}

    @cached_property
    def orders(self) -> tuple[tuple[str, str], ...]:
        """What tells the site which job this is, where one address has several."""
        query = self.action.query if self.form.method == "POST" else ()
        pairs = (*query, *self.hidden.items())
        return tuple((key, value) for key, value in pairs if key.lower().strip("_") in risks.ACTION_KEYS)

    @cached_property
    def settable(self) -> list[Field]:
        return [field for field in self.form.fields if field.is_settable]

    @cached_property
    def job(self) -> tuple[object, ...]:
        """Equal for the forms that make one tool."""
        fields = frozenset(field.name for field in self.settable)
        return self.form.method, self.action.path, self.orders, fields or (self.button and self.button.label)

    @cached_property
    def selector(self) -> str | None:
        """Empty if the form's action tells it from the others on its page, and None if nothing does."""
        form, path = self.form, self.form.action.path
        rivals = [other for other in self.page.forms if other is not form and other.action.path == path]
        has_own_route = not (self.button and self.button.attributes.get("formaction"))
        if not rivals and has_own_route:
            return ""
        others = [other for other in self.page.forms if other is not form]
        if re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", form.id) and all(other.id != form.id for other in others):
            return f"form#{form.id}"
        elsewhere = {mark for other in others for mark in _marks(other)}
        return next((f"form:has({mark})" for mark in _marks(form) if mark not in elsewhere), None)

    @property
    def is_sign_in(self) -> bool:
        passwords = [field for field in self.settable if field.type == "password"]
        said = f"{self.place} {self.action} {self.button and self.button.label}"
        return len(passwords) == 1 and "signin" in words(said)


def draft_site(starts: list[httpx.URL], sign_in: Json | None, most_pages: int) -> Proposal:
    crawl = Crawl(most_pages, sign_in).run(starts)
    addresses = Addresses(crawl.pages)
    sightings = [Sighting(page, form, addresses) for page in crawl.pages for form in page.forms]
    notes = [
        f"Pages read: {len(crawl.pages)}. Links left alone because they might act: {len(crawl.avoided)}."
        + (f" The crawl stopped at its limit of {crawl.limit}." if crawl.limit else "")
    ]
    if sign_in:
        if any(each.is_sign_in and each.page is crawl.pages[0] for each in sightings):
            raise CannotRun("the site asks for a sign-in in spite of the saved one: save a fresh one.")
        notes.append("Every visitor can read these tools. Take out any name or choice that is private.")
        sightings += _sign_in_forms(starts[0], sightings, addresses)
    elif any(each.is_sign_in for each in sightings):
        notes.append("The site has a sign-in. Pass --sign-in to draft what is behind it.")

    jobs: dict[tuple[object, ...], list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        jobs[sighting.job].append(sighting)
    # A selector that matches on an ordinary page would turn successes into failures.
    errors = ", ".join(
        each for each in ERROR_SELECTORS if all(each not in p.error_selectors for p in crawl.pages)
    )
    writes: dict[tuple[object, ...], Draft] = {}
    drafts = []
    for group in jobs.values():
        if group[0].form.method == "GET":
            drafts += _query(group, not sign_in)
            continue
        draft = _write(group, not sign_in, errors)
        same = (draft.name, draft.address, group[0].orders)
        writes[same] = max(writes.get(same, draft), draft, key=lambda each: each.bonus)
    drafts += [*writes.values(), *_reads(crawl.pages, addresses)]

    settings: Json = {"upstream": f"{starts[0].scheme}://{starts[0].netloc.decode()}"}
    for each in sightings:
        orders = tuple(pair for pair in each.place.query if pair[0] in risks.ACTION_KEYS)
        address = with_query(each.place.path, orders)
        if each.is_sign_in and "signin" in words(address) and "{" not in address:
            settings.setdefault("login_path", address)
    if not sightings:
        notes.append("No page had a form. If scripts draw the site, draft from its OpenAPI file.")
    return Proposal(drafts, settings, notes)


def _sign_in_forms(start: httpx.URL, sightings: list[Sighting], addresses: Addresses) -> list[Sighting]:
    """Someone who is signed in is not shown that form, so ask as a stranger."""
    guarded = [each.page.url for each in sightings if each.form.method == "POST"][:2]
    with suppress(CannotRun):
        pages = Crawl(_STRANGERS_PAGES, None, _STRANGERS_SECONDS).run([start, *guarded]).pages
        found = (Sighting(page, form, addresses) for page in pages for form in page.forms)
        return [each for each in found if each.is_sign_in]
    return []


def _write(group: list[Sighting], is_public: bool, errors: str) -> Draft:
    best = min(
        group,
        key=lambda each: (
            each.selector is None,
            len(each.place.values.keys() - each.action.values.keys()),
            each.place.path != each.action.path,
            len(str(each.place)),
        ),
    )
    form, button, place = best.form, best.button, best.place
    schema = input_of(form, is_public and not place.values)
    # The script adds the rest of the action's query by itself.
    route = with_query(best.action.path, tuple(pair for pair in best.action.query if "{" in pair[1]))
    page = str(place)
    for name in {*place.values, *best.action.values}:
        own = f"page_{name}" if name in schema["properties"] else name
        route, page = (text.replace(f"{{{name}}}", f"{{{own}}}") for text in (route, page))
        if name not in best.action.values:
            schema["properties"][own] = {"type": "string", "description": f"As in the address {page}."}
    name, description = _wording(best)
    options: Json = {"description": description, "input": schema if schema["properties"] else None}
    options |= {"fixed": button and button.name and {button.name: button.value}, "form_page": page}
    options |= {"form_selector": best.selector, "errors": errors}
    draft = Draft(name, "POST", route, {key: value for key, value in options.items() if value})
    said = " ".join([*(value for _, value in best.orders), *((button.label, button.name) if button else ())])
    draft.held = risks.reason_to_hold("POST", said)
    if best.selector is None:
        draft.held = (
            draft.held or "its page has several such forms. Make an argument of what tells them apart"
        )
    if not (form.is_shown or form.names_its_action):
        draft.held = draft.held or "its form is hidden and has no action, so a script may choose its route"
    texts = [field for field in best.settable if field.type == "textarea"]
    draft.note = _REPLACES_TEXT if any(field.value.strip() for field in texts) else ""
    draft.bonus = 15 * bool(texts) + 5 * (place.path == best.action.path) - 20 * (not form.is_shown)
    return draft


def _query(group: list[Sighting], is_public: bool) -> list[Draft]:
    """A GET form needs no page: what is hidden in it goes into the route."""
    best = min(group, key=lambda each: len(str(each.place)))
    form, path = best.form, best.action.path
    typed = [field for field in best.settable if field.type not in ("select", "radio", "checkbox")]
    is_scripts = not best.button and not form.is_search and any(field.type == "textarea" for field in typed)
    is_menu = not typed and any(field.name in risks.ACTION_KEYS for field in best.settable)
    label = best.button.label if best.button else ""
    # With no method, a form that saves is one that a script sends in its own way.
    saves = any(word in _NEEDS_A_SUBJECT - _VAGUE for word in words(label)[:1]) and not best.orders
    if not best.settable or is_scripts or is_menu or (saves and form.action == best.page.url):
        return []
    schema = input_of(form, is_public and "{" not in path)
    constant = tuple(
        (quote(key), quote(value))
        for key, value in best.hidden.items()
        if value
        and key not in schema["properties"]
        and not risks.is_token(key)
        and all(each.hidden.get(key) == value for each in group)
    )
    said = " ".join([label, path, form.id, *(f"{field.type} {field.name} {field.label}" for field in typed)])
    is_search = form.is_search or not {"search", "q", "query", "find"}.isdisjoint(words(said))
    subject = _subject(path)
    name, description = _wording(best)
    if is_search:
        name, description = identifier(f"search {subject}"), f"Search {subject or 'the site'}."
        description += f" It gives the results of {path}." if path.count("/") > 1 else ""
    options = {"description": description, "input": schema, "untrusted_content": True}
    draft = Draft(name, "GET", with_query(path, constant), options, bonus=min(len(group), 5))
    if any(map(risks.is_token, best.hidden)) and not is_search:
        draft.held = "it is a GET with a token, which suggests that it writes"
    elif saves:
        draft.held = f"it is a GET, but '{label}' suggests that it writes. If so, set read_only to false"
    return [draft]


def _reads(pages: list[Page], addresses: Addresses) -> list[Draft]:
    """A tool for each kind of record that has a page, and for the page that lists them."""
    drafts: dict[str, Draft] = {}
    places = [addresses.template(page.url) for page in pages]
    paths = {place.path.rstrip("/"): place.path for place in places}
    for place in places:
        path = place.path.rstrip("/")
        if path.endswith("}") and not {"edit", "new"} & set(words(path)):
            parent, subject = path.rpartition("/")[0], _subject(path)
            found = [
                (place.path, f"get {singular(subject) or 'page'}", f"Read one {singular(subject) or 'page'}")
            ]
            if parent in paths and subject and not parent.endswith("}"):
                found.append((paths[parent], f"list {subject}", f"List {subject}"))
        elif len(place.query) == 1 and "{id}" in place.query[0]:
            found = [(str(place), f"get {_subject(path) or 'page'}", f"Read one {_subject(path) or 'page'}")]
        else:
            continue
        for address, name, description in found:
            options = {"description": f"{description}, at {address}.", "untrusted_content": True}
            drafts.setdefault(address, Draft(identifier(name), "GET", address, options))
    return list(drafts.values())


def _wording(sighting: Sighting) -> tuple[str, str]:
    """A name and a description, from the button, the form's title and the page's heading."""
    label = sighting.button.label if sighting.button else ""
    said = words(label)
    # On a record's page, the heading is that record's.
    is_own_page = sighting.place.path == sighting.action.path and not sighting.place.values
    title = sighting.form.title or (sighting.page.heading if is_own_page else "")
    subject = singular(_subject(sighting.action.path))
    if not said or said[0] in _VAGUE:
        ending = sighting.action.path.rstrip("/").rpartition("/")[2]
        verb = ending if ending in risks.VERBS else "submit" if sighting.form.method == "POST" else "get"
        phrase = title if identifier(title) else f"{verb} {subject or 'form'}"
        return identifier(phrase), sentence(title or (label if label and not said else phrase))
    if len(said) == 1 and said[0] in _NEEDS_A_SUBJECT:
        label = f"{label} {subject or 'page'}"
    elif len(said) == 1 and sighting.place.path.rstrip("/").endswith("}"):
        title = title or f"on one {singular(_subject(sighting.place.path)) or 'page'}"
    is_new = title and not set(words(title)) <= set(words(label))
    return identifier(label), sentence(f"{label} ({title})" if is_new else label)


def _subject(path: str) -> str:
    """The last noun of a path."""
    for segment in reversed(path.split("/")):
        stem = re.sub(r"\.\w+$", "", segment)
        nouns = [word for word in words(stem) if word not in risks.VERBS]
        # A site's one script, such as /index.php, says nothing.
        is_script = stem != segment and path.count("/") == 1 and len(words(stem)) == len(nouns) == 1
        if nouns and not is_script and not re.search("[{%]", segment):
            return " ".join(nouns)
    return ""


def _marks(form: Form) -> list[str]:
    """Selectors for what is in a form. A record's id and a token differ from one visit to the next."""
    marks = []
    for field in (*form.fields, *form.buttons):
        if re.fullmatch(r"[\w.\[\]-]+", field.name, re.ASCII):
            marks.append(f"[name={json.dumps(field.name)}]")
            is_order = field.type == "submit" or field.name.strip("_") in risks.ACTION_KEYS
            if is_order and re.fullmatch(r"[A-Za-z_ -]+", field.value):
                marks.append(f"{marks[-1]}[value={json.dumps(field.value)}]")
    return marks
