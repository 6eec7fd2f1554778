import asyncio
import json

from gridmate.memory import jobs
from tests.support.fake_claude_script import Gate, HttpError, Reply
from tests.support.hub import eventually
from tests.support.remembering import NO_MODEL, blocks_of, finding, jobs_done, jobs_of, upload

MEMO = b"The lender is Nordea."
FOUND = [finding("fact", "The lender is Nordea.")]


def held(findings=FOUND):
    gate = Gate()
    return gate, Reply(gate, json.dumps({"blocks": findings}))


async def job_that(hub, test):
    async def found():
        return next(filter(test, await jobs_of(hub)), None)

    return await eventually(found)


async def test_each_job_runs_once_across_nodes(storage, small, hubs):
    nodes = [await hubs(**storage), await hubs(**storage)]
    wires = [await node.connect() for node in nodes]
    for number in range(6):
        await wires[number % 2].ask(f"Question {number}", f"chat{number}")
    await jobs_done(nodes[0])
    assert (len(small.prompts["title"]), len(small.prompts["blocks"])) == (6, 6)


async def test_a_running_job_holds_up_no_turn_and_goes_on_after_a_restart(small, hubs):
    hub, (gate, reply) = await hubs(), held()
    wire, small.findings = await hub.connect(), [reply]
    await upload(hub, "documents", "memo.txt", MEMO)
    await gate.wait_reached()
    assert (await jobs_of(hub))[0]["status"] == "running"
    assert (await wire.ask("/remember Be brief"))["status"] == "complete"
    await hub.stop()
    small.findings = [FOUND]
    hub = await hubs()
    await eventually(lambda: blocks_of(hub, params={"search": "Nordea"}), seconds=jobs.CLAIM_SECONDS / 2)


async def test_a_wake_up_at_the_moment_of_stopping_does_not_keep_the_runner_going(hub, monkeypatch):
    monkeypatch.setattr(jobs, "POLL_SECONDS", 600)
    runner = jobs.Runner(hub.settings, hub.services.database, hub.services.claude, {}, print)
    for _ in range(20):
        running = asyncio.create_task(runner.run())
        for _ in range(3):
            await hub.sql("SELECT 1")
        runner.wake()
        running.cancel()
        done, _ = await asyncio.wait([running], timeout=30)
        assert done


async def test_a_node_that_lost_its_claim_stores_nothing(storage, small, hubs, monkeypatch):
    monkeypatch.setattr(jobs, "CLAIM_SECONDS", 600)
    hub, (gate, reply) = await hubs(**storage), held([finding("fact", "Too late.", "Nordea")])
    await hub.connect()
    small.findings = [reply, FOUND]
    await upload(hub, "documents", "memo.txt", MEMO)
    await gate.wait_reached()
    await hub.sql("UPDATE jobs SET due_at = 0")
    await jobs_done(hub)
    sample = 'gridmate_memory_operations_total{operation="extraction",status="ok"}'
    before = await hub.metric(sample)
    gate.open()

    async def has_ended():
        return await hub.metric(sample) > before

    await eventually(has_ended)
    assert [*await blocks_of(hub)] == ["The lender is Nordea."]


async def test_a_message_that_arrives_during_a_step_is_read_by_the_next(small, hub, wire):
    gate, reply = held([])
    small.findings = [reply]
    await wire.ask("First thing.")
    await gate.wait_reached()
    await wire.ask("Second thing.")
    gate.open()
    await jobs_done(hub)
    assert ["Second" in prompt for prompt in small.prompts["blocks"]] == [False, True]


async def test_a_failing_job_backs_off_shows_why_and_can_be_retried(storage, small, hub, wire, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (0, 0))
    small.findings = ["Not JSON", HttpError(404), HttpError(402), FOUND]
    await upload(hub, "documents", "memo.txt", MEMO)
    job = await job_that(hub, lambda job: job["status"] == "failed")
    assert (job["subject"], job["attempts"], "out of credit" in job["error"]) == ("memo.txt", 3, True)
    await hub.api("POST", f"/api/jobs/{job['id']}/retry")
    await jobs_done(hub)
    assert await blocks_of(hub)


async def test_a_sessions_cost_includes_its_jobs(small, hub, wire):
    reply = await wire.ask("Hello.")
    await jobs_done(hub)
    assert (await hub.api("GET", "/api/sessions/chat"))["dollars"] > reply["usage"]["dollars"]


async def test_the_small_models_spend_counts_towards_the_daily_limit(small, hubs):
    hub = await hubs(user_daily_dollars=1e-9)
    await hub.connect()
    await upload(hub, "documents", "memo.txt", MEMO)
    await jobs_done(hub)
    await upload(hub, "documents", "other.txt", b"More text.")
    job = await job_that(hub, lambda job: job["error"])
    assert (job["status"], "limit" in job["error"], len(small.prompts["blocks"])) == ("waiting", True, 1)
    await hub.api("DELETE", f"/api/jobs/{job['id']}")
    assert not await jobs_of(hub)


async def test_a_document_from_before_there_was_a_model_is_read_once_there_is_one(small, hubs):
    hub = await hubs(**NO_MODEL)
    await hub.connect()
    await upload(hub, "documents", "memo.txt", MEMO)
    await hub.stop()
    small.findings = [FOUND]
    await jobs_done(hub := await hubs())
    assert [*await blocks_of(hub)] == ["The lender is Nordea."]
