"""The package as a user gets it: a wheel built from the sdist, and run away from the checkout."""

import re
import shutil
import ssl
import subprocess
import sys
import zipfile

import httpx2
import pytest

from gridmate.client import Client
from gridmate.install.certificate import LocalCertificate
from tests.support.hub import TOKEN, environment
from tests.support.services import free_port
from tests.support.stack import ROOT
from tests.support.wire import cells, sheet


def build(source, target, folder, **options):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder / target]
    return subprocess.run(command, cwd=source, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    assert (done := build(ROOT, "sdist", folder)).returncode == 0, done.stderr
    return next((folder / "sdist").iterdir())


@pytest.fixture
def source(sdist, tmp_path):
    shutil.unpack_archive(sdist, tmp_path / "source")
    return next((tmp_path / "source").iterdir())


@pytest.mark.parametrize("changed", ["addin/src/protocol.ts", "src/gridmate/text/o200k_base.tiktoken"])
def test_a_stale_part_is_made_again_which_needs_node(source, tmp_path, changed):
    (source / changed).write_text("changed")
    assert "Building Gridmate needs Node.js" in build(source, "wheel", tmp_path, env={"PATH": ""}).stderr


@pytest.fixture
def installed_hub(source, tmp_path):
    """Its address, and the TLS context of a client that trusts its certificate."""
    assert (done := build(source, "wheel", tmp_path, env={"PATH": ""})).returncode == 0, done.stderr
    site, home, port = tmp_path / "site", tmp_path / "home", free_port()
    with zipfile.ZipFile(next((tmp_path / "wheel").iterdir())) as wheel:
        wheel.extractall(site)
    certificate = LocalCertificate(home)
    certificate.create()
    # `python -m` looks in its working folder first, so the checkout's code is not used.
    command = [sys.executable, "-m", "gridmate", "serve", "--no-open", "--port", str(port)]
    with subprocess.Popen(command, cwd=site, env=environment(home, token=TOKEN), stdout=subprocess.PIPE) as hub:
        try:
            assert f"https://localhost:{port}".encode() in hub.stdout.readline()
            yield f"https://localhost:{port}", ssl.create_default_context(cafile=certificate.path)
        finally:
            hub.kill()


async def test_a_wheel_built_without_node_serves_its_pages_and_answers_over_https(installed_hub):
    url, tls = installed_hub
    async with httpx2.AsyncClient(base_url=url, verify=tls, trust_env=False) as http:
        for page in ("/taskpane", "/playground", "/diagnostics"):
            assets = re.findall(r'"(/assets/[^"]+)"', (await http.get(page)).raise_for_status().text)
            assert any(asset.endswith(".js") for asset in assets)
            for asset in assets:
                assert (await http.head(asset)).status_code == 200
        listed = (await http.get("/api/skills", headers={"Authorization": f"Bearer {TOKEN}"})).json()
        assert (len(listed["skills"]), listed["faults"]) == (5, [])
    async with Client(url, TOKEN, "book", ssl=tls) as client:
        await client.edit(sheet("Inputs"), cells("Inputs!A4", [["Haircut", 1234]]))
        assert "B4" in (await client.ask("What is the haircut?")).text
