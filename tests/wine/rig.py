"""Windows Python under Wine, set up in `.cache/wine` on first use. It needs Debian, and `micromamba` on PATH."""

import os
import shutil
import subprocess
import sys
import tomllib

from tests.support import ROOT

RIG = ROOT / ".cache/wine"
DRIVE = RIG / "prefix/drive_c"
_PYTHON = DRIVE / "py"
_VERSION = (ROOT / ".python-version").read_text().strip()
_PACKAGES = ["wine", "wine64", "gcc-mingw-w64-x86-64-win32"]
# pydantic needs this one function of a library that Wine 8 lacks.
_RANDOM_BYTES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
"""
# Asked to list a file, Wine gives error 123 where Windows gives 267. It also lacks part of WMI, which `platform` can
# do without.
_AS_WINDOWS_DOES = """
import os
import sys

sys.modules["_wmi"] = None

def listdir(path=".", _listdir=os.listdir):
    try:
        return _listdir(path)
    except OSError as error:
        if error.winerror == 123 and os.path.isfile(path):
            raise NotADirectoryError(20, "The directory name is invalid", path, 267) from None
        raise

os.listdir = listdir
"""
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "HOME": str(RIG),
    "LANG": "C.UTF-8",
    "WINEPREFIX": str(RIG / "prefix"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",  # with Wine's own ucrtbase, a contended lock gives errno 0
    "WINEPATH": r"C:\py;C:\py\Library\bin",
    "PYTHONUTF8": "1",
    "PYTHONPYCACHEPREFIX": r"C:\pycache",
}


def wine(*command, **options):
    return subprocess.run(["wine", *command], env=ENVIRONMENT, **options)


def _run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def _requirements():
    """pip goes by this machine's markers, so what only Windows needs is named outright."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return [*(each.partition(";")[0] for each in declared), "colorama", "pytest"]


def set_up():
    if (RIG / "ready").exists():
        return
    if not shutil.which("wine") or not shutil.which("x86_64-w64-mingw32-gcc"):
        as_root = ["sudo"] if os.geteuid() else []
        _run(*as_root, "apt-get", "install", "-y", "--no-install-recommends", *_PACKAGES)
    shutil.rmtree(RIG, ignore_errors=True)
    RIG.mkdir(parents=True)
    wine("wineboot", "-i", check=True)
    wine("winecfg", "-v", "win10", check=True)
    _run(
        "micromamba", "create", "-qy", "-p", _PYTHON, "--platform", "win-64", "-c", "conda-forge", f"python={_VERSION}"
    )
    shutil.rmtree(_PYTHON / "lib", ignore_errors=True)  # it would hide `Lib`
    site = _PYTHON / "Lib/site-packages"
    for_windows = ["--platform", "win_amd64", "--python-version", _VERSION, "--only-binary=:all:"]
    _run(sys.executable, "-m", "pip", "install", "-q", "--target", site, *for_windows, *_requirements())
    (site / "gitstate.pth").write_text(f"Z:{ROOT}\n")
    (site / "sitecustomize.py").write_text(_AS_WINDOWS_DOES)
    library = DRIVE / "windows/system32/bcryptprimitives.dll"
    _run("x86_64-w64-mingw32-gcc", "-shared", "-xc", "-", "-o", library, "-ladvapi32", input=_RANDOM_BYTES.encode())
    (RIG / "ready").touch()
