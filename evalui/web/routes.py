"""HTTP for links and the rating screen."""

import time
from collections import Counter
from functools import partial

import msgspec
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from evalui.records import fold, to_json
from evalui.review import access
from evalui.store import Db
from evalui.web import api, assets, page
from evalui.web.guard import Guard, notice
from evalui.web.site import Seat, Site, admitted, owner_cookie, seat_of

LARGEST_BODY = 4 * 2**20
JOINS_A_MINUTE = 3000  # from one address
LONGEST_PARTICIPANT = 100
COOKIE_SECONDS = 365 * 86_400
PARTICIPANT_NAMES = ("pid", "prolific_pid", "participant", "workerid")


def _json(body: object, status: int = 200) -> Response:
    return Response(to_json(body), status, media_type="application/json")


def _set_cookie(request: Request, response: Response, name: str, token: str, path: str | None = "/") -> None:
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(name, token, max_age=COOKIE_SECONDS, path=path, httponly=True, secure=secure, samesite="lax")


def _minute() -> int:
    return int(time.monotonic() // 60)


def _participant(request: Request) -> str:
    """A placeholder that was never filled in, such as {{%PROLIFIC_PID%}}, would make one person of everybody."""
    given = (value.strip() for name, value in request.query_params.items() if fold(name) in PARTICIPANT_NAMES)
    return next((value for value in given if value and "{" not in value), "")


class Routes:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._joins: Counter[str] = Counter()
        self._minute = 0

    def all(self) -> list[Route]:
        return [
            *(Route(f"/rate/{{seat}}/{name}", partial(self.act, name), methods=["POST"]) for name in api.ACTIONS),
            Route("/rate/{seat}/", self.screen),
            Route("/r/{token}", self.follow_link),
            Route("/static/languages", self.languages),
            *assets.routes(),
        ]

    async def languages(self, request: Request) -> Response:
        return _json(page.languages())

    async def follow_link(self, request: Request) -> Response:
        """Moves the token from the address to a cookie. It stores nothing, so a link's preview uses up nothing."""
        db, token = self.site.db, request.path_params["token"]
        participant = _participant(request)
        if (granted := access.check(db, token)) is None or len(participant) > LONGEST_PARTICIPANT:
            return notice(request, "link_invalid", 403)
        if granted == access.OWNER:
            target, cookie = "../", owner_cookie(db)
        else:
            seat = seat_of(db, granted, participant)
            target, cookie = f"../rate/{seat}/", seat.link_cookie
        response = RedirectResponse(target, 303)
        _set_cookie(request, response, cookie, token)
        return response

    async def screen(self, request: Request) -> Response:
        seat = Seat.parse(request.path_params["seat"])
        if seat and admitted(self.site.db, seat, request.cookies):
            return HTMLResponse(page.page())
        return notice(request, "link_invalid" if seat and seat.link_cookie in request.cookies else "link_needed", 401)

    async def act(self, name: str, request: Request) -> Response:
        seat, cookies = Seat.parse(request.path_params["seat"]), request.cookies
        if seat is None or not admitted(self.site.db, seat, cookies):
            return _json({"error": "This link is not valid."}, 401)
        shape, action = api.ACTIONS[name]

        def job(db: Db) -> tuple[str, api.Visit]:
            if (granted := admitted(db, seat, cookies)) is None:  # again: it may have been revoked while this waited
                raise api.Refused(401, error="This link is not valid.")
            visit = api.Visit(db, seat, granted)
            return to_json(action(visit, asked)), visit

        try:
            if name == "join":
                self._count_join(request)
            asked = await _read(request, shape)
            body, visit = await self.site.do(job)
        except api.Refused as refusal:
            return _json(refusal.body, refusal.status)
        response = Response(body, media_type="application/json")
        if visit.new_token:  # with no path it goes to this seat alone, so a computer that many share sends just one
            _set_cookie(request, response, seat.own_cookie, visit.new_token, path=None)
        if visit.withdrew:
            self.site.erase_deleted()
        return response

    def _count_join(self, request: Request) -> None:
        if (minute := _minute()) != self._minute:
            self._minute, self._joins = minute, Counter()
        address = request.client.host if request.client else ""
        self._joins[address] += 1
        if self._joins[address] > JOINS_A_MINUTE:
            raise api.Refused(429, error="Too many people are joining from one address. Try again in a minute.")


async def _read(request: Request, shape: type[msgspec.Struct]) -> msgspec.Struct:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise api.Refused(413, error=f"A request can be at most {LARGEST_BODY // 2**20} MB.")
        return msgspec.json.decode(body or b"{}", type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError, ClientDisconnect) as error:
        raise api.Refused(400, error=f"The request cannot be read: {error}"[:300]) from None


def middleware(site: Site) -> list[Middleware]:
    """The guard serves our routes itself, so that raters' requests never pass through Streamlit."""
    return [Middleware(GZipMiddleware, minimum_size=1000, compresslevel=5), Middleware(Guard, site, Routes(site).all())]
