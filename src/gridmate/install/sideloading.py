"""How Windows and macOS trust a certificate and show Excel a manifest, for this user alone."""

import contextlib
import importlib
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Protocol

from gridmate.errors import Code, Refusal
from gridmate.install.manifest import addin_id


class Desktop(Protocol):
    """Each step can be repeated, and undoing one that was never taken does nothing."""

    def trust(self, certificate: Path) -> None: ...
    def distrust(self, thumbprint: str) -> None: ...
    def sideload(self, manifest: Path) -> None: ...
    def unload(self) -> None: ...


class Windows:
    _KEY = r"SOFTWARE\Microsoft\Office\16.0\Wef\Developer"

    def __init__(self) -> None:
        self._registry = importlib.import_module("winreg")

    def trust(self, certificate: Path) -> None:
        _require("certutil", "-user", "-addstore", "Root", certificate)

    def distrust(self, thumbprint: str) -> None:
        if _run("certutil", "-user", "-store", "Root", thumbprint).returncode == 0:
            _require("certutil", "-user", "-delstore", "Root", thumbprint)

    def sideload(self, manifest: Path) -> None:
        with self._registry.CreateKey(self._registry.HKEY_CURRENT_USER, self._KEY) as key:
            self._registry.SetValueEx(key, addin_id("localhost"), 0, self._registry.REG_SZ, str(manifest))

    def unload(self) -> None:
        with (
            self._registry.CreateKey(self._registry.HKEY_CURRENT_USER, self._KEY) as key,
            contextlib.suppress(FileNotFoundError),
        ):
            self._registry.DeleteValue(key, addin_id("localhost"))


class Mac:
    def __init__(self) -> None:
        self._keychain = Path.home() / "Library/Keychains/login.keychain-db"
        self._excel = Path.home() / "Library/Containers/com.microsoft.Excel"
        self._manifest = self._excel / "Data/Documents/wef/gridmate.xml"

    def trust(self, certificate: Path) -> None:
        _require("security", "add-trusted-cert", "-r", "trustRoot", "-p", "ssl", "-k", self._keychain, certificate)

    def distrust(self, thumbprint: str) -> None:
        if thumbprint in _run("security", "find-certificate", "-a", "-Z", self._keychain).stdout:
            _require("security", "delete-certificate", "-t", "-Z", thumbprint, self._keychain)

    def sideload(self, manifest: Path) -> None:
        if not self._excel.exists():
            raise Refusal(Code.INSTALL, "Excel has never been opened by this user. Open it once, then try again.")
        self._manifest.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(manifest, self._manifest)

    def unload(self) -> None:
        self._manifest.unlink(missing_ok=True)


def this_desktop() -> Desktop | None:
    """None where Excel runs only in a browser."""
    match platform.system():
        case "Windows":
            return Windows()
        case "Darwin":
            return Mac()
    return None


def _run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def _require(*command: str | Path) -> None:
    done = _run(*command)
    if done.returncode:
        raise Refusal(Code.INSTALL, f"{command[0]} failed: {' '.join((done.stderr or done.stdout).split())}")
