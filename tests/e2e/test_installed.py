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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_package(tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)  # through the sdist
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists() and shutil.which("git"):
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    target = tmp_path / "installed"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        target,
        package,
    )
    # Without `site`, the editable install of the checkout is out of reach.
    start = f"import sys; sys.path += [{str(target)!r}, {sysconfig.get_path('purelib')!r}]; import sbl_ledger.__main__"
    output = run(sys.executable, "-S", "-c", start, "demo", cwd=tmp_path)
    for part in ("Mean dialogue score", "sets the minimum", "Verified, and anchored to your key"):
        assert part in output
    assert (target / "bin" / "sbl-ledger").exists()
