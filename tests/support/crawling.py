"""A visitor without a browser, who finds a viewer's links, pictures, downloads and forms by reading its pages."""

import csv
import io
import re
import traceback
from collections import Counter, deque
from contextlib import closing, contextmanager
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from bs4 import BeautifulSoup

from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace

_STARTS = {"image/png": b"\x89PNG", "application/pdf": b"%PDF"}
_SCORING = ("as_of", "combine", "threshold")
_OF_THE_PAGE = ("format", "traced", "start", "page", "missing", "apart", "recount", "open")


class Page:
    """A reply, at the address to which the visitor was led."""

    def __init__(self, reply):
        query = reply.request.query_string.decode()
        self.reply, self.url = reply, reply.request.path + (f"?{query}" if query else "")
        self.html = BeautifulSoup(reply.text, "html.parser") if reply.mimetype == "text/html" else None

    @property
    def words(self):
        return " ".join(self.html.main.get_text().split())

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.reply.text)))

    def link(self, words):
        return urljoin(self.url, self.html.find("a", string=re.compile(words))["href"])

    def offered(self, name):
        return [option["value"] for option in self.html.find("select", {"name": name})("option") if option["value"]]

    def sent(self, form=None, **changes):
        """The address that a browser would ask for. A change is to the first field of its name."""
        form, fields = form or self.html.main.form, []
        for field in form.select("input[name], select[name]"):
            if field.name == "select":
                option = field.find("option", selected=True) or field.option
                value = option.get("value", option.text)
            elif field.get("type") in ("checkbox", "radio") and not field.has_attr("checked"):
                continue
            else:
                value = field.get("value", "")
            fields.append((field["name"], changes.pop(field["name"], value)))
        assert not changes, "the form has no such field"
        return f"{urlsplit(urljoin(self.url, form.get('action', ''))).path}?{urlencode(fields)}"


class Visitor:
    def __init__(self, app):
        self.app, self.client = app, app.test_client()

    def open(self, url, status=200):
        reply = self.client.get(url, headers={"Accept": "text/html"}, follow_redirects=True)
        assert reply.status_code == status, f"{url}: {Page(reply).words if '<main' in reply.text else reply.text}"
        return Page(reply)

    def route(self, url):
        return self.app.url_map.bind("localhost").match(urlsplit(url).path)

    def data(self, url):
        """As a program asks for it."""
        return self.open(f"{url}{'&' if '?' in url else '?'}format=json").reply.json


@contextmanager
def visiting(sbl, folder):
    space = Workspace(sbl.ledger, sbl.graph, None, None, Reporter())
    with closing(Site(space, space.anchors(None, None), folder)) as site:
        yield Visitor(create_app(site))


def parameters(url, only=None):
    """In order, without the blanks of a form."""
    pairs = parse_qsl(urlsplit(url).query)
    return [(name, value) for name, value in pairs if (name in only if only else name not in _OF_THE_PAGE)]


def question_in(url):
    """The values of each parameter, in order. A cell's keys are no part of its table's question."""
    asked = {"by": []} if re.search("[?&]by=", url) else {}  # a blank one asks for no grouping
    for name, value in parameters(url):
        if not name.startswith("at."):
            asked.setdefault(name, []).append(value)
    return asked


class Crawl:
    """It follows one link of each kind. `seen` counts the routes that answered, and what was checked.

    Drawing is slow. Without `every_figure` it has one figure drawn in each format.
    """

    def __init__(self, visitor, every_figure):
        self.visitor, self.every_figure = visitor, every_figure
        self.seen, self._kinds, self._queued, self._queue = Counter(), set(), set(), deque()

    def run(self, *starts):
        faults = []
        self._queue.extend((url, None) for url in starts)
        while self._queue:
            url, source = self._queue.popleft()
            try:
                self._visit(url, source)
            except AssertionError as error:
                check = traceback.extract_tb(error.__traceback__)[-1].line
                faults.append(f"{url}, linked from {source and source.url}: {check}: {error}")
        assert not faults, "\n".join(faults)
        return self.seen

    def _visit(self, url, source):
        page, route = self.visitor.open(url), self.visitor.route(url)[0]
        self.seen.update({route, self.visitor.route(page.url)[0]})
        assert page.reply.headers.get("X-Verification") != "failed"
        if page.html is None:
            self._check_file(page, source)
            return
        if fragment := urlsplit(url).fragment:
            assert page.html.find(id=fragment), f"it has no #{fragment}"
        if page.url.startswith("/table/"):
            assert "as_of" in question_in(page.url)
        for form in page.html("form"):
            self._check_form(page, form)
        for element in page.html.select("a[href], link[href], img[src]"):
            self._note(page, element, urljoin(page.url, element.get("href") or element["src"]))

    def _note(self, page, element, url):
        """Every link is held to the page's question, and the first of each kind is followed."""
        if urlsplit(url).scheme:
            return
        if element.get("href", "").startswith("#"):
            assert page.html.find(id=element["href"][1:]), url
            return
        here, (there, arguments) = self.visitor.route(page.url)[0], self.visitor.route(url)
        self._check_question(page, element, url, here, there)
        query = parse_qsl(urlsplit(url).query)
        switches = frozenset((name, value if name == "format" else "") for name, value in query if name in _OF_THE_PAGE)
        if there == "tables.plot":
            kind = there, arguments["form"], self.every_figure and element.name == "img" and arguments["name"]
        elif there in ("tables.table", "cells.by_keys") and not switches and here == "tables.table":
            kind = there, arguments["name"]
        elif there == "static":
            kind = url
        else:
            kind = here, there, switches, bool(query), bool(urlsplit(url).fragment)
        if kind not in self._kinds and url not in self._queued:
            self._kinds.add(kind)
            self._queued.add(url)
            self._queue.append((url, page))

    def _check_question(self, page, element, url, here, there):
        asked, linked = question_in(page.url), question_in(url)
        if "latest-version" in element.get("rel", ()) or "as_of" not in asked:
            return
        if here in ("tables.table", "cells.by_keys") and there in ("tables.table", "cells.by_keys", "tables.plot"):
            is_tab = element.find_parent("nav") and not element.get("aria-current")
            if not is_tab:
                assert asked.items() <= linked.items(), url
            elif "partly" not in element.get("class", ()):
                kept = [name for name in asked if name.startswith("where.") or name in _SCORING]
                assert [linked.get(name) for name in kept] == [asked[name] for name in kept], url
            self.seen["questions"] += 1
        elif there.startswith("reading.") and here.startswith(("reading.", "cells.")):
            assert sorted(parameters(url, _SCORING)) == sorted(parameters(page.url, _SCORING)), url
            self.seen["states"] += 1

    def _check_form(self, page, form):
        again = self.visitor.open(page.sent(form))
        if self.visitor.route(again.url)[0] == self.visitor.route(page.url)[0]:
            assert question_in(page.url).items() <= question_in(again.url).items()
            is_first_page = not any(name in _OF_THE_PAGE for name, _ in parse_qsl(urlsplit(page.url).query))
            assert again.words == page.words or not is_first_page
        self.seen["forms"] += 1

    def _check_file(self, page, source):
        reply = page.reply
        assert reply.data.startswith(_STARTS.get(reply.mimetype, b""))
        if reply.mimetype == "image/svg+xml":
            assert "</svg>" in reply.text
        if reply.mimetype not in ("text/csv", "application/json"):
            return
        assert "_as-of-" in reply.headers["Content-Disposition"]
        rows = page.rows if reply.mimetype == "text/csv" else reply.json
        if self.visitor.route(page.url)[0] == "tables.table":
            shown = {urljoin(page.url, link["href"]) for link in source.html.select("table a[href*='/cell?']")}
            assert shown <= {row["from.address"] for row in rows}
            self.seen["downloads"] += 1
