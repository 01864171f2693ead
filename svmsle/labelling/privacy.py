"""Only the user's own page may talk to the server."""

import re
import secrets

from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as Redirection

# An SSH tunnel may bring the page to any port.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """The token starts every path. A cookie would also be sent to other programs' ports on this machine.

    Other users can read a browser's command line, so it gets a `ticket`, which leads to the token once.
    """

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self._tickets: list[str] = []

    def ticket(self) -> str:
        self._tickets.append(secrets.token_urlsafe(24))
        return self._tickets[-1]

    def guard(self, app: Flask) -> None:
        app.before_request(self._check)
        app.after_request(_with_headers)

    def _check(self) -> Redirection | None:
        host = request.headers.get("Host", "")
        if not _LOOPBACK_HOST.fullmatch(host):
            abort(403, "This page answers only at 127.0.0.1 or localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Other sites may not use this page.")
        given = request.path.split("/")[1].encode(errors="replace")
        if secrets.compare_digest(given, self.token.encode()):
            return None
        for ticket in self._tickets:
            if secrets.compare_digest(given, ticket.encode()):
                self._tickets.remove(ticket)
                return redirect(f"/{self.token}/")
        abort(403, "Open the whole address that svmsle label printed. It is new for each run.")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
