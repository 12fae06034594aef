"""Finds reasons to leave a drafted tool as a comment. A word can only hold a tool back."""

import re
import unicodedata

from webmcp_sdk._core.declare.schema import Schema, located
from webmcp_sdk._core.scrubbing.scrubber import Scrubber
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import POSSIBLE_WRITE_VERBS, READ_VERBS, WRITE_VERBS, words
from webmcp_sdk._toolkit.suggest.vocabulary import HARMLESS_VERBS

# Fields that choose what a script does, as in `doku.php?do=edit`.
_ACTION_KEYS = word_set("do action act op operation cmd command task mode func method")
# Those of them that no record has as a field of its own.
_COMMAND_KEYS = _ACTION_KEYS - word_set("task mode method")

# These mean the same wherever they stand, also in the name of a field.
_DELETING = word_set(
    "delete del remove destroy erase purge wipe truncate prune expunge"
    " loschen loeschen entfernen supprimer effacer eliminar borrar excluir apagar remover elimina cancella"
    " rimuovi verwijderen verwijder wissen usun skasuj smazat odstranit radera slet slett poista sil torles"
    " sterge hapus xoa"
)
_DELETING_IN_OTHER_SCRIPTS = re.compile("удал|видал|изтри|διαγραφ|删除|刪除|削除|삭제|حذف|מחק|ลบ|हटा")
# As a choice, these end or empty something.
_ENDING = _DELETING | word_set("cancel revoke terminate trash drop reset rebuild ban flush")
_ENDED = word_set("deleted removed destroyed purged trashed cancelled canceled terminated revoked")
_DESTRUCTIVE = _ENDING | word_set(
    "rm discard clear empty deactivate disable suspend block kick leave transfer refund revert rollback"
    " archive unlink shutdown restart reboot kill void overwrite uninstall unpublish detach"
)
_GLUED = re.compile("logout|logoff|signout|delete|destroy|remove")
_SIGNING_OUT = word_set(
    "signout logout logoff exit quit disconnect abmelden ausloggen deconnexion salir sair esci uitloggen"
    " wyloguj"
)
_OF_SECRETS = word_set(
    "password passwords passwd token tokens secret secrets credential credentials keys apikey oauth openid"
    " totp mfa webauthn hooks webhook webhooks impersonate sudo kubeconfig"
)
_RUNNING_ANYTHING = word_set("graphql sql exec eval rpc jsonrpc xmlrpc batch bulk")
_SPENDING = word_set("pay buy purchase checkout donate withdraw")
_OPENERS = word_set("add create submit update change modify rename reply upload register signup")
_USUALLY_NOUNS = word_set("order book post place checkout purchase record schedule start release edit signin")
_ACTING = ((WRITE_VERBS | POSSIBLE_WRITE_VERBS) - _OPENERS - _USUALLY_NOUNS) | word_set(
    "hold take star watch pin lock reopen resolve complete done finish dismiss hide mute flag favorite"
    " favourite bookmark upvote downvote duplicate clone copy merge undo retry resend verify decline"
    " switch install upgrade refresh regenerate generate execute trigger cron increment decrement"
    " promote demote unread"
)


def is_secret(name: str) -> bool:
    return Scrubber().is_secret_name(name)


def is_token(name: str) -> bool:
    """Returns whether a hidden field or a parameter of a link carries a credential."""
    return Scrubber().is_secret_name(name, in_url=True)


def is_action_key(name: str) -> bool:
    """Returns whether a field is named like `do`, `_method`, `action2` or `bulk_action`."""
    said = [word for word in words(name) if not word.isdigit()]
    return bool(said) and (said[-1] == "action" or (len(said) == 1 and said[0] in _ACTION_KEYS))


def destructive_word(text: str) -> str | None:
    """Returns a word of a name, an address or a button that suggests destroying something."""
    return _first_of(text, _DESTRUCTIVE | _SIGNING_OUT)


def deleting_word(text: str) -> str | None:
    """Returns a word that deletes, as `destructive_word` does, for text in which "clear" or "block" may be no
    verb.
    """
    return _first_of(text, _DELETING)


def destructive_choice(field: str, choice: str) -> str | None:
    """Returns the word that makes a choice of a field destructive, as in `status=deleted`."""
    if is_action_key(field) or field == "type":
        return _first_of(choice, _DESTRUCTIVE | _ENDED)
    return _first_of(choice, _ENDING | _ENDED)


def signs_out(text: str) -> bool:
    return _first_of(text, _SIGNING_OUT) not in (None, "exit", "quit", "disconnect")


def acts(word: str) -> bool:
    """Returns whether a word is a verb that does something to a record, as `lock` and `unpin` are."""
    return word in _ACTING or word.removeprefix("un") in _ACTING


def says_harmless(text: str) -> bool:
    return not HARMLESS_VERBS.isdisjoint(words(text))


def spends(text: str) -> bool:
    said = words(text)
    return not _SPENDING.isdisjoint(said) or (
        not {"order", "orders"}.isdisjoint(said) and not {"place", "create", "submit"}.isdisjoint(said)
    )


def destroys(word: str) -> str:
    """Words the reason to hold back a tool that has this word."""
    return "it signs the visitor out" if word in _SIGNING_OUT else f"'{word}' suggests that it destroys"


def reason_in_name(method: str, text: str) -> str:
    """Says why a tool that is named and addressed by this text is not offered. Empty if it is."""
    said = words(text)
    if method == "DELETE":
        return "it is a DELETE, which destroys something"
    is_plain_read = method == "GET" and bool(said) and said[0] in READ_VERBS
    if (word := destructive_word(text)) and not (is_plain_read and word in ("archive", "trash", "block")):
        return destroys(word)
    if word := next((word for word in said if word in _OF_SECRETS), None):
        return f"'{word}' suggests that it handles secrets"
    if word := next((word for word in said if word in _RUNNING_ANYTHING), None):
        return f"'{word}' suggests that it runs any command, also one that destroys"
    word = next(filter(acts, said), None) or next((word for word in said[:1] if word in _OPENERS), None)
    if method == "GET" and not is_plain_read and word:
        return f"it is a GET, but '{word}' suggests that it writes. If so, set read_only to false"
    return ""


def reason_in_description(method: str, summary: str, details: str = "") -> str:
    """Says why the owner's own description of an endpoint holds its tool back. Empty if it does not."""
    # "Deletes" is a verb like "Delete", and so is the one in "Permanently removes".
    summary, details = (
        re.sub(r"(?<=\w\w[^s])s\b", "", text.partition(". ")[0]) for text in (summary or details, details)
    )
    opening = " ".join(summary.split()[: 1 if method == "GET" else 2])
    word = (
        destructive_word(opening) if method == "GET" or not says_harmless(summary.partition(" ")[0]) else None
    )
    if method != "GET":
        word = word or deleting_word(f"{summary} {details}")
    return destroys(word) if word else ""


def reason_in_arguments(method: str, arguments: Schema) -> str:
    """Says which argument would let an agent destroy something. Empty if none would."""
    for place, schema in located(arguments):
        name = place.removesuffix("[]").rpartition(".")[2]
        is_command = name == "_method" or "_".join(words(name)) in _COMMAND_KEYS or name.endswith("action")
        if word := deleting_word(name):
            return f"its argument '{place}' suggests that it can {word} something. Take that argument out"
        if method == "GET" and not is_command:
            continue  # `status=deleted` only filters
        for choice in schema.get("enum", ()):
            if isinstance(choice, str) and (word := destructive_choice(name, choice)):
                return f"its argument '{place}' has the choice '{word}', which destroys. Take that choice out"
        if is_command and schema.get("type") == "string" and "enum" not in schema:
            return f"its argument '{place}' may choose any action. List the harmless ones in an enum"
    return ""


def _first_of(text: str, wanted: frozenset[str]) -> str | None:
    said = words(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())
    if word := next((word for word in said if word in wanted), None):
        return word
    # Such as `deleteall`. A word like `undeleted` or `removable` describes a state.
    verbs = " ".join(word for word in said if not word.endswith(("ed", "able")))
    if (glued := _GLUED.search(verbs)) and glued[0] in wanted:
        return glued[0]
    return "delete" if _DELETING_IN_OTHER_SCRIPTS.search(text.lower()) else None
