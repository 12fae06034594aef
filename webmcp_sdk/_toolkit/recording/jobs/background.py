"""Tells the writes that a page makes by itself from those that the owner asked for."""

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.tries import Try

_BACKGROUND = word_set(
    "heartbeat autosave autosaves ping keepalive poll polling beacon telemetry analytics metrics rum vitals"
    " collect track tracking pageview impression sentry envelope csp presence typing preview markup markdown"
    " render validate validation autocomplete typeahead suggest suggestions negotiate sockjs socket"
    " csrf nonce draftdel spellcheck"
)
# As a command these keep a page's own state. In a path, as in /issues/1/lock, they may be a job.
_BACKGROUND_COMMANDS = word_set("lock unlock refresh check")
_OF_THE_INTERFACE = word_set("settings setting preferences preference prefs ui layout tour sidebar state")
_OF_A_LOG = word_set("log logs event events stats")
_OF_A_TRACKER = word_set("event events url href path screen viewport referrer timestamp ts level agent")
_SAVING = word_set("save apply update submit")
_SHOWING = word_set("show view review see compare check")
_AUTOSAVED_CHARS = 4


def is_background(one: Try, following: list[Try]) -> bool:
    """Returns whether a request with a body is no job. `following` are the next few such requests."""
    exchange = one.exchange
    if exchange.kind == "document":
        # A script may post an address, only to be sent there.
        only_leads = bool(one.sent) and all(key and values.is_return_address(key[-1]) for key in one.sent)
        return (only_leads and "redirect" in one.path_words) or _is_step(one, following)
    said = {*one.last_words, *one.command_words}
    if not said.isdisjoint(_BACKGROUND) and not _was_asked_for(one, said & _BACKGROUND):
        return True
    if not _BACKGROUND_COMMANDS.isdisjoint(one.command_words) and not _was_asked_for(one, said):
        return True
    keys = {word for key in one.sent for word in words(" ".join(key))}
    if "refresh" in {*said, *keys} and {"token", "auth", "session"} & {*one.path_words, *keys}:
        return not any(key and values.is_password(key[-1]) for key in one.sent) and "signout" not in said
    if (
        not said.isdisjoint(_OF_A_LOG)
        and len(keys & _OF_A_TRACKER) > 1
        and keys.isdisjoint({"title", "start"})
    ):
        return True
    is_about_interface = not _OF_THE_INTERFACE.isdisjoint({*one.path_words, *keys} - {"state"})
    if is_about_interface and not (one.submission or one.typed or one.route.slots):
        return not _was_asked_for(one, _SAVING)
    return _is_autosave(one, following)


def _was_asked_for(one: Try, said: set[str] | frozenset[str]) -> bool:
    """Returns whether the owner had just pressed a button with one of these words."""
    return bool(one.actions) and "preview" not in said and not said.isdisjoint(words(one.label))


def _is_step(one: Try, following: list[Try]) -> bool:
    """Returns whether a form was sent only to be shown again, as for a preview."""
    is_shown_again = any(each.page is one.exchange and each.job_key != one.job_key for each in following[:1])
    said = set(words(one.label))
    shows_changes = "changes" in said and (len(said) == 1 or not said.isdisjoint(_SHOWING))
    return is_shown_again and (shows_changes or not said.isdisjoint({"preview", "diff"}))


def _is_autosave(one: Try, following: list[Try]) -> bool:
    """Returns whether a script sent the start of a text that the owner then submitted from the same page."""
    texts = [text.strip() for key in one.typed if isinstance(text := one.sent[key], str)]
    longest = max(texts, key=len, default="")
    if len(longest) < _AUTOSAVED_CHARS or any(values.is_password(key[-1]) for key in one.typed):
        return False
    return any(
        later.submission is not None
        and later.page is one.page
        and later.job_key != one.job_key
        and (later.exchange.kind == "document" or one.submission is None)
        and any(values.text_of(later.sent[key]).strip().startswith(longest) for key in later.typed)
        for later in following
    )
