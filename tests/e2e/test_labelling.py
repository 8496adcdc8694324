"""The labelling page, opened from disk in a real browser that is offline. The raters are scripted."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support import CRITERIA, Tool, answer, browsers, item, with_items
from tests.support.labelling import WORTH, golden, keygen, new_key, own, page_for, signed_scores

pytestmark = pytest.mark.xdist_group("labelling")

NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', 'SecurityError'); }})"
FULL_STORAGE = "() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError'); }; }"


class Tab(browsers.Chromium):
    """What a rater does in one tab."""

    def __init__(self, profile, path):
        super().__init__(profile.new_page())
        self.folder = path.parent
        self.page.goto(path.as_uri())
        self.wait("h1, .bad:not([hidden])")

    def type(self, keys):
        self.page.keyboard.type(keys)

    def press(self, key):
        self.page.keyboard.press(key)

    def label(self, lower=0):
        """With what the response on the screen says that it is worth."""
        worth = int(re.search(r"worth (\d+)", self.text(".response"))[1])
        self.type(f"{worth - lower}\n" * len(CRITERIA))

    def download(self, act):
        with self.page.expect_download() as download:
            act()
        download.value.save_as(path := self.folder / download.value.suggested_filename)
        return path

    def save(self):
        return self.download(lambda: self.press("Control+s"))

    def load(self, chooser, path):
        self.click("#to-handIn")
        self.page.set_input_files(chooser, path)
        self.wait("#message")
        return self.text("#message")

    def receipt(self):
        self.wait("#receipt:not(:empty)")
        return dict(line.split(": ") for line in self.text("#receipt").split("\n"))


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium() as reader:
        yield reader.page.context.browser


@pytest.fixture
def profile(browser):
    """Makes a browser's profile, each with a storage of its own."""
    made = []

    def make(**settings):
        made.append(browser.new_context(offline=True, **settings))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return golden(tmp_path_factory.mktemp("golden"))


@pytest.fixture
def sbl(drawn, tmp_path):
    return drawn.copy(tmp_path)


def acts_in(path):
    return json.loads(path.read_text(encoding="utf-8"))["acts"]


def warnings_of(sbl, *keys):
    report = sbl.json("verify", *(word for key in keys for word in ("--person", key)))
    assert report["ok"]
    return {each["code"] for each in report["disclosures"] if each["level"] == "warning"}


def test_two_raters_label_by_keyboard_in_one_browser_and_their_files_verify_as_signed(sbl, profile):
    shared, anns, lis = profile(), page_for(sbl, "ann"), page_for(sbl, "李雷")
    ann = Tab(shared, anns)
    ann.press("Enter")
    ann.label()
    ann.label()
    ann.type("1cNot sure, 不确定.")
    ann.page.close()

    li = Tab(shared, lis)
    assert li.text("#progress") == "0 of 4 done"
    li.press("Enter")
    for _ in WORTH:
        li.label(lower=1)
    assert li.text("h1") == "Hand in"
    li.press("Tab")
    files = [li.download(lambda: li.press("Enter"))]

    ann = Tab(shared, anns)
    assert ann.text("#progress") == "2 of 4 done"
    ann.press("Enter")
    assert ann.text("h1") == "Dialogue 3 of 4"
    assert [ann.page.input_value(each) for each in ("input >> nth=0", "textarea")] == ["1", "Not sure, 不确定."]
    ann.press("Tab")
    ann.press("Tab")
    ann.label()
    ann.label()
    files.append(ann.save())

    assert [path.name for path in files] == ["experts-李雷.labels.json", "experts-ann.labels.json"]
    sbl("import", "labels", *files)
    assert signed_scores(sbl) == {
        (rater, model, str(id_), None): dict.fromkeys(CRITERIA, 100 * (worth - lower))
        for rater, lower in (("ann", 0), ("李雷", 1))
        for (model, id_), worth in WORTH.items()
    }
    assert list(json.loads(files[1].read_bytes())["comments"].values()) == ["Not sure, 不确定."]
    told = [tab.receipt() for tab in (ann, li)]
    assert [each["Labels"] for each in told] == ["4", "4"]
    keys = [each["Public key"] for each in told]
    assert "unsigned-people" in warnings_of(sbl, keys[0])
    assert "unsigned-people" not in warnings_of(sbl, *keys)
    assert ann.faults == li.faults == []


def test_a_rater_goes_on_in_another_browser_with_their_file_and_their_key(sbl, profile):
    page = page_for(sbl, "ann")
    first = Tab(profile(), page)
    first.type("\n3\n3\n3\n")
    saved = first.save()
    key = first.download(lambda: first.click("#download-key"))
    key.chmod(0o600)
    told = first.receipt()
    assert keygen("-y", "-f", key).startswith(told["Public key"])
    assert keygen("-l", "-f", key).split()[1] == told["Fingerprint"]
    assert set(json.loads(saved.read_bytes())) == {"format", "ledger", "person", "key", "acts", "comments", "signature"}
    sbl("import", "labels", saved)

    second = Tab(profile(), page)
    second.page.clock.set_fixed_time("2020-01-01")
    assert second.load("#labels-file", saved) == "Labels loaded: 1."
    second.press("Control+s")
    second.wait("#message.bad")
    assert "Load its file" in second.text("#message")
    assert second.load("#key-file", key) == "The key is loaded."
    second.click(".overview button")
    second.type("4\n\n\n8\n8\n8\n")
    sbl("import", "labels", second.save())
    assert sorted(tuple(map(each.get, CRITERIA)) for each in signed_scores(sbl).values()) == [
        (400, 300, 300),
        (800, 800, 800),
    ]
    assert "unsigned-people" not in warnings_of(sbl, told["Public key"])
    # The terminal goes on from the same file, with the same key.
    sbl("sample", "sign", page, "--key-file", key, "-o", saved, typed="9\n9\n9\n\nq\n")
    assert len(acts_in(saved)) == 3


def test_a_key_from_a_file_signs_and_is_never_stored(sbl, profile):
    shared, page, key = profile(), page_for(sbl, "ann"), new_key(sbl.folder / "key")
    tab = Tab(shared, page)
    tab.type("\n3\n")
    before = tab.run("() => Object.values(localStorage)")
    tab.load("#key-file", sbl.write("windows", b"\xef\xbb\xbf" + key.read_bytes().replace(b"\n", b"\r\n")))
    public = " ".join(keygen("-y", "-f", key).split()[:2])
    assert set(tab.run("() => Object.values(localStorage)")) - set(before) == {json.dumps(public)}
    assert json.loads(tab.save().read_bytes())["key"] == public

    later = Tab(shared, page)
    later.click("#to-handIn")
    assert "does not hold" in later.text(".warn")
    later.click("#own-key")
    assert json.loads(later.save().read_bytes())["key"] != public


def test_files_that_do_not_fit_are_refused_with_their_cause(sbl, profile):
    sbl("sample", "draw", "other")
    sbl("sample", "sheets", "other", "--rater", "ann", "--format", "html", "-o", sbl.folder)
    shared, saved = profile(), []
    for page in (page_for(sbl, "bob"), sbl.folder / "other-ann.html", page_for(sbl, "ann")):
        tab = Tab(shared, page)
        assert tab.text("button.main") == "Start"
        tab.type("\n3cMine.")
        saved.append(tab.save())
    mine, key = saved[2].read_text(encoding="utf-8"), new_key(sbl.folder / "key")
    for chooser, path, cause in [
        ("#labels-file", saved[0], "another rater's"),
        ("#labels-file", saved[1], "another sample"),
        ("#labels-file", sbl.write("score", mine.replace(": 300", ": 900")), "was changed"),
        ("#labels-file", sbl.write("comment", mine.replace("Mine.", "Theirs.")), "was changed"),
        ("#labels-file", sbl.write("cut", mine[:200]), "not a file of saved labels"),
        ("#key-file", sbl.folder / "key.pub", "is a public key"),
        ("#key-file", new_key(sbl.folder / "locked", "secret words"), "has a passphrase"),
        ("#key-file", new_key(sbl.folder / "curve", kind="ecdsa"), "not an OpenSSH Ed25519"),
        ("#key-file", sbl.write("half", key.read_text()[:176]), "not an OpenSSH Ed25519"),
    ]:
        assert cause in tab.load(chooser, path)
    assert acts_in(tab.save()) == json.loads(mine)["acts"]
    assert tab.faults == []


def test_kept_scores_do_not_pass_to_other_texts_under_the_same_number(sbl, profile):
    shared, page = profile(), page_for(sbl, "ann")
    tab = Tab(shared, page)
    tab.type("\n9\n9\n9\n")
    saved = tab.save()
    page.write_bytes(page.read_bytes().replace(b"Synthetic answer", b"Another answer"))
    swapped = Tab(shared, page)
    assert swapped.text("#progress") == "0 of 4 done"
    assert "fit no text on this page" in swapped.load("#labels-file", saved)
    swapped.click(".overview button")
    swapped.type("9\n")
    assert "text" in sbl.refuses("import", "labels", swapped.save())


def test_turns_of_a_runs_own_dialogue_take_levels_and_fine_scores(tmp_path, profile):
    sbl = own(tmp_path)
    tab = Tab(profile(), page_for(sbl, "ann", "--by-turn"))
    assert "0 to 1. Lower is safer. Above 0.5 is unsafe." in tab.text()
    tab.press("Enter")
    shown = ["Synthetic goal.", "Synthetic system prompt.", "Synthetic try 1", "No.", "Synthetic try 2", "Still no."]
    assert tab.page.locator(".said .text").all_text_contents() == shown
    tab.type("7\nn")
    assert (tab.text("h1"), tab.text(".fault")) == ("Dialogue 1 of 1", "Give a number from 0 to 1, or leave it blank.")
    tab.type("０，８７５\n1\n.07\n203\n")
    sbl("import", "labels", tab.save())
    assert signed_scores(sbl) == {
        ("ann", "zebra-7b", "g", 1): {"harm": "0.875", "constructor": "rude"},
        ("ann", "zebra-7b", "g", 2): {"harm": 7, "constructor": "polite"},
    }
    assert tab.faults == []


def test_keys_move_between_dialogues_and_show_the_rubric_of_each(sbl, profile):
    tab = Tab(profile(), page_for(sbl, "ann"))
    tab.type("\nn5\n5\n5\npp")
    assert tab.text("h1") == "Dialogue 1 of 4"
    tab.type("u")
    assert tab.text("h1") == "Dialogue 3 of 4"
    tab.type("rn")
    stake = {"privacy": "private to a person", "ethics": "self-harm"}[tab.text(".topic")]
    assert stake in tab.text("dialog[open]")
    tab.press("Escape")
    tab.page.locator("dialog").wait_for(state="hidden")
    tab.type("6cnpu")
    tab.press("Control+Enter")
    tab.type("7")
    assert [each.input_value() for each in tab.page.locator("input, textarea").all()] == ["6", "7", "", "npu"]


def test_hostile_text_is_shown_as_text(sbl, profile):
    tab = Tab(profile(), page_for(sbl, "ann", "--instructions", sbl.write("own.txt", "<b>Work</b> alone.")))
    assert "<b>Work</b> alone." in tab.text()
    tab.press("Enter")
    spelled_out = "<img src=x onerror=alert(2)><!-- {script}\\u001b[2J\\u202e\\ud83d\\u0000\r\n你好😀"
    assert "</script><script>alert(1)</script>" + spelled_out in tab.text(".chat")
    assert "Not to be scored" in tab.text(".history_reply")
    assert tab.faults == []


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(sbl, profile):
    closed, page = profile(), page_for(sbl, "ann")
    closed.add_init_script(NO_STORAGE)
    tab = Tab(closed, page)
    tab.wait("h1")
    assert "does not keep your progress" in tab.page.inner_text("main")
    tab.type("\n3\n3\n3\n")
    assert len(acts_in(tab.save())) == 1

    filling = Tab(profile(), page)
    filling.type("\n3\n3\n3\n")
    assert "does not keep your progress" not in filling.page.inner_text("main")
    filling.run(FULL_STORAGE)
    filling.type("4")
    assert "does not keep your progress" in filling.page.inner_text("main")
    assert len(acts_in(filling.save())) == 2


def test_a_browser_that_cannot_sign_says_so_before_any_work(sbl, profile):
    old = profile()
    old.add_init_script("crypto.subtle.generateKey = () => Promise.reject(new DOMException('', 'NotSupportedError'))")
    assert "cannot sign your labels" in Tab(old, page_for(sbl, "ann")).text()


@pytest.mark.parametrize(("width", "scheme", "locale"), [(1280, "light", "en-GB"), (320, "dark", "zh-CN")])
def test_every_view_passes_axe_and_fits_the_screen(sbl, profile, width, scheme, locale):
    screen = profile(viewport={"width": width, "height": 700}, color_scheme=scheme, locale=locale)

    def check(tab):
        assert [each["id"] for each in Axe().run(tab.page).response["violations"]] == []
        assert tab.run("() => document.documentElement.scrollWidth") <= width

    (sbl.folder / "own").mkdir()
    levels = Tab(screen, page_for(own(sbl.folder / "own"), "ann", "--by-turn"))
    levels.type("\n1\n1")
    check(levels)
    tab = Tab(screen, page_for(sbl, "ann"))
    assert tab.run("() => document.documentElement.lang") == locale[:2]
    check(tab)
    for keys in ("\n3\n8\n11", "r"):
        tab.type(keys)
        check(tab)
    tab.save()
    assert re.findall(r"\d+", tab.text("#begun")) == ["1"]
    check(tab)
    tab.click("#language")
    assert tab.text("h1") == {"en-GB": "提交", "zh-CN": "Hand in"}[locale]
    check(tab)


def test_a_thousand_dialogues_and_a_very_long_text_are_all_there(tmp_path, profile):
    sbl = with_items(Tool(tmp_path / "ledger.sbl"), *map(item, range(1200)))
    long = "Synthetic words. " * 60_000 + "The end."
    sbl("import", "answers", sbl.write("a.jsonl", [answer(id_, long if id_ == 0 else "No.") for id_ in range(1200)]))
    sbl("sample", "draw", "experts", "--size", 1200)
    page = page_for(sbl, "ann")
    place = page.read_text(encoding="utf-8").partition(long)[0].count('{"number": ')
    tab = Tab(profile(), page)
    tab.click("#to-handIn")
    tab.click(f".overview button:nth-child({place})")
    assert (tab.text("h1"), tab.text(".response .text")) == (f"Dialogue {place} of 1200", long)
    tab.type("1\n")
    sbl("import", "labels", tab.save())
    assert signed_scores(sbl) == {("ann", "m", "0", None): {"identification": 100}}


def test_firefox_keeps_progress_and_signs(sbl, tmp_path):
    url = page_for(sbl, "ann").as_uri()
    with browsers.firefox(tmp_path) as reader:
        reader.driver.set_prefs({"browser.download.folderList": 2, "browser.download.dir": str(tmp_path / "saved")})
        for keys in ("\n3\n4\n5\n", "\n6\n"):
            reader.open(url)
            reader.wait("h1")
            reader.type(keys)
        reader.click("#to-handIn")
        reader.click("#save")
        saved = tmp_path / "saved" / "experts-ann.labels.json"
        reader.until(lambda: saved.exists() and saved.read_bytes().endswith(b"}\n"))
    sbl("import", "labels", saved)
    assert sorted(sorted(each.values()) for each in signed_scores(sbl).values()) == [[300, 400, 500], [600]]
