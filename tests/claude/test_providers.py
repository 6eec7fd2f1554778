"""Each provider, through the SDK's own client. Every credential is given, so that no library goes looking for one."""

import logging
import os
import sys

import pytest

from tests.support.fake_claude_script import Call, Fault, HttpError, Reply, Thinking
from tests.support.fake_claude_turn import answered, ask, refusal_of

CLOUDS = {
    "bedrock": ("", "eu.anthropic.claude-sonnet-5-6", "/model/eu.anthropic.claude-sonnet-5-6/invoke-with"),
    "vertex": ("/v1", "claude-sonnet-5-6", "/v1/projects/deals/locations/europe-west1/publishers/anthropic/"),
    "foundry": ("/anthropic", "claude-sonnet-5-6", "/anthropic/v1/messages"),
}


@pytest.fixture(autouse=True)
def cloud_variables(monkeypatch, tmp_path, fake):
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "AWS_", "GOOGLE_", "CLOUD_ML_"))]:
        monkeypatch.delenv(name)
    variables = {
        "AWS_REGION": "eu-west-1",
        "AWS_ACCESS_KEY_ID": fake.key,
        "AWS_SECRET_ACCESS_KEY": "fake-secret",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "CLOUD_ML_REGION": "europe-west1",
        "GOOGLE_CLOUD_PROJECT": "deals",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def cloud(connect, fake):
    def make(provider, **settings):
        root, model, _ = CLOUDS[provider]
        return connect(**{"provider": provider, "model_url": fake.url + root, "model": model} | settings)

    return make


@pytest.mark.parametrize("provider", CLOUDS)
async def test_a_cloud_streams_a_tool_loop_and_is_priced(cloud, fake, provider):
    fake.script += [Reply(Thinking("Look it up."), Call("read_range", {"range": "B4"})), "It is 9.5%."]
    claude, seen = cloud(provider), []
    first = await ask(claude, seen=seen)
    second = await ask(claude, *answered(first))
    assert seen == [("thinking", "Look it up.")]
    assert first.tool_calls[0].input == {"range": "B4"}
    assert second.text == "It is 9.5%."
    assert second.usage.cache_read > 0
    assert second.usage.dollars > 0
    assert fake.headers[0][":path"].startswith(CLOUDS[provider][2])


@pytest.mark.parametrize("provider", CLOUDS)
@pytest.mark.parametrize("failure", [HttpError(429), *map(Fault, ["overloaded", "reset", "close", "empty"])], ids=str)
async def test_a_clouds_passing_failure_is_retried(cloud, fake, provider, failure):
    fake.script += [failure, "Done."]
    assert (await ask(cloud(provider))).text == "Done."


async def test_bedrock_signs_with_aws_credentials_when_there_is_no_key(cloud, fake):
    await ask(cloud("bedrock", api_key=None))
    assert "/eu-west-1/bedrock/aws4_request" in fake.headers[0]["authorization"]


@pytest.mark.parametrize(
    ("provider", "status", "body", "words"),
    [
        ("bedrock", 400, {"message": "The model identifier is invalid."}, "model identifier is invalid"),
        ("bedrock", 400, {"message": "Input is too long for requested model."}, "prompt is too long"),
        ("bedrock", 403, {"Message": "The security token has expired."}, "security token has expired"),
        ("vertex", 403, {"error": {"code": 403, "message": "Billing is off."}}, "Billing is off"),
        ("vertex", 403, [{"error": {"code": 403, "message": "The API is disabled."}}], "API is disabled"),
        ("foundry", 400, {"error": {"code": "BadRequest", "message": "No such deployment."}}, "No such deployment"),
    ],
)
async def test_a_failure_in_a_clouds_own_form_keeps_its_cause(cloud, fake, provider, status, body, words):
    fake.default = HttpError(status, body=body)
    assert words in (await refusal_of(cloud(provider))).message


async def test_refused_cloud_credentials_are_not_blamed_on_the_key(cloud, fake):
    fake.default = HttpError(401)
    assert "could not sign in to Bedrock" in (await refusal_of(cloud("bedrock", api_key=None))).message


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("bedrock", "AWS_REGION"), ("vertex", "CLOUD_ML_REGION"), ("vertex", "GOOGLE_CLOUD_PROJECT")],
)
async def test_a_missing_variable_is_named(cloud, monkeypatch, provider, variable):
    monkeypatch.delenv(variable)
    assert variable in (await refusal_of(cloud(provider))).message


async def test_foundry_needs_a_key(cloud):
    assert "GRIDMATE_API_KEY" in (await refusal_of(cloud("foundry", api_key=None))).message


@pytest.mark.parametrize(("provider", "library"), [("bedrock", "boto3"), ("vertex", "google.auth")])
async def test_a_missing_library_names_its_extra(cloud, monkeypatch, provider, library):
    monkeypatch.setitem(sys.modules, library, None)
    assert f"`{provider}` extra" in (await refusal_of(cloud(provider))).message


async def test_nothing_meant_for_anthropic_reaches_another_server(connect, fake, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "private-key")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "private-token")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: private-header")
    fake.key = "none"
    await ask(connect(api_key=None))
    assert "private" not in str(fake.headers)


@pytest.mark.parametrize("ending", ["/", "/v1", "/v1/", "/v1/messages"])
async def test_the_address_may_be_given_as_servers_print_it(connect, fake, ending):
    assert (await ask(connect(model_url=fake.url + ending))).text == "Noted."


@pytest.mark.parametrize("url", ["localhost:11434", "ftp://localhost", "http://", "http://localhost:port"])
async def test_an_address_that_is_none_is_refused(connect, url):
    assert "must be a web address" in (await refusal_of(connect(model_url=url))).message


async def test_a_local_server_is_reached_without_the_proxy(connect, fake, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", fake.url)
    monkeypatch.setenv("NO_PROXY", "")
    await ask(connect())
    assert fake.headers[0][":path"] == "/v1/messages"


async def test_without_a_model_nothing_is_called(connect):
    assert (await refusal_of(connect(model_url=None, api_key=None))).code == "no_model"


@pytest.mark.parametrize("provider", CLOUDS)
async def test_debug_logs_hold_neither_prompt_nor_key(cloud, fake, caplog, provider):
    caplog.set_level(logging.DEBUG)
    await ask(cloud(provider))
    assert "WACC" not in caplog.text
    assert fake.key not in caplog.text
