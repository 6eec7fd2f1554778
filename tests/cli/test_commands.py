import json
import socket
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from gridmate.cli import app
from gridmate.cli.printing import ReplyPrinter
from gridmate.files.sample import SAMPLE
from gridmate.text.tokens import count_tokens
from tests.support.fake_claude_script import HttpError
from tests.support.hub import HubProcess, gridmate
from tests.support.services import free_port
from tests.support.skills import write_skill
from tests.support.wire import context_of, text_of


@pytest.fixture
def template_database():
    return None


def test_help_loads_nothing_heavy():
    probe = "import sys, gridmate.cli; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlalchemy", "anthropic", "duckdb", "starlette", "tiktoken", "pydantic"} & set(loaded)


def test_the_version_is_that_of_the_package():
    done = CliRunner().invoke(app, ["--version"])
    assert (done.exit_code, done.stdout) == (0, f"gridmate {version('gridmate')}\n")


def test_ask_prints_the_answer_warns_of_a_wrong_figure_and_keeps_nothing(tmp_path, model):
    model.script = ["It is [[Inputs!B5=12%]].\x1b[2J"]
    done = gridmate(tmp_path, "ask", SAMPLE, "What is the WACC?", **model.settings)
    assert (done.returncode, done.stdout) == (0, "It is 12% (WRONG: Inputs!B5, WACC; the cell has 9%).[2J\n")
    assert "cites 12% for Inputs!B5" in done.stderr
    assert "WACC" in context_of(model.requests[0]) and not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", [1, 3, 99])
def test_citations_print_as_plain_text_wherever_the_stream_cuts_them(size, capsys):
    text, printer = "See [[S!A1]], [[S!B1=5%]], [[7 from query]] and a[1] [[open", ReplyPrinter()
    for start in range(0, len(text), size):
        printer.add(text[start : start + size])
    printer.end()
    assert capsys.readouterr().out == "See S!A1, 5% (S!B1), 7 (from query) and a[1] [[open\n"


def test_ask_without_a_question_is_a_chat_that_survives_a_failed_turn(tmp_path, model):
    model.script = ["First.", HttpError(401), "Third."]
    done = gridmate(tmp_path, "ask", SAMPLE, input="One?\n\nTwo?\nThree?\n", **model.settings)
    assert (done.returncode, done.stdout, "key" in done.stderr) == (0, "First.\nThird.\n", True)
    assert "First." in text_of(model.requests[-1]["messages"])


def test_context_keeps_to_the_budget_and_shows_the_selection(tmp_path):
    printed = gridmate(tmp_path, "context", SAMPLE, "Why?", "--select", "dcf!B19", "--tokens", 900).stdout
    assert "Enterprise value" in printed and count_tokens(printed) < 920


async def test_frames_load_the_file_into_a_hub(hub, tmp_path):
    wire = await hub.connect()
    for n, line in enumerate(gridmate(tmp_path, "frames", SAMPLE).stdout.splitlines(), 1):
        await wire.send(json.loads(line))
        await wire.until("ack", n=n)
    assert (await hub.cells("Inputs!B5"))["values"] == [[0.09]]


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["frames", "absent.xlsx"], {}, "Cannot read 'absent.xlsx'"),
        (["context", SAMPLE, "Why?", "--select", "Nowhere!A1"], {}, "no sheet named 'Nowhere'"),
        (["token"], {"context_tokens": "many"}, "GRIDMATE_CONTEXT_TOKENS"),
        (["serve", "--port", "0"], {"database_url": "postgresql://127.0.0.1:{closed}/db"}, "Cannot use Postgres"),
    ],
)
def test_a_fault_is_one_line_and_no_traceback(tmp_path, arguments, settings, cause):
    done = gridmate(tmp_path, *arguments, **{name: text.format(closed=free_port()) for name, text in settings.items()})
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr


async def test_serve_prints_a_link_with_the_token_that_it_made(tmp_path, model):
    async with HubProcess(tmp_path, model, token=None) as hub:
        token = gridmate(tmp_path, "token").stdout.strip()
        assert f"{hub.url}/playground#token={token}" in hub.log.read_text()
        await hub.connect(token=token)
    assert (tmp_path / "token").stat().st_mode & 0o077 == 0
    assert gridmate(tmp_path, "token", "--renew").stdout.strip() not in ("", token)


def test_doctor_passes_a_healthy_setup(tmp_path, team, model):
    model.small_default = "Hello."
    done = gridmate(tmp_path, "doctor", "--port", free_port(), **team, **model.settings)
    assert (done.returncode, [line.split()[0] for line in done.stdout.splitlines()]) == (0, ["ok"] * 5)


def test_doctor_gives_each_fault_its_remedy(tmp_path, model):
    model.default, closed = HttpError(401), f"127.0.0.1:{free_port()}"
    broken = {"database_url": f"postgresql://{closed}/db", "redis_url": f"redis://{closed}/0"}
    broken["skills_folder"] = write_skill(tmp_path / "firm", "month-end", description="").parent
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = gridmate(tmp_path, "doctor", "--port", taken.getsockname()[1], **broken, **model.settings)
    remedies = [
        "GRIDMATE_DATABASE_URL",
        "GRIDMATE_REDIS_URL",
        "GRIDMATE_API_KEY",
        "--port",
        "SKILL.md has no description",
    ]
    assert done.returncode == 1
    assert all(
        line.startswith("FAIL") and fix in line for line, fix in zip(done.stdout.splitlines(), remedies, strict=True)
    )
