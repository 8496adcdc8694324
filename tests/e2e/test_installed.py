"""The package as users get it. Its dependencies come from this environment, so that nothing is downloaded."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support import ROOT


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(package, target):
    alone = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *alone, "--target", target, package)
    assert (target / "bin" / "sbl-ledger").exists()
    return target


def names_in(target):
    package = target / "sbl_ledger"
    return {path.relative_to(package) for path in package.rglob("*") if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)  # through the sdist
    (wheel,) = folder.glob("*.whl")
    return install(wheel, folder / "installed")


def test_the_demo_runs_from_an_installed_package(from_wheel, tmp_path):
    # Without `site`, the editable install of the checkout is out of reach.
    paths = [str(from_wheel), sysconfig.get_path("purelib")]
    start = f"import sys; sys.path += {paths!r}; import sbl_ledger.__main__"
    output = run(sys.executable, "-S", "-c", start, "demo", cwd=tmp_path)
    for part in ("Mean dialogue score", "sets the minimum", "Verified, and anchored to your key", "NOT ACCEPTED"):
        assert part in output
    sample = [sys.executable, "-S", "-c", start, "--ledger", "sbl-demo/honest.sbl", "sample"]
    run(*sample, "draw", "few", cwd=tmp_path)
    run(*sample, "sheets", "few", "--rater", "ann", "--format", "html", cwd=tmp_path)
    assert "labelling/js/views/dialogue.js" in (tmp_path / "few-ann.html").read_text(encoding="utf-8")


def test_an_install_from_git_has_every_file_of_the_wheel(from_wheel, tmp_path):
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        pytest.skip("this is not a git checkout")
    assert names_in(install(f"git+{ROOT.as_uri()}", tmp_path)) == names_in(from_wheel)
