"""A throwaway Postgres and Redis on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

_PACKAGES = {"redis-server": "redis-server", "redis-cli": "redis-server", "promtool": "prometheus"}
_POSTGRES_PROGRAMS = ("initdb", "pg_ctl", "psql")


def program(name):
    """Its path. Without it the test is skipped, except in CI."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if path := (str(debian[-1]) if debian else shutil.which(name)):
        return path
    package = "postgresql" if name in _POSTGRES_PROGRAMS else _PACKAGES.get(name, name)
    missing = f"{name} is missing. Install it with `apt-get install {package}`, or from Homebrew or conda-forge."
    return pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def lasting_port():
    """It stays free between uses: the system hands out only higher ones, and each process begins at another."""
    for port in range(20_000 + os.getpid() % 10_000, 32_768):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return result


class Postgres:
    def __init__(self, durable=False):
        self._programs = {name: program(name) for name in _POSTGRES_PROGRAMS}
        self._durable = durable
        # Postgres refuses to run as root.
        self._user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-D", "data", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync={'on' if self._durable else 'off'}"
        self._run("pg_ctl", "-D", "data", "-w", "-l", "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def back_up(self):
        """While it is stopped."""
        shutil.rmtree(self.folder / "backup", ignore_errors=True)
        subprocess.run(["cp", "-a", "data", "backup"], cwd=self.folder, check=True)

    def restore(self):
        """While it is stopped."""
        shutil.rmtree(self.folder / "data")
        subprocess.run(["cp", "-a", "backup", "data"], cwd=self.folder, check=True)

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def new_database(self, copy_of=None):
        name = f"test_{uuid.uuid4().hex}"
        template = copy_of.rpartition("/")[2] if copy_of else "template1"
        self._run("psql", "-X", self.url, "-c", f"create database {name} template {template}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def drop_database(self, url):
        self._run("psql", "-X", self.url, "-c", f"drop database {url.rpartition('/')[2]} with (force)")

    def _run(self, name, *arguments):
        command = [self._programs[name], *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self):
        self._server, self._cli = program("redis-server"), program("redis-cli")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()

    def start(self):
        command = [self._server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=tempfile.gettempdir(), stdout=subprocess.DEVNULL)
        wait_until(lambda: self.command("ping") == "PONG")

    def crash(self):
        """Loses all that it held."""
        self.process.kill()
        self.process.wait()

    def command(self, *words):
        return subprocess.run([self._cli, "-p", str(self.port), *words], capture_output=True, text=True).stdout.strip()

    def emptied(self):
        self.command("flushall")
        return self.url
