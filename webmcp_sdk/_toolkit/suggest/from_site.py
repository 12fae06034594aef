"""Drafts searches and reads from the pages of a running site.

It drafts no write. Only a recording shows what a form really sends, and how its success looks.
"""

from collections import defaultdict
from contextlib import suppress
from urllib.parse import quote

import httpx

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import RETURN_KEYS, Addresses, is_code, is_id, with_query
from webmcp_sdk._toolkit.suggest.crawl import NotAPage, Visit, crawl, open_named_pages
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, identifier, literal_words
from webmcp_sdk._toolkit.suggest.fields import CHOICES_IN_PAGE, input_of
from webmcp_sdk._toolkit.suggest.form_risks import button_values, reason_to_hold
from webmcp_sdk._toolkit.suggest.page import Page
from webmcp_sdk._toolkit.suggest.sighting import Sighting, learn_record_pages
from webmcp_sdk._toolkit.suggest.vocabulary import singular
from webmcp_sdk._toolkit.suggest.wording import NEEDS_A_SUBJECT, subject_of, wording

_SIGNED_IN = (
    "Only the pages that you named were opened: add more with --page. Every visitor can read these tools, so "
    "the choices and texts of signed-in pages were left out. Add those that are not private."
)


def draft_site(starts: list[httpx.URL], sign_in: Json | None, most_pages: int) -> Proposal:
    is_signed_in = sign_in is not None or bool(starts[0].userinfo)
    visit = open_named_pages(starts, sign_in) if is_signed_in else crawl(starts, most_pages)
    if not visit.pages:
        raise CannotRun(next(each for each in visit.problems if not each.startswith("/robots.txt")))
    public = _visit_as_stranger(visit) if is_signed_in else visit
    private_pages = visit.pages if is_signed_in else []
    addresses = Addresses(visit.pages, private_pages, _shown_urls(public))
    sightings = [Sighting(page, form, addresses, is_signed_in) for page in visit.pages for form in page.forms]
    strangers = [Sighting(page, form, addresses, False) for page in public.pages for form in page.forms]
    learn_record_pages(sightings, addresses)

    notes = [f"Pages read: {len(visit.pages)}."]
    if is_signed_in:
        if any(each.is_sign_in and each.page is visit.pages[0] for each in sightings):
            raise CannotRun("the site asks for a sign-in in spite of the saved one: save a fresh one.")
        notes.append(_SIGNED_IN)
        sightings = [_public_version(each, strangers) or each for each in sightings]
    else:
        notes[0] += f" Links that the site closes to crawlers: {len(visit.closed_links)}."
        if visit.limit:
            notes.append(f"The crawl stopped because {visit.limit}.")
        if any(each.is_sign_in for each in sightings):
            notes.append("The site has a sign-in. Pass --sign-in and --page to draft what is behind it.")
    if any(each.method == "POST" for each in sightings) or not sightings:
        notes.append("For tools that write, and for pages that scripts draw, use `webmcp record`.")

    drafts = _form_tools(sightings) + _reads(visit.pages, addresses, is_signed_in)
    drafts += _reads_of_forms(drafts)
    settings: Json = {"upstream": f"{starts[0].scheme}://{starts[0].netloc.decode()}"}
    if login_path := _login_path(strangers, public, addresses):
        settings["login_path"] = login_path
    return Proposal(drafts, settings, notes, visit.problems)


def _visit_as_stranger(visit: Visit) -> Visit:
    """Opens the same pages without the sign-in, to learn what is public and where the sign-in page is."""
    with suppress(NotAPage):
        return open_named_pages([page.url.copy_with(userinfo=b"") for page in visit.pages], None)
    return Visit()


def _shown_urls(visit: Visit) -> set[httpx.URL]:
    """Returns the addresses that a site told a visitor, apart from echoes of the one that was asked for."""
    pairs = [*visit.redirects.items()]
    pairs += [(page.url, link.url) for page in visit.pages for link in page.links]
    pairs += [(page.url, form.action) for page in visit.pages for form in page.forms]

    def is_echo(asked: str, shown: str) -> bool:
        return asked != "/" and (asked.rstrip("/") in shown or asked.startswith(shown))

    return {shown for asked, shown in pairs if not is_echo(asked.path, shown.path)}


def _public_version(private: Sighting, strangers: list[Sighting]) -> Sighting | None:
    """Returns the same form as a stranger saw it, whose page, labels and choices are public."""

    def outline(sighting: Sighting) -> tuple[object, ...]:
        page, fields = sighting.page, [(field.name, field.choices) for field in sighting.settable]
        # Some sites show their sign-in form at the address of a private page, between the usual forms.
        has_password = any(field.type == "password" for form in page.forms for field in form.fields)
        return page.url.raw_path, page.heading, has_password, sighting.form.action.raw_path, fields

    return next((each for each in strangers if outline(each) == outline(private)), None)


def _login_path(strangers: list[Sighting], public: Visit, addresses: Addresses) -> str | None:
    urls = [each.page.url for each in strangers if each.is_sign_in]
    for url in (*urls, *public.redirects.values()):
        place = addresses.template(url, is_private=False)
        address = with_query(place.path, tuple(pair for pair in place.query if risks.is_action_key(pair[0])))
        if "signin" in words(address) and "{" not in address:
            return address
    return None


def _form_tools(sightings: list[Sighting]) -> list[Draft]:
    jobs: dict[tuple[object, ...], list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        if sighting.method == "GET":
            jobs[sighting.job].append(sighting)
    return [draft for group in jobs.values() for draft in _query(group)]


def _add_form_page(draft: Draft, sighting: Sighting, schema: Json) -> None:
    """Makes a tool start from its form's page. That page's placeholders become arguments."""
    page = str(sighting.place)
    for name in dict.fromkeys([*sighting.place.values, *sighting.action.values]):
        own = f"page_{name}" if name in schema["properties"] else name
        draft.address, page = (text.replace(f"{{{name}}}", f"{{{own}}}") for text in (draft.address, page))
        if name in sighting.place.values and f"{{{own}}}" not in draft.address:
            schema["properties"][own] = {"type": "string", "description": f"As in the address {page}."}
    options = {
        "input": schema if schema["properties"] else None,
        "fixed": button_values(sighting),
        "form_page": page,
        "form_selector": sighting.selector,
    }
    draft.options |= {key: value for key, value in options.items() if value}


def _query(group: list[Sighting]) -> list[Draft]:
    """Drafts the tool of a GET form, if it seems to be sent as its markup says."""
    best = min(group, key=lambda each: (bool(each.record), len(str(each.place))))
    form, path = best.form, best.action.path
    typed = [field for field in best.settable if field.type not in ("select", "radio", "checkbox")]
    is_scripts = not best.button and not form.is_search and any(field.type == "textarea" for field in typed)
    # With no method, a form that saves is one that a script sends in its own way.
    verb = "".join(words(best.label)[:1])
    saves = verb in NEEDS_A_SUBJECT and not best.orders
    if not best.settable or is_scripts or (saves and form.action == best.page.url):
        return []

    said = " ".join([best.label, path, form.id, *(f"{each.type} {each.name} {each.label}" for each in typed)])
    is_search = form.is_search or not {"search", "q", "query", "find"}.isdisjoint(words(said))
    name, description = wording(best)
    if is_search:
        subject = subject_of(path)
        name, description = identifier(f"search {subject}"), f"Search {subject or 'the site'}."
        description += f" It gives the results of {path}." if path.count("/") > 1 else ""
    draft = Draft(name, "GET", path, {"description": description}, bonus=min(len(group), 5))
    draft.held = reason_to_hold(best, group)
    _add_hidden_values(draft, best, group)
    draft.options["untrusted_content"] = True
    if any(map(risks.is_token, best.hidden)) and not is_search:
        draft.held = draft.held or "it is a GET with a token, which suggests that it writes"
    elif saves:
        draft.held = f"it is a GET, but '{verb}' suggests that it writes. If so, set read_only to false"
    return [draft]


def _add_hidden_values(draft: Draft, best: Sighting, group: list[Sighting]) -> None:
    """Puts a GET form's constants in the route. Any other hidden value has to come from its page."""
    schema = input_of(best)
    hidden = {
        name: value
        for name, value in best.hidden.items()
        if value and name not in schema["properties"]
        if not risks.is_token(name) and name.lower() not in RETURN_KEYS
        # What only some pages send, such as the page that a search starts from, is optional.
        if all(each.hidden.get(name) == value for each in group) or name in best.record
    }
    are_constants = not best.record and all(
        is_code(name, value) or not (best.is_private or is_id(value)) for name, value in hidden.items()
    )
    if are_constants:
        query = tuple((quote(name), quote(value)) for name, value in hidden.items())
        draft.address = with_query(draft.address, query)
        draft.options["input"] = schema
        if fixed := button_values(best):
            draft.options["fixed"] = fixed
        return
    _add_form_page(draft, best, schema)
    if best.selector is None or best.place.is_doubtful:
        draft.held = draft.held or "its hidden fields may be private, and its form cannot be found again"


def _reads(pages: list[Page], addresses: Addresses, is_private: bool) -> list[Draft]:
    """Drafts a tool for each kind of record that has a page, and for the page that lists them."""
    drafts: dict[str, Draft] = {}
    places = [addresses.template(page.url, is_private) for page in pages]
    paths = {place.path.rstrip("/"): place.path for place in places}
    labels = defaultdict(list)
    # A link to its own page, as `href="#"` is, belongs to a script.
    for link in (link for page in pages for link in page.links if link.url != page.url):
        labels[link.url].append(link.label)
    for page, place in zip(pages, places, strict=True):
        path, subject = place.path.rstrip("/"), subject_of(place.path)
        one = singular(subject) or "page"
        if place.is_doubtful:
            continue
        if path.endswith("}") and not {"edit", "new"} & set(words(path)):
            found = [(place.path, f"get {one}", f"Read one {one}")]
            parent = path.rpartition("/")[0]
            if parent in paths and subject and not parent.endswith("}"):
                found.append((paths[parent], f"list {subject}", f"List {subject}"))
        elif len(place.query) == 1 and "{id}" in place.query[0]:
            found = [(str(place), f"get {one}", f"Read one {one}")]
        else:
            continue
        # A record's title may have any word, but an order is short.
        orders = " ".join(label for label in labels[page.url] if len(label.split()) <= 2)
        word = risks.destructive_word(orders)
        for address, name, description in found:
            draft = drafts.setdefault(address, _read(address, name, description))
            if not literal_words(address) and "?" not in address:
                draft.held = "its route matches any address, also one that acts"
            elif word and "{" in address:
                draft.held = risks.destroys(word)
    return list(drafts.values())


def _reads_of_forms(drafts: list[Draft]) -> list[Draft]:
    """Drafts a tool for each form that an agent has to read first: for its choices."""
    reads = {draft.address for draft in drafts if draft.method == "GET" and "input" not in draft.options}
    added = []
    for draft in drafts:
        page = draft.options.get("form_page")
        if not page or draft.held or page in reads:
            continue
        if CHOICES_IN_PAGE in str(draft.options.get("input")):
            subject = singular(subject_of(page.partition("?")[0])) or "page"
            added.append(_read(page, f"get {subject} form", "Read the form, with its values and choices"))
            reads.add(page)
    return added


def _read(address: str, name: str, description: str) -> Draft:
    options = {"description": f"{description}, at {address}.", "untrusted_content": True}
    return Draft(identifier(name), "GET", address, options)
