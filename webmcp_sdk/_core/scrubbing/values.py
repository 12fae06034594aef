"""Judges by its format whether a value is a secret."""

import re

_SWITCH = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SCHEME = re.compile(r"(?:bearer|basic|token) ", re.IGNORECASE)
_DATE_OR_ADDRESS = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]*)?\Z|https?://")
_LONGEST_WORD = 12
_SWITCHES = frozenset({"0", "1", "true", "false", "on", "off", "yes", "no", "none", "null"})

# Formats that nothing but a credential has. Each may have been cut off at the end of a text.
CREDENTIAL = re.compile(
    r"""
      -----BEGIN[ A-Z]{0,20}PRIVATE[ ]KEY[ A-Z]{0,10}-----(?s:.*?)(?:-----END[ A-Z]{0,50}-----|\Z)
    | (?<![\w-])(?:
          eyJ[\w-]{4,}\.[\w-]{2,}\.[\w-]*                             # a JSON web token
        | (?:\$wp)?\$2[abxy]\$\d\d\$[./A-Za-z0-9]{20,}                # bcrypt, also WordPress's
        | \$[PHS]\$[./A-Za-z0-9]{31,}                                 # phpass, as in WordPress and Drupal
        | (?:argon2)?\$(?:argon2(?:id|i|d)|scrypt|pbkdf2[\w-]{0,10})\$[\w$=,+/.-]{16,}
        | (?:pbkdf2[_:]sha\d{1,3}|scrypt)[$:]\d[\w$:=+/.-]{16,}       # Django's and Werkzeug's hashes
        | \$(?:[156y]|apr1)\$[./\w=]{1,30}\$[./\w$]{20,}              # crypt, htpasswd
        | (?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{16,}  # Stripe, GitHub
        | (?:glpat|xox[abprs]|sk-(?:proj|ant))-[\w-]{16,}             # GitLab, Slack, model providers
        | (?:sk-|npm_|hf_|shpat_|dop_v1_)[A-Za-z0-9]{32,}             # npm, Shopify and others
        | (?:pypi-AgE|ya29\.|SG\.[\w-]{22}\.)[\w-]{32,}               # PyPI, Google, SendGrid
        | A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])                          # AWS
    )
    | (?<=//hooks\.slack\.com/services/)[\w/]{20,}                    # addresses that post to a chat
    | (?:(?<=//discord\.com/api/webhooks/)|(?<=//discordapp\.com/api/webhooks/))\d+/[\w-]{20,}
    | (?<=//api\.telegram\.org/bot)\d+:[\w-]{20,}
    """,
    re.VERBOSE | re.ASCII,
)
# How those formats start, apart from the ones that start with a dollar sign or dashes.
PREFIXES = (
    r"\A(?:eyJ|[sr]k_|sk-|whsec_|gh[pousr]_|github_pat|glpat|xox|A[KS]IA|argon|scrypt|pbkdf"
    r"|npm_|hf_|shpat_|dop_v|pypi-|(?:ya|SG|slack|discord|discordapp|telegram)\Z)"
)


def looks_random(text: str) -> bool:
    """Words and slugs rarely go from letters to digits or capitals. Hex and base64 do so all the time."""
    if len(text) < 16 or " " in text:
        return False
    return len(_SWITCH.findall(text)) >= 3 or (len(text) >= 20 and text.isdigit())


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def is_opaque(text: str) -> bool:
    """Whether the text is something other than a word, a sentence, a date or an address."""
    if scheme := _SCHEME.match(text):
        text = text[scheme.end() :]
    if len(text) < 6 or _DATE_OR_ADDRESS.match(text):
        return False
    if " " in text:
        return text.replace(" ", "").isdigit()
    return len(text) > _LONGEST_WORD or not text.isalpha()


def is_sentence(text: str) -> bool:
    return text.endswith((".", "!", "?")) and text.count(" ") >= 2


def is_placeholder(text: str) -> bool:
    """Whether the text is empty, a switch, or a mask that the site made itself."""
    return not text.strip("*•● \t\r\n") or (len(text) <= 5 and text.lower() in _SWITCHES)
