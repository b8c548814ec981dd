"""Run `on_windows.py` under Wine, then check every repository that it left with git: python -m tests.wine [-k TEST]"""

import shutil
import subprocess
import sys

from tests.support import ROOT
from tests.wine.rig import DRIVE, ENVIRONMENT, set_up, wine

set_up()
shutil.rmtree(scratch := DRIVE / "scratch", ignore_errors=True)
options = ["-o", "addopts=", "--noconftest", "-p", "no:cacheprovider", r"--basetemp=C:\scratch", "--tb=short", "-v"]
# Through pipes, because Windows Python cannot use every kind of Unix file as its own output.
run = wine(
    "python",
    "-m",
    "pytest",
    *options,
    "tests/wine/on_windows.py",
    *sys.argv[1:],
    cwd=ROOT,
    input=b"",
    capture_output=True,
)
print(run.stdout.decode(errors="replace"), run.stderr.decode(errors="replace"))

repositories = sorted({path.resolve() for path in scratch.rglob("*.git") if (path / "objects").is_dir()})
for repository in repositories:
    git = ["git", "-C", repository.parent if repository.name == ".git" else repository]
    subprocess.run([*git, "fsck", "--strict", "--no-dangling"], check=True, env=ENVIRONMENT)
    if (repository / "gitstate-kept").exists():
        changes = subprocess.check_output([*git, "status", "--porcelain"], env=ENVIRONMENT)
        assert not changes, f"{repository.parent} is not clean: {changes}"
print(f"git finds all {len(repositories)} repositories sound, and every store clean.")
sys.exit(run.returncode)
