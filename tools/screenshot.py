"""Makes docs/viewer.png, from the demo. It needs the dev extra, and Chromium on the PATH."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "viewer.png"
COMMAND = [sys.executable, "-m", "sbl_ledger"]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    settings = {"cwd": folder, "env": {**os.environ, "SBL_KEYS": f"{folder}/keys", "SBL_ACTOR": "demo"}, "text": True}
    subprocess.run([*COMMAND, "demo", "."], check=True, capture_output=True, **settings)
    serve = [*COMMAND, "serve", "--port=0", "--key=public.key"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **settings) as server:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 900})
            page.goto(server.stdout.readline().split()[-1])
            while page.locator(".verdict.checking").count():
                page.wait_for_timeout(1000)
                page.reload()
            page.screenshot(path=PICTURE)
        finally:
            server.terminate()
