"""Reads a boolean with an unfamiliar name, in which the JSON answers to a write's tries differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.json_paths import Path, is_sentence, places, value_at
from webmcp_sdk._toolkit.recording.answers.messages import ERROR_WORDS
from webmcp_sdk._toolkit.recording.answers.trails import Trail

# In English, German, French, Spanish, Portuguese, Italian and Dutch. A bare "not" is none, since a
# switch says "not saved any more" too.
_COMPLAINTS = ERROR_WORDS | word_set(
    "cannot must missing required invalid already too wrong failed reason"
    " muss fehlt fehlen ungültig bereits schon falsch kurz grund"
    " doit manque manquant obligatoire invalide déjà trop raison"
    " debe falta obligatorio inválido demasiado motivo deve obrigatório"
    " manca obbligatorio già troppo moet ontbreekt verplicht ongeldig reden"
)


@dataclass(frozen=True)
class Flag:
    path: Path
    trails: dict[bool, list[Trail]]  # by the flag's value

    def refusing_value(self) -> bool | None:
        """Returns the value with which the site refuses, if the sentences beside the flag tell."""
        complaining = [value for value, trails in self.trails.items() if any(map(_complains, trails))]
        if len(complaining) == 1:
            return complaining[0]
        # A sentence that comes only with `true` may as well be a confirmation.
        speaking = [value for value, trails in self.trails.items() if all(map(_sentences, trails))]
        return False if speaking == [False] else None


def differing_flag(trails: Sequence[Trail]) -> Flag | None:
    """Returns a flag that is true in some answers and false in the rest, unless it is a record's field."""
    if not trails or not all(trail.is_json and trail.status < 300 and not trail.target for trail in trails):
        return None
    bodies = [trail.own.value() for trail in trails]
    requests = [trail.steps[0].body for trail in trails]
    sent = {name for request in requests for name, _ in [*request.fields, *leaves(request.json)]}
    for path, _ in places(bodies[0]):
        if len(path) > 2 or path[-1] in sent or any(isinstance(key, int) for key in path):
            continue
        values = [value_at(body, path) for body in bodies]
        is_of_record = any(value_at(body, (*path[:-1], key)) for body in bodies for key in ("id", "_id"))
        if all(isinstance(value, bool) for value in values) and len(set(values)) == 2 and not is_of_record:
            pairs = list(zip(trails, values, strict=True))
            return Flag(
                path, {side: [trail for trail, own in pairs if own is side] for side in (True, False)}
            )
    return None


def _sentences(trail: Trail) -> list[str]:
    """Returns each sentence of an answer, after the name of its field."""
    found = leaves(trail.own.value())
    return [f"{name} {value}" for name, value in found if is_sentence(value, trail.attempt.typed)]


def _complains(trail: Trail) -> bool:
    said = set(re.findall(r"[^\W_]+", " ".join(_sentences(trail)).lower()))
    typed = re.findall(r"[^\W_]+", " ".join(trail.attempt.typed).lower())
    return not _COMPLAINTS.isdisjoint(said.difference(typed))
