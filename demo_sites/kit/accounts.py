"""Users and their passwords."""

import hashlib
import secrets
from dataclasses import dataclass

from webmcp_sdk.demo_sites.kit.database import Database
from webmcp_sdk.demo_sites.kit.refusal import Refused

SCHEMA = """
CREATE TABLE users (
    id INTEGER PRIMARY KEY, login TEXT NOT NULL UNIQUE COLLATE NOCASE,
    name TEXT NOT NULL, role TEXT NOT NULL, password_hash TEXT NOT NULL
);
"""


@dataclass(frozen=True)
class User:
    id: int
    login: str
    name: str
    role: str


def hash_password(password: str, salt: str | None = None) -> str:
    salt = salt or secrets.token_hex(16)
    secret = password.encode(errors="surrogatepass")
    return f"{salt}${hashlib.scrypt(secret, salt=salt.encode(), n=2**14, r=8, p=1).hex()}"


def add_user(db: Database, login: str, password: str | None, *, name: str, role: str = "user") -> int:
    """Create an account. One with no password cannot sign in, and costs no time to hash."""
    password_hash = hash_password(password) if password else ""
    with db.transaction():
        if db.one("SELECT id FROM users WHERE login = ?", login):
            raise Refused(f"{login} already has an account. Sign in instead.", 409)
        return db.insert("users", login=login, name=name, role=role, password_hash=password_hash)


def authenticate(db: Database, login: str, password: str) -> User:
    row = db.one("SELECT * FROM users WHERE login = ?", login.strip()) or {}
    stored = row.pop("password_hash", "")
    # Hash even for an unknown login, so that timing does not tell which accounts exist.
    if not secrets.compare_digest(hash_password(password, stored.partition("$")[0]), stored):
        raise Refused("Those sign-in details are not right. Check them and try again.")
    return User(**row)
