"""The page's files, and the requests that it makes."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from flask import Blueprint, Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from svmsle.errors import InputError, cause_of
from svmsle.labelling import views
from svmsle.labelling.privacy import Gate
from svmsle.labelling.session import Session
from svmsle.labelling.storage.keys import has_text
from svmsle.labelling.storage.mirror import Mirror
from svmsle.labelling.storage.store import ConflictError
from svmsle.labelling.views import View
from svmsle.labelling.word_search import Query, WordIndex
from svmsle.reports.safety import json_line

_SHARED_FILES = ("page.css", "documents.css", "dom.js", "text.js", "words.js")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_RESULTS_AT_ONCE = 30
_LONGEST_QUERY = 500


def create_app(session: Session, mirror: Mirror, gate: Gate, has_encoder: bool) -> Flask:
    app = Flask(__name__, static_folder=None)
    gate.guard(app)
    api = Api(session, mirror, has_encoder)
    page = Blueprint("page", __name__, url_prefix=f"/{gate.token}")
    page.add_url_rule("/", view_func=_page_file, defaults={"name": "index.html"})
    page.add_url_rule("/files/<name>", view_func=_page_file, endpoint="file")
    for reading in api.status, api.document, api.guess, api.search, api.review, api.progress:
        page.add_url_rule(f"/api/{reading.__name__}", reading.__name__, _as_json(reading))
    for change in api.label, api.skip, api.undo, api.classes, api.check:
        page.add_url_rule(f"/api/{change.__name__}", change.__name__, _as_json(change), methods=["POST"])
    app.register_blueprint(page)
    app.register_error_handler(HTTPException, lambda error: _json({"error": error.description}, error.code))
    app.register_error_handler(ConflictError, lambda error: _json({"error": str(error)}, 409))
    app.register_error_handler(InputError, lambda error: _json({"error": str(error)}, 400))
    app.register_error_handler(OSError, lambda error: _json({"error": cause_of(error)}, 507))
    return app


def _page_file(name: str) -> Response:
    folder = files("svmsle.reports") / "templates" if name in _SHARED_FILES else files("svmsle.labelling") / "page"
    if name not in (file.name for file in folder.iterdir()):
        abort(404)
    return Response((folder / name).read_bytes(), mimetype=_MEDIA_TYPES.get(PurePath(name).suffix))


def _json(value: Any, status: int = 200) -> Response:
    return Response(json_line(value), status, mimetype="application/json")


def _as_json(handle: Callable[[], View]) -> Callable[[], Response]:
    return lambda: _json(handle())


def _field(name: str, wanted: type, member: type | None = None) -> Any:
    """A value of the request's body, which must be of this type, as must a list's members."""
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if type(value) is not wanted or (member and not _is_list_of(value, member)):
        raise InputError(f"the request lacks a proper {name!r}")
    return value


def _is_list_of(value: Any, member: type) -> bool:
    return isinstance(value, list) and all(type(item) is member for item in value)


class Api:
    """A method for each request. A change carries an id, so that sending it again, after a lost reply, does nothing."""

    def __init__(self, session: Session, mirror: Mirror, has_encoder: bool) -> None:
        self._session = session
        self._store = session.store
        self._mirror = mirror
        self._has_encoder = has_encoder
        self._words = WordIndex(session.store.sheet.texts)

    def status(self) -> View:
        with self._store.lock:
            return {"status": views.status(self._session, self._mirror, self._has_encoder)}

    def document(self) -> View:
        """The one with a key, or else the one to label next."""
        return self._with_document(self._known(request.args["key"]) if "key" in request.args else None)

    def guess(self) -> View:
        key = self._known(request.args["key"])
        found = self._session.adviser.ask("guess", self._store.row_of[key])
        with self._store.lock:
            return {"guess": views.guess(self._session, key, found)}

    def search(self) -> View:
        text = request.args["query"][:_LONGEST_QUERY]
        query = None
        nearest: dict[int, int] = {}
        if request.args.get("by") == "meaning" and self._has_encoder:
            nearest = dict(self._session.adviser.ask("nearest", text) or [])
            rows = list(nearest)
        else:
            query = Query(text)
            rows = self._words.rows(query)
        store = self._store
        with store.lock:
            if request.args.get("among") != "all":
                rows = [row for row in rows if store.answer_of(store.sheet.keys[row]).labels is None]
            start = max(request.args.get("start", 0, type=int), 0)
            shown = rows[start : start + _RESULTS_AT_ONCE]
            results = [views.result(self._session, row, query, nearest.get(row)) for row in shown]
        return {"count": len(rows), "results": results}

    def review(self) -> View:
        with self._store.lock:
            return views.review(self._session) | self.status()

    def progress(self) -> View:
        with self._store.lock:
            return views.progress(self._session) | self.status()

    def label(self) -> View:
        marks = _field("marks", dict)
        if not all(_is_list_of(indexes, int) for indexes in marks.values()):
            raise InputError("the request lacks proper 'marks'")
        return self._change(
            lambda request_id: self._session.label(
                key=self._known(_field("key", str)),
                serial=_field("serial", int),
                labels=_field("labels", list, str),
                marks=marks,
                guessed=_field("guessed", bool),
                reviewed=_field("reviewed", bool),
                request=request_id,
            )
        )

    def skip(self) -> View:
        key = self._known(_field("key", str))
        return self._change(lambda request_id: self._session.skip(key, _field("serial", int), request_id))

    def undo(self) -> View:
        return self._change(lambda request_id: self._session.undo(_field("serial", int), request_id))

    def classes(self) -> View:
        """Add a class, which has no `old` name, remove one, which has no `new` name, or rename one."""
        old = _field("old", str)
        new = _field("new", str)
        if not old:
            return self._change(lambda request_id: self._store.add_class(new, request_id))
        if not new:
            return self._change(lambda request_id: self._store.remove_class(old, request_id))
        return self._change(lambda request_id: self._store.rename_class(old, new, request_id))

    def check(self) -> View:
        self._session.adviser.begin_check(_field("curve", bool))
        return self.status()

    def _change(self, make: Callable[[str], str | None]) -> View:
        """`make` may return the key of the document to show in place of the next one."""
        request_id = _field("request", str)
        with self._store.lock:
            is_repeat = request_id in self._store.history.requests
            return self._with_document(None if is_repeat else make(request_id))

    def _with_document(self, key: str | None) -> View:
        with self._store.lock:
            return {"document": views.document(self._session, key or self._session.current())} | self.status()

    def _known(self, key: str) -> str:
        if key not in self._store.row_of or not has_text(key):
            abort(404, "The table has no such document.")
        return key
