"""A bundle's pages in the viewer, without a browser."""

import html
import re
from contextlib import closing

from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace


def pages_of(bundle, *addresses):
    (folder := bundle.folder / "viewer").mkdir()
    space = Workspace(bundle.ledger, "embedded", None, None, Reporter())
    with closing(Site(space, space.anchors(str(bundle.folder / "owner.key"), None), folder)) as site:
        return [create_app(site).test_client().get(address, follow_redirects=True).text for address in addresses]


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())
