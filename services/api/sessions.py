"""Signing in, for browsers: <video>, <img> and WebSocket can't send a key, but do send a cookie."""

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import Field

from core.limits import MAX_TEXT
from core.records import Record
from services.api.access import SESSION_SECONDS, Access
from services.api.dependencies import Body
from services.api.gate import CHALLENGE, COOKIE
from services.api.rights import SESSION_PATH, Right

router = APIRouter(prefix=SESSION_PATH, tags=["Access"])


class Session(Record):
    right: Right | None = Field(description="What the caller may do. Null: sign in first.")
    keyed: bool = Field(description="False on a server without keys, where nobody signs in.")


class SignIn(Body):
    key: str = Field(max_length=MAX_TEXT)


@router.get("")
async def get_session(request: Request) -> Session:
    """What the caller's cookie or key allows."""
    return Session(right=request.state.right, keyed=bool(request.app.state.access.keys))


@router.post("")
async def sign_in(request: Request, response: Response, signing: SignIn) -> Session:
    """Trades a key for a cookie with the same right, good for 30 days or until the key is changed."""
    access: Access = request.app.state.access
    if not access.keys:
        return Session(right="write", keyed=False)
    right = access.right_of_key(signing.key.strip().encode(errors="replace"))
    if right is None:
        raise HTTPException(401, "That is not one of this server's keys.", CHALLENGE)
    # Behind a proxy that ends TLS, only the page's origin shows it.
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, access.new_session(right), SESSION_SECONDS, secure=secure, httponly=True)
    return Session(right=right, keyed=True)


@router.delete("")
async def sign_out(request: Request, response: Response) -> Session:
    """Has the browser forget the cookie."""
    response.delete_cookie(COOKIE, httponly=True)
    keyed = bool(request.app.state.access.keys)
    return Session(right=None if keyed else "write", keyed=keyed)
