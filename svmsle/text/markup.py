"""Turn HTML into the text that a reader sees, and leave other uses of < and & alone."""

import html
import re
from collections.abc import Iterable
from html.parser import HTMLParser

_BLOCKS = frozenset(
    """address article aside blockquote body br caption center dd details div dl dt figcaption figure footer form
    h1 h2 h3 h4 h5 h6 head header hr html li main nav ol p pre section summary table tbody td tfoot th thead title
    tr ul""".split()  # noqa: SIM905
)
_INLINE = frozenset("a b big code em font i img input link meta small span strong sub sup u wbr".split())  # noqa: SIM905
# In prose these are as likely to be the subject, so they count only with attributes or a closing tag.
_OTHERS = frozenset(
    """abbr acronym area audio base bdi bdo button canvas cite col colgroup del dfn dialog embed fieldset frame hgroup
    iframe ins kbd label legend map mark marquee math menu nobr noscript object optgroup option param picture q ruby s
    samp select source strike textarea time track tt var video""".split()  # noqa: SIM905
)
_ELEMENTS = _BLOCKS | _INLINE | _OTHERS
_HIDDEN_NAMES = {"script", "style", "svg"}

_BREAK = re.compile(r"<\s*+/?\s*+br\s*+/?\s*+>", re.IGNORECASE)
# Line breaks as exports escape them: the tag as entities, and a backslash with an n where no path would have one.
_ESCAPED_BREAK = re.compile(r"&lt;\s?/?br\s?/?&gt;", re.IGNORECASE)
_ESCAPED_NEWLINES = re.compile(r"(?<=[^\s./\\][.!?])\s?(?:(?:\\r)?\\n)++|(?:(?:\\r)?\\n){2,}+")
# Exports often escape twice. Of the named entities, only those of quotation marks are never meant so.
_ENTITY = re.compile(
    r"&(?:amp;(?=#[0-9]|quot;|apos;|amp;))?(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});"
)
_CLOSING_TAG = re.compile(r"</([a-z][\w:-]*+)\s*+>", re.IGNORECASE | re.ASCII)
_TAG_WITH_VALUE = re.compile(r"<([a-z][\w:-]*+)\s[^<>=]*+=", re.IGNORECASE | re.ASCII)
_TAG_OR_SIGN = re.compile(
    r"""</?(?P<name>[a-z][\w:-]*+)
        (?P<attributes>(?:\s++[\w:-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?+)*+)\s*+/?>
    | <""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# One that is never closed matches to the end, so that no later one searches again.
_HIDDEN = re.compile(
    r"""<(?P<name>script|style|svg)(?:\s[^<>]*+)?>(?P<content>.*?)(?:</(?P=name)\s*+>|(?P<open>\Z))
    | (?P<comment><!--(?:(?!<!--).)*?-->) | <!doctype[^<>]*+> | <\?xml[^<>]*+>""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL | re.ASCII,
)
_IN_SENTENCE = re.compile(r"""(?<=[\w,:] )|(?<=[`'"“‘(])""")
# Code ends with a bracket, a semicolon or a line, and not with a word or a stop and then a space.
_AFTER_PROSE = re.compile(r"""(?<=[\w,:.!?] )|(?<=[.!?]\n)|(?<= [`'"“‘(])""")
_LONE_NEWLINE = re.compile(r"(?<![\r\n])\r?\n(?![ \t]*+[\r\n])")


class _TextCollector(HTMLParser):
    """Collects text, with a blank line at each edge of a block. It builds no tree, so deep nesting costs nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._block = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _BLOCKS:
            self.parts.append("\n\n")
            self._block = tag

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.parts.append("\n\n")
            self._block = ""

    def handle_data(self, data: str) -> None:
        self.parts.append(data if self._block in ("", "pre") else _LONE_NEWLINE.sub(" ", data))


def _without_hidden(text: str, is_html: bool) -> str:
    def unless_mentioned(match: re.Match[str]) -> str:
        """A support ticket can speak of <script> in one sentence, and of </script> in another."""
        if not (match["name"] or match["comment"]):
            return ""
        is_in_prose = not is_html and _IN_SENTENCE.match(text, match.start())
        holds_prose = match["name"] and _AFTER_PROSE.match(text, match.end("content"))
        return match[0] if is_in_prose or holds_prose or match["open"] is not None else ""

    return _HIDDEN.sub(unless_mentioned, text)


def _without_tags(text: str) -> str:
    closed = {name.lower() for name in _CLOSING_TAG.findall(text)} - _HIDDEN_NAMES
    is_html = not closed.isdisjoint(_ELEMENTS)
    text = _without_hidden(text, is_html)
    with_values = {name.lower() for name in _TAG_WITH_VALUE.findall(text)}

    def escape_unless_tag(match: re.Match[str]) -> str:
        """A parser would swallow <grin>, <error message="Failed"/> and the middle of "a<b and c>d"."""
        name = (match["name"] or "").lower()
        attributes = match["attributes"] or ""
        if name in _BLOCKS or name in _INLINE:
            is_tag = name in closed or not attributes or "=" in attributes
        elif name in _OTHERS or "html" in closed or (is_html and ("-" in name or ":" in name)):  # As Word's <o:p>.
            is_tag = name in closed or (attributes.endswith(("'", '"')) and name not in _HIDDEN_NAMES)
        else:
            is_tag = name in closed and name not in with_values
        return match[0] if is_tag else match[0].replace("<", "&lt;")

    reader = _TextCollector()
    reader.feed(_TAG_OR_SIGN.sub(escape_unless_tag, text.replace("&", "&amp;")))
    reader.close()
    return "".join(reader.parts)


def _unescaped(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]};")


def without_any_markup(texts: Iterable[str]) -> list[str]:
    """Most texts have none, and a call for each would take longer than looking."""
    return [without_markup(text) if "<" in text or "&" in text or "\\" in text else text for text in texts]


def without_markup(text: str) -> str:
    """Drop tags, scripts and comments, put blank lines around blocks, and decode entities."""
    if "<" in text:
        text = _BREAK.sub("\n\n", text)  # Many corpora have no other tag, and need no parser.
    if "<" in text:
        text = _without_tags(text)
    if "&" in text:  # Only entities with their semicolon count: an address may hold "&copy=1".
        text = _ENTITY.sub(_unescaped, _ESCAPED_BREAK.sub("\n\n", text))
    if "\\" in text:
        text = _ESCAPED_NEWLINES.sub("\n\n", text)
    return text
