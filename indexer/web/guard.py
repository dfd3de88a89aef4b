"""Who may call: whoever has the token, and no page of another origin."""

from hmac import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indexer.base.errors import quoted
from indexer.web.metrics import Metrics
from indexer.web.occasional import OccasionalWarning
from indexer.web.replies import error_reply

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The token is only ever read from a header, so a browser never adds it to another page's request."""

    def __init__(self, app: ASGIApp, token: str, metrics: Metrics) -> None:
        self._app, self._token, self._metrics = app, token.encode(), metrics
        self._refusals = OccasionalWarning()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        refusal = None if _holds_no_data(scope["path"]) else self._refusal(request)
        if refusal:
            self._account(request, refusal)
        await (error_reply(request, refusal) if refusal else self._app)(scope, receive, send_with_headers)

    def _account(self, request: Request, refusal: HTTPException) -> None:
        """Shippers discard what is refused. The URL and the headers stay out of the log: they may hold a token."""
        self._metrics.errors.labels(refusal.status_code).inc()
        sender = quoted(request.client.host) if request.client else "an unknown address"
        self._refusals.give(f"A request from {sender} was refused with {refusal.status_code}. {refusal.detail}")

    def _refusal(self, request: Request) -> HTTPException | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not compare_digest(token.strip().encode(), self._token):
            return HTTPException(
                401,
                "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, where TOKEN is "
                "INDEXER_TOKEN or else the content of the file `token` in the data folder.",
                {"WWW-Authenticate": "Bearer"},
            )
        if _is_from_another_page(request):
            return HTTPException(403, "Pages of another origin cannot call this API. Call it from a server.")
        return None


def _holds_no_data(path: str) -> bool:
    return path in ("/", "/healthz") or path.startswith("/static/")


def _is_from_another_page(request: Request) -> bool:
    """The browser's own verdict comes first, since a proxy may have changed the Host header."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
