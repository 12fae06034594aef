"""Judges by its name whether a field or a URL's parameter holds a secret.

In an English compound the last word says what the thing is: `access_token` is a token, and `token_count`
is a count. So the last word decides, once endings such as `_hash` and `_confirmation` are set aside.
"""

import re
from enum import IntEnum
from functools import lru_cache

from webmcp_sdk._core.word_set import word_set


class Secrecy(IntEnum):
    """How strongly a name suggests a secret. The weaker it is, the more the value must look like one."""

    NONE = 0
    AMBIGUOUS = 1  # `session_id`, `signature`: data as often as not
    RELATED = 2  # `token_github`, `boarding_pass`: it has a secret's word
    LIKELY = 3  # `token`, `credentials`: a secret, unless the value is plain words
    CODE = 4  # `pin`, `otp`: as `LIKELY`, and a number of three digits or more is a secret too
    CERTAIN = 5  # `password`, `api_key`
    DECLARED = 6  # the owner or a `SecretStr` says so


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
_LONGEST_NAME = 200

# These also count at the end of a longer word, as in `newpassword` and `csrfmiddlewaretoken`.
_PASSWORDS = tuple(
    word_set(
        "password passwd passphrase passcode passwort kennwort wachtwoord contraseña contrasena senha"
        " motdepasse lösenord hasło пароль 密码 密碼 パスワード 비밀번호"
    )
)
_CERTAIN_WORDS = word_set("pwd pw ssn jwt csrf xsrf sectok sesskey sessid phpsessid jsessionid")
_CODE_WORDS = word_set("pin otp totp cvv cvc")
# The last word, with the words before it that make it certain.
_CERTAIN_AFTER = {
    "token": word_set(
        "access refresh auth oauth api id csrf xsrf csrfmiddleware authenticity session reset bearer bot"
        " secret private security verification remember login personal"
    ),
    "key": word_set(
        "api secret private priv access signing encryption master session auth consumer webhook recovery"
        " activation hmac aes reset"
    ),
    "code": word_set("security otp totp mfa recovery backup verification reset"),
    "answer": word_set("secret security"),
    "pass": word_set("user db smtp admin new old current login ftp"),
    "number": word_set("card creditcard cc socialsecurity"),
    "phrase": word_set("pass seed recovery secret"),
    "cookie": word_set("session auth set"),
    "seed": word_set("otp totp mfa"),
    "word": word_set("pass"),
}
_LIKELY_WORDS = word_set("token credential authorization nonce pass bearer creditcard")
_AMBIGUOUS_WORDS = word_set("auth session sessionid sid signature salt cookie")
_KEYS_TO_SERVICES = word_set(
    "admin root server deploy shared subscription openai anthropic stripe sendgrid mailgun twilio aws"
)
# Other forms of the same value: a hash of a password is as secret as the password.
_ENDINGS = word_set(
    "hash hashed digest salt crypt encrypted enc md sha b hex base plain plaintext raw clear text value"
    " string str pem confirm confirmation again repeat retype new old current live test prod production"
)
# Facts about a secret, as in `token_type` and `password_changed_at`.
_FACTS = word_set(
    "type kind name id uuid count total limit max min size length len at on in date time ttl age day lifetime"
    " expiry expire expired expiration created updated changed used usage url uri link path endpoint hint"
    " policy rule strength label title description message error status state enabled required set prefix"
    " last scope rate price cost balance symbol address color colour method provider format version"
    " question user username login email owner host port issuer algorithm budget placeholder help"
    " permission role"
)
_THE_SECRET_ITSELF = word_set("value key code hash digest plain current new old access refresh")
# A place in a list, as in `next_page_token`.
_PAGING = word_set(
    "page paging pagination next prev previous cursor continuation scroll sync resumption skip delta"
)
_CURSORS = word_set("cursor after before marker")
# In a URL these give access, though in JSON they are as often data.
_PARAMETERS = word_set("key sig signature sid auth session sessionid hmac otk")
_DATA_KEYS = word_set(
    "sort order group filter search cache primary foreign partition row object project issue item meta field"
    " lookup public idempotency product category start end"
)

# Every name that is more than `NONE` contains one of these, in lower case.
_STEM = re.compile(
    "pw|pin|ot[pk]|cv[vc]|ssn|jwt|srf|sectok|sess|sid|token|key|secret|credential|auth|nonce|bearer|card|number"
    "|answer|code|phrase|cookie|seed|sig|salt|hmac|ticket|pass|" + "|".join(_PASSWORDS)
)


def words_of(name: str) -> list[str]:
    """The words of `userPassword2`, `user[password]` or `X-API-Key`, in lower case and without digits."""
    return [word.lower() for word in _WORD.findall(name[-_LONGEST_NAME:])]


@lru_cache(maxsize=4096)
def is_cursor(name: str) -> bool:
    """Whether the name stands for a place in a list, which the agent must be able to send back."""
    words = words_of(name)
    if not words:
        return False
    if words[-1] in _CURSORS:
        return True
    joined = "".join(words)
    return joined.endswith("token") and (
        joined.removesuffix("token") in _PAGING | {"nextpage"} or not _PAGING.isdisjoint(words[-2:-1])
    )


def is_fact(name: str) -> bool:
    """Whether a field of this name describes a secret without giving it away, as `expires_at` does."""
    words = words_of(name)
    return bool(words) and not _FACTS.isdisjoint((words[-1], words[-1].removesuffix("s")))


def may_name_secret(word: str) -> bool:
    """Whether the word is, or may be the end of, the name of a secret field or parameter."""
    if not _STEM.search(word.lower()):
        return False
    return bool(secrecy_of_parameter(word) or secrecy_of_field(word)) or word.lower().endswith("key")


def secrecy_inside(outer: Secrecy, name: str) -> Secrecy:
    """The secrecy that a field has from its object, as `key` in `api_keys: [{"id": 1, "key": ...}]`."""
    if outer == Secrecy.DECLARED or name.lower() in _THE_SECRET_ITSELF:
        return outer
    if is_fact(name) or is_cursor(name):
        return Secrecy.NONE
    return Secrecy.LIKELY if outer == Secrecy.CERTAIN else Secrecy.RELATED


@lru_cache(maxsize=4096)
def secrecy_of_field(name: str) -> Secrecy:
    words = words_of(name)
    if not words or is_cursor(name):
        return Secrecy.NONE
    secrecy = _by_last_word(words)
    while len(words) > 1 and words[-1] in _ENDINGS:
        words = words[:-1]
        secrecy = max(secrecy, _by_last_word(words))
    if secrecy or is_fact(words[-1]):
        return secrecy
    earlier = max((_by_last_word(words[:end]) for end in range(1, len(words))), default=Secrecy.NONE)
    if words[-1] == "code" and words[-2:-1] == ["pin"]:
        return Secrecy.RELATED  # also India's postal code
    if any(word.endswith(_PASSWORDS) for word in words):
        return Secrecy.LIKELY
    return Secrecy.RELATED if earlier >= Secrecy.RELATED else Secrecy.NONE


@lru_cache(maxsize=1024)
def secrecy_of_parameter(name: str) -> Secrecy:
    """Like `secrecy_of_field`, for the query of a URL."""
    secrecy, words = secrecy_of_field(name), words_of(name)
    if not words or is_cursor(name):
        return Secrecy.NONE
    if secrecy >= Secrecy.LIKELY:
        return Secrecy.CERTAIN
    if words[-1] in _PARAMETERS or words[-2:] == ["session", "id"]:
        is_data = words[-1] == "key" and not _DATA_KEYS.isdisjoint(words[-2:-1])
        return Secrecy.NONE if is_data else Secrecy.LIKELY if words[-1] == "session" else Secrecy.CERTAIN
    return Secrecy.AMBIGUOUS if words[-1] in ("code", "ticket") else secrecy


def _by_last_word(words: list[str]) -> Secrecy:
    last = words[-1]
    if last in _CODE_WORDS:
        return Secrecy.CODE
    if last in ("tokens", "pins"):
        return max(
            Secrecy.AMBIGUOUS, _by_compound(words[:-1], last[:-1])
        )  # mostly counts, and marks on a map
    if last == "hashes":
        last = "hash"
    elif last.endswith("s") and not last.endswith("ss"):
        last = last[:-1]
    if (
        last in _CERTAIN_WORDS
        or last.endswith((*_PASSWORDS, "secret"))
        or "".join(words).endswith(_PASSWORDS)
    ):
        return Secrecy.CERTAIN
    if any(last.endswith(password + "hash") for password in (*_PASSWORDS, "pw", "pwd", "pass")):
        return Secrecy.CERTAIN
    if secrecy := _by_compound(words[:-1], last):
        return secrecy
    if last == "pass" and len(words) > 1:
        return Secrecy.RELATED
    if last in _LIKELY_WORDS or last.endswith(("token", "nonce")) or words[-2:] == ["credit", "card"]:
        return Secrecy.LIKELY
    if last in _AMBIGUOUS_WORDS or words[-2:] == ["session", "id"]:
        return Secrecy.AMBIGUOUS
    if last == "key" and not _KEYS_TO_SERVICES.isdisjoint(words[-2:-1]):
        return Secrecy.AMBIGUOUS
    return Secrecy.NONE


def _by_compound(before: list[str], last: str) -> Secrecy:
    """For `api_key`, `apiKey` and `apikey` alike."""
    for noun, qualifiers in _CERTAIN_AFTER.items():
        if last == noun:
            if not qualifiers.isdisjoint(("".join(before[-1:]), "".join(before[-2:]))):
                return Secrecy.CERTAIN
        elif last.endswith(noun) and last.removesuffix(noun) in qualifiers:
            return Secrecy.CERTAIN
    return Secrecy.NONE
