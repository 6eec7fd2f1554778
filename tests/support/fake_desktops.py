"""Strict stand-ins for the trust stores of Windows and macOS, and for the Windows registry."""

import contextlib
import hashlib
import ssl
from pathlib import Path
from subprocess import CompletedProcess


class TrustStore:
    """Takes the place of `subprocess.run`, and knows only the commands that manage a user's own certificates."""

    def __init__(self):
        self.thumbprints = set()
        self.user_agrees = True

    def run(self, command, **_):
        match [str(part) for part in command]:
            case ["certutil", "-user", "-addstore", "Root", path] | [
                "security", "add-trusted-cert", "-r", "trustRoot", "-p", "ssl", "-k", _, path
            ]:  # fmt: skip
                if not self.user_agrees:
                    return CompletedProcess(command, 1, "", "The operation was\ncanceled by the user.")
                self.thumbprints.add(hashlib.sha1(ssl.PEM_cert_to_DER_cert(Path(path).read_text())).hexdigest().upper())
            case ["certutil", "-user", "-store", "Root", thumbprint]:
                return CompletedProcess(command, int(thumbprint not in self.thumbprints), "", "")
            case ["security", "find-certificate", "-a", "-Z", _]:
                return CompletedProcess(command, 0, "".join(f"SHA-1 hash: {each}\n" for each in self.thumbprints), "")
            case ["certutil", "-user", "-delstore", "Root", thumbprint]:
                self.thumbprints.remove(thumbprint)
            case ["security", "delete-certificate", "-t", "-Z", thumbprint, _]:
                self.thumbprints.remove(thumbprint)
            case _:
                raise AssertionError(f"unknown command: {command}")
        return CompletedProcess(command, 0, "", "")


class Registry:
    """Takes the place of the `winreg` module."""

    HKEY_CURRENT_USER, REG_SZ = "HKCU", 1

    def __init__(self):
        self.keys = {}

    def CreateKey(self, hive, path):
        return contextlib.nullcontext(self.keys.setdefault(f"{hive}\\{path}", {}))

    def SetValueEx(self, key, name, reserved, kind, value):
        assert kind == self.REG_SZ
        assert isinstance(value, str)
        key[name] = value

    def DeleteValue(self, key, name):
        if key.pop(name, None) is None:
            raise FileNotFoundError
