"""Names and describes the tool of a form."""

import re

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest.draft import identifier, sentence
from webmcp_sdk._toolkit.suggest.sighting import Sighting
from webmcp_sdk._toolkit.suggest.vocabulary import VAGUE_WORDS, VERBS, is_ordinary, ordinary_part, singular

NEEDS_A_SUBJECT = word_set("save send add create update post edit change delete remove")
_ALSO_NOUNS = word_set("post order book contact report")


def wording(sighting: Sighting) -> tuple[str, str]:
    """Returns a name and a description, from the button, the form's title and the page's heading."""
    label = sighting.label
    # On a record's page, the heading is that record's.
    is_own_page = sighting.place.path == sighting.action.path and not sighting.place.values
    title = sighting.form.title or (sighting.page.heading if is_own_page else "")
    if sighting.is_private:
        label = ordinary_part(label)
        # A heading may be a record's own title, and ordinary words can spell one.
        title = title if is_ordinary(title) and "".join(words(title)[:1]) in VERBS else ""
    said = words(label)
    subject = singular(subject_of(sighting.action.path))
    if not said or said[0] in VAGUE_WORDS:
        ending = sighting.action.path.rstrip("/").rpartition("/")[2]
        verb = ending if ending in VERBS else "get"
        phrase = title if identifier(title) else f"{verb} {subject or 'form'}"
        return identifier(phrase), sentence(title or (label if label and not said else phrase))
    if len(said) == 1 and said[0] in NEEDS_A_SUBJECT:
        label = f"{label} {subject or 'page'}"
    elif len(said) == 1 and sighting.place.path.rstrip("/").endswith("}"):
        title = title or f"on one {singular(subject_of(sighting.place.path)) or 'page'}"
    is_new = title and not set(words(title)) <= set(words(label))
    return identifier(label), sentence(f"{label} ({title})" if is_new else label)


def subject_of(path: str) -> str:
    """Returns the last noun of a path."""
    for segment in reversed(path.split("/")):
        stem = re.sub(r"\.\w+$", "", segment)
        nouns = [word for word in words(stem) if word not in VERBS or word in _ALSO_NOUNS]
        # A site's one script, such as /index.php, says nothing.
        is_script = stem != segment and path.count("/") == 1 and len(words(stem)) == len(nouns) == 1
        if nouns and not is_script and not re.search("[{%]", segment):
            return " ".join(nouns)
    return ""
