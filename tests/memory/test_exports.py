import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridmate.errors import Refusal
from gridmate.memory.imports import json_objects
from gridmate.memory.imports.exports import Export
from tests.support.exports import as_json, as_zip, chatgpt_chat, chatgpt_node, claude_chat

FIRST, SECOND = claude_chat("a", "Müller’s margin?", "It is 31%."), claude_chat("b", "And tax?")
BOTH = [["Müller’s margin?", "It is 31%."], ["And tax?"]]


def read(content):
    export = Export(io.BytesIO(content), "export")
    return list(export.chats()), export


def texts(content):
    return [[line.text for line in chat.lines] for chat in read(content)[0]]


@pytest.mark.parametrize(
    "content",
    [
        as_json(FIRST, SECOND),
        *(json.dumps([FIRST, SECOND], ensure_ascii=False).encode(name) for name in ("utf-8-sig", "utf-16")),
        json.dumps({"version": 2, "conversations": [FIRST, SECOND]}, indent=2).encode(),
        f"{json.dumps(FIRST)}\r\n{json.dumps(SECOND)}\r\n".encode(),
        as_zip({"conversations-001.json": as_json(SECOND), "conversations-000.json": as_json(FIRST)}),
        as_zip({"Activity/chats.zip": as_zip({"x.json": as_json(FIRST, SECOND), "feedback.json": '[{"id": 1}]'})}),
        as_zip({"conversations.json": as_json(FIRST, SECOND), "users.json": as_json(claude_chat("c", "Private"))}),
    ],
    ids=["plain", "mark", "utf-16", "wrapped", "lines", "shards", "nested", "account"],
)
def test_an_export_reads_the_same_however_it_is_packed(content):
    assert texts(content) == BOTH
    assert read(content)[1].failed == 0


def test_a_stray_windows_byte_does_not_spoil_the_rest_of_an_export():
    content = json.dumps([FIRST, SECOND], ensure_ascii=False).encode().replace(b"tax", b"\xa35")
    assert texts(content) == [BOTH[0], ["And \ufffd5?"]]


def test_objects_are_whole_wherever_the_chunks_are_cut(monkeypatch):
    items = [{"text": 'é"{\\😀', "n": -1.5e10, "yes": True, "inner": [{"x": None}]}] * 3
    for size in range(4, 90):
        monkeypatch.setattr(json_objects, "_CHUNK_CHARS", size)
        for escaped in (True, False):
            content = json.dumps(items, indent=1, ensure_ascii=escaped)
            assert list(json_objects.json_objects(io.StringIO(content))) == items


@pytest.mark.parametrize(
    "bad",
    [
        '{"uuid": "x", "name": oops, "chat_messages": [{"sender": "human"}, {"sender": "assistant"}]}',
        '{"uuid": "x", "chat_messages": "none"}',
        '{"mapping": {"a": 3}}',
        '{"title": "Neither kind"}',
        '{"mapping": ' + "[" * 50_000 + "]" * 50_000 + "}",
    ],
    ids=["syntax", "shape", "node", "unknown", "deep"],
)
def test_one_bad_conversation_is_counted_and_loses_no_other(bad):
    content = f"[{json.dumps(FIRST)}, {bad}, {json.dumps(SECOND)}]".encode()
    assert texts(content) == BOTH
    assert read(content)[1].failed == 1


def test_a_download_that_was_cut_short_gives_its_whole_conversations_and_says_so():
    chats, export = read(as_json(FIRST, SECOND)[:-30])
    assert (len(chats), export.failed) == (1, 1)
    assert "cut short" in export.warnings[0]


def test_an_oversized_conversation_is_skipped(monkeypatch):
    monkeypatch.setattr(json_objects, "_CHUNK_CHARS", 100)
    monkeypatch.setattr(json_objects, "MAX_OBJECT_CHARS", 1_000)
    content = as_json(FIRST, claude_chat("big", *["word " * 20] * 100), SECOND)
    assert texts(content) == BOTH
    assert read(content)[1].failed == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"data_files": [{"export_url": "https://example.invalid/1"}]}', "manifest"),
        (b'[{"messages": [{"role": "user", "content": "Hi"}]}]', "no conversations"),
        (b"", "no conversations"),
        (as_zip({"conversations.json": as_json(FIRST)})[:-40], "damaged zip"),
        (as_zip({"a.zip": as_zip({"b.zip": as_zip({"c.json": as_json(FIRST)})})}), "inside 2 other zips"),
        (as_zip({"conversations.json": bytes(100_000_000)}), "expands"),
    ],
    ids=["manifest", "foreign", "empty", "cut", "deep", "bomb"],
)
def test_a_file_without_chats_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_claude_follows_the_newest_branch_and_drops_thinking():
    chat = claude_chat("a", "Question", "First try", "unused")
    question, first, retry = chat["chat_messages"]
    question["parent_message_uuid"] = "00000000-0000-4000-8000-000000000000"
    first["parent_message_uuid"] = retry["parent_message_uuid"] = question["uuid"]
    retry |= {"sender": "assistant", "created_at": "2026-03-01T11:00:00Z"}
    retry["content"] = [
        {"type": "thinking", "thinking": "Hmm"},
        {"type": "unheard_of"},
        {"type": "text", "text": "<antThinking>Hmm</antThinking>Second try"},
    ]
    assert texts(as_json(chat)) == [["Question", "Second try"]]
    assert texts(as_json(chat | {"current_leaf_message_uuid": first["uuid"]})) == [["Question", "First try"]]


def test_claude_keeps_messages_that_are_only_a_file_or_a_tool_call():
    chat = claude_chat("a", "", "")
    chat["chat_messages"][0]["attachments"] = [{"file_name": "terms.txt", "extracted_content": "Margin 2%"}]
    chat["chat_messages"][1]["content"] = [{"type": "tool_use", "name": "web_search", "input": {}}]
    lines = read(as_json(chat))[0][0].lines
    assert [(line.role, line.text) for line in lines] == [
        ("document", "[File: terms.txt]\nMargin 2%"),
        ("assistant", "[Used web_search]"),
    ]


@pytest.mark.parametrize("leaf", ["new", "dangling", None])
def test_chatgpt_gives_only_what_was_seen_on_the_present_branch(leaf):
    profile = {"content_type": "user_editable_context", "user_instructions": "They say:\n```Be brief.```"}
    chat = chatgpt_chat(
        "c",
        chatgpt_node("profile", "root", "user", "", content=profile),
        chatgpt_node("ask", "profile", "user", "Rate?"),
        chatgpt_node("system", "ask", "system", "Hidden"),
        chatgpt_node("search", "system", "assistant", "{}", recipient="browser"),
        chatgpt_node("new", "search", "assistant", "4%\ue200cite\ue202turn0\ue201【3†source】.", at=20),
        chatgpt_node("old", "ask", "assistant", "3%", at=10),
        current_node=leaf,
    )
    assert texts(as_json(chat)) == [["Rate?", "4%."], ["Be brief."]]


def test_a_loop_of_parents_ends():
    chat = chatgpt_chat("c", chatgpt_node("a", "b", "user", "A"), chatgpt_node("b", "a", "user", "B"), current_node="b")
    assert texts(as_json(chat)) == [["A", "B"]]


def test_what_a_database_would_refuse_is_cleaned():
    assert texts(as_json(claude_chat("a", "nul\x00 and\udc00 half"))) == [["nul and half"]]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from([as_json(FIRST, SECOND), as_zip({"c.json": as_json(FIRST)})]), st.integers(0), st.binary())
def test_damage_gives_chats_or_a_refusal(content, place, noise):
    place %= len(content)
    try:
        chats, export = read(content[:place] + noise + content[place + len(noise) :])
    except Refusal as refusal:
        assert refusal.message.endswith(".")
    else:
        assert len(chats) + export.failed >= 1


@pytest.mark.parametrize("kind", ["Text", " text ", "a_new_kind"])
def test_a_respelled_or_unknown_type_loses_no_message(kind):
    chat = claude_chat("a", "\x1b[32mHello\x1b[0m")
    chat["chat_messages"][0] |= {"sender": "Human", "text": ""}
    chat["chat_messages"][0]["content"][0]["type"] = kind
    assert [line[1:3] for line in read(as_json(chat))[0][0].lines] == [("user", "Hello")]


@pytest.mark.parametrize(
    ("marked", "shown"),
    [
        ('entity|["company","Tarn & Co [UK]","grocer"]', "Tarn & Co [UK]"),
        ('entity|["people", "Ines Valk", 0]', "Ines Valk"),
        ('product_entity|["turn0product2","Ledger Pro"]', "Ledger Pro"),
        ('products|{"selections":[["turn0product1","One"],["turn0product2","Two"]],"tags":["a","b"]}', "One, Two"),
        ('genui|{"math_block":{"content":"r = 9%"}}', "r = 9%"),
        ("url|Annual report|turn0search1", "Annual report"),
        ("url|Filing|https://example.com/10k", "Filing https://example.com/10k"),
        ("unheard_of|Tarn|turn3news4", "Tarn"),
        ("filecite|turn0file0|L4-L9", ""),
        ('image_group|{"query":["shops"]}', ""),
    ],
)
def test_a_chatgpt_marker_leaves_the_words_that_were_shown(marked, shown):
    text = "See \ue200" + marked.replace("|", "\ue202") + "\ue201 at 9x."
    assert texts(as_json(chatgpt_chat("c", chatgpt_node("a", "root", "assistant", text)))) == [[f"See {shown} at 9x."]]


def canvas_texts(*calls):
    nodes = []
    for place, call in enumerate(calls):
        content = {"content_type": "code", "text": call if isinstance(call, str) else json.dumps(call)}
        parent = nodes[-1]["id"] if nodes else "root"
        nodes.append(chatgpt_node(f"n{place}", parent, "assistant", "", recipient="canmore.textdoc", content=content))
    return texts(as_json(chatgpt_chat("c", *nodes)))[0]


def update(pattern, replacement, multiple=False):
    return {"updates": [{"pattern": pattern, "replacement": replacement, "multiple": multiple}]}


def test_a_canvas_is_imported_with_each_edit_in_its_sentence():
    assert canvas_texts(
        {"name": "Memo", "content": "Debt is $5.0m, so we repay $5.0m."},
        update(r"\$5\.0m", "$6m", multiple=True),
        update("(x+x+)+y", "z"),
        update("repay", "owe"),
        update(".*", "No debt."),
        '{"name": "Stopped", "content": "Half a sent',
    ) == [
        '[Canvas "Memo", created]\nDebt is $5.0m, so we repay $5.0m.',
        '[Canvas "Memo", edited. This part now reads:]\nDebt is $6m, so we repay $6m.',
        '[Canvas "Memo", an edit]\nReplace: (x+x+)+y\nWith: z',
        '[Canvas "Memo", an edit]\nReplace: repay\nWith: owe',
        '[Canvas "Memo", rewritten]\nNo debt.',
        '[Canvas "Stopped", created]\nHalf a sent',
    ]


def test_edits_that_multiply_a_canvas_stay_bounded():
    imported = canvas_texts({"content": "a"}, *[update("a", "a" * 50, multiple=True)] * 20)
    assert len(imported) == 21 and sum(map(len, imported)) < 200_000


def test_claudes_artifacts_and_files_are_imported_with_the_edits_that_succeeded():
    def call(name, **given):
        return {"type": "tool_use", "name": name, "input": given}

    filler = "Words of no interest. " * 100
    chat = claude_chat("a", *["Go."] * 6)
    chat["chat_messages"][1]["content"] = [call("artifacts", id="m", title="Memo", content=f"{filler}WACC is 8%.")]
    chat["chat_messages"][3]["content"] = [
        call("artifacts", id="m", old_str="8%", new_str="7%"),
        {"type": "tool_result", "is_error": True},
        call("artifacts", id="m", old_str="8%", new_str="9%", content=""),
    ]
    chat["chat_messages"][5]["content"] = [
        call("create_file", path="/out/terms.md", file_text="The fee is 2% flat."),
        call("str_replace", path="/out/terms.md", old_str=" flat"),
        call("present_files", filepaths=["/out/model.xlsx"]),
    ]
    created, edited, files = texts(as_json(chat))[0][1::2]
    assert created == f'[Artifact "Memo", created]\n{filler}WACC is 8%.'
    assert edited.startswith('[Artifact "Memo", edited. This part now reads:]\n… ')
    assert edited.endswith("interest. WACC is 9%.") and len(edited) < 320
    assert files.split("\n\n") == [
        '[File "terms.md", created]\nThe fee is 2% flat.',
        '[File "terms.md", edited. This part now reads:]\nThe fee is 2%.',
        "[File: model.xlsx]",
    ]
