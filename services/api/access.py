"""A server's keys, and the right that each one gives."""

import hmac
import secrets
import time
from dataclasses import dataclass, field

from pydantic import SecretStr

from core.settings import Settings
from services.api.rights import Right

SESSION_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Access:
    """`token` is known only to who can read the library's folder. With no key at all, loopback is open."""

    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    key: str | None = field(default=None, repr=False)
    read_key: str | None = field(default=None, repr=False)
    origins: tuple[str, ...] = ()
    key_name: str = "STEPSIGHT_API_KEY"

    @property
    def keys(self) -> dict[Right, str]:
        keys: dict[Right, str | None] = {"write": self.key, "read": self.read_key}
        return {right: key for right, key in keys.items() if key}

    def is_token(self, offered: bytes) -> bool:
        return hmac.compare_digest(offered, self.token.encode())

    def right_of_key(self, offered: bytes) -> Right | None:
        return next((r for r, key in self.keys.items() if hmac.compare_digest(offered, key.encode())), None)

    def new_session(self, right: Right) -> str:
        """Signed with the key itself: every server that has the key honours it, until the key is changed."""
        return _signed(self.keys[right], int(time.time()) + SESSION_SECONDS)

    def right_of_session(self, session: str) -> Right | None:
        expiry = session.partition(".")[0]
        if not (session.isascii() and expiry.isdigit() and len(expiry) < 13 and int(expiry) > time.time()):
            return None
        return next(
            (r for r, key in self.keys.items() if hmac.compare_digest(session, _signed(key, int(expiry)))),
            None,
        )


def access_of(settings: Settings) -> Access:
    return Access(
        key=revealed(settings.api_key), read_key=revealed(settings.read_key), origins=settings.cors_origins
    )


def revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _signed(key: str, expiry: int) -> str:
    return f"{expiry}.{hmac.digest(key.encode(), f'stepsight session {expiry}'.encode(), 'sha256').hex()}"
