"""The Messages API's rules for a request, its thinking signatures and its prefix cache."""

import hashlib
import json
import re
from dataclasses import dataclass

THINKING = ("thinking", "redacted_thinking")
EFFORTS = ("low", "medium", "high", "xhigh", "max")
FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking", "output_config", "stream"}
FIELDS |= {"cache_control", "metadata", "stop_sequences"}
BLOCK_FIELDS = {
    "text": {"text", "citations"},
    "thinking": {"thinking", "signature"},
    "redacted_thinking": {"data"},
    "tool_use": {"id", "name", "input", "caller"},
    "tool_result": {"tool_use_id", "content", "is_error"},
    "image": {"source"},
    "document": {"source", "title", "context", "citations"},
}
USER_ONLY, ASSISTANT_ONLY = ("tool_result", "document", "image"), ("tool_use", *THINKING)
STRICT_KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const"}
STRICT_KEYWORDS |= {"anyOf", "allOf", "$ref", "$defs", "description", "title", "default", "format", "pattern"}


@dataclass(frozen=True)
class Traits:
    thinking: tuple = ("adaptive",)
    thinks_by_default: bool = True
    efforts: tuple = EFFORTS
    forced_tools: bool = False
    system_messages: bool = True
    prefill: bool = False
    most_output: int = 128_000
    window: int = 1_000_000
    least_cached: int = 512


MODELS = {
    "claude-sonnet-5-6": Traits(),
    "claude-opus-5-6": Traits(),
    "claude-fable-5-2": Traits(),
    "claude-haiku-5-5": Traits(("adaptive", "disabled"), forced_tools=True),
    "claude-sonnet-4-6": Traits(
        ("adaptive", "enabled", "disabled"), False, ("low", "medium", "high", "max"), True, False, least_cached=1024
    ),
    "claude-haiku-4-5": Traits(("enabled", "disabled"), False, (), True, False, True, 64_000, 200_000, 4096),
    # Stands for a model behind Ollama or llama.cpp.
    "local-model": Traits((), False, (), False, False, True, window=32_000, least_cached=10**9),
}


class Rejection(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(holds, otherwise, status=400):
    if not holds:
        raise Rejection(otherwise, status)


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_in(content):
    """All the text of a system prompt, a message, a list of either, or a tool result."""
    if isinstance(content, str):
        return content
    if isinstance(content, dict):
        return content.get("text") or text_in(content.get("content", ""))
    return "\n".join(map(text_in, content))


def tokens_in(value):
    return len(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)) // 3 + 1


def prompt_blocks(body):
    """Every block with its place, in the order in which the model reads them."""
    yield from (("tools", tool) for tool in body.get("tools", []))
    yield from (("system", block) for block in blocks_of(body.get("system", [])))
    for message in body["messages"]:
        yield from ((message["role"], block) for block in blocks_of(message["content"]))


def check_request(body):
    require(body.get("model") in MODELS, f"model: {body.get('model')}", 404)
    traits = MODELS[body["model"]]
    require(body.keys() <= FIELDS, f"Extra inputs are not permitted: {body.keys() - FIELDS}")
    require(body.get("max_tokens") in range(traits.most_output + 1), "max_tokens: missing or out of range")
    require(1 <= len(body.get("messages", [])) <= 100_000, "messages: 1 to 100,000 are needed")
    for place, block in prompt_blocks(body):
        _check_tool(block) if place == "tools" else _check_block(place, block)
    _check_roles(body["messages"], traits)
    _check_tool_pairs(body["messages"])
    _check_options(body, traits)
    _check_schemas(body)
    _check_breakpoints(body)
    replay_signatures(body)
    size = sum(tokens_in(block) for _, block in prompt_blocks(body))
    require(size <= traits.window, f"prompt is too long: {size} tokens > {traits.window} maximum")


def _check_tool(tool):
    require(tool.keys() <= {"name", "description", "input_schema", "strict", "cache_control"}, "tools: unknown field")
    require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "tools: bad name")
    require(tool["input_schema"].get("type") == "object", "tools: input_schema.type must be object")


def _check_block(place, block):
    kind = block["type"]
    require(block.keys() - {"type", "cache_control"} <= BLOCK_FIELDS[kind], f"{kind}: unknown field in {set(block)}")
    require(place == "user" or kind not in USER_ONLY, f"{kind} blocks belong in user messages")
    require(place == "assistant" or kind not in ASSISTANT_ONLY, f"{kind} blocks belong in assistant messages")
    if kind == "text":
        require(block["text"].strip(), "text content blocks must contain non-whitespace text")
        require(place == "assistant" or not block.get("citations"), "only the assistant's text has citations")
    if kind == "tool_use":
        require(isinstance(block["input"], dict), "tool_use.input must be an object")
    if kind == "tool_result":
        require(block.get("content") or not block.get("is_error"), "an error result needs content")
        for inner in blocks_of(block.get("content") or []):
            _check_block(place, inner)


def _check_roles(messages, traits):
    roles = [message["role"] for message in messages]
    require(all(message.keys() == {"role", "content"} for message in messages), "messages: unknown field")
    require(all(message["content"] for message in messages), "all messages must have non-empty content")
    require(set(roles) <= {"user", "assistant", "system"} and roles[0] == "user", "the first message must be a user's")
    require(traits.prefill or roles[-1] != "assistant", "This model does not support assistant message prefill.")
    for before, role, after in zip([None, *roles], roles, [*roles[1:], "assistant"], strict=False):
        placed = traits.system_messages and (before, after) == ("user", "assistant")
        require(role != "system" or placed, "a system message is out of place")


def _check_tool_pairs(messages):
    merged = []
    for message in messages:
        if not merged or merged[-1][0] != message["role"]:
            merged.append((message["role"], []))
        merged[-1][1].extend(blocks_of(message["content"]))
    seen, waiting = [], []
    for _, blocks in merged:
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(results) == sorted(waiting), "each tool_use needs one tool_result in the very next message")
        require(all(block["type"] == "tool_result" for block in blocks[: len(results)]), "tool_result must come first")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        seen += waiting
    require(not waiting, "each tool_use needs one tool_result in the very next message")
    require(len(seen) == len(set(seen)), "tool_use ids must be unique")


def _check_options(body, traits):
    thinking, config = body.get("thinking", {}), body.get("output_config", {})
    kind, effort = thinking.get("type"), config.get("effort")
    forced = body.get("tool_choice", {}).get("type") in ("any", "tool")
    require(not thinking or kind in traits.thinking, f"thinking.type {kind} is not supported for this model")
    require(thinking.keys() <= {"type", "display", "budget_tokens"}, "thinking: unknown field")
    require(thinking.get("display") in (None, "summarized", "omitted"), "thinking.display: needs a beta header")
    require(kind != "enabled" or 1024 <= thinking["budget_tokens"] < body["max_tokens"], "thinking: bad budget")
    require(kind != "disabled" or effort not in ("xhigh", "max"), "thinking cannot be disabled at this effort")
    require(config.keys() <= {"effort", "format"}, "output_config: unknown field")
    require(effort is None or effort in traits.efforts, f"effort {effort} is not supported for this model")
    require(traits.forced_tools or not forced, "this model does not support a forced tool_choice")
    warms_only = not (body.get("stream") or "format" in config or forced)
    require(body["max_tokens"] or warms_only, "max_tokens: 0 excludes streaming, a format and forced tools")


def _check_schemas(body):
    tools = body.get("tools", [])
    require(len({tool["name"] for tool in tools}) == len(tools), "tools: names must be unique")
    schemas = [tool["input_schema"] for tool in tools if tool.get("strict")]
    require(len(schemas) <= 20, "too many strict tools")
    if output := body.get("output_config", {}).get("format"):
        require(output["type"] == "json_schema", "output_config.format: unknown type")
        schemas.append(output["schema"])
    nodes = [node for schema in schemas for node in _schema_nodes(schema, schema.get("$defs", {}), ())]
    for node in nodes:
        require(node.keys() <= STRICT_KEYWORDS, f"schema: unsupported keywords {node.keys() - STRICT_KEYWORDS}")
        require(node.get("minItems", 0) <= 1, "schema: minItems above 1")
        require(node.get("type") != "object" or node.get("additionalProperties") is False, "schema: open object")
    optional = sum(len(node.get("properties", {}).keys() - set(node.get("required", []))) for node in nodes)
    require(optional <= 24, "schema: too many optional parameters")
    require(sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes) <= 16, "schema: many unions")


def _schema_nodes(node, definitions, path):
    yield node
    children = [*node.get("properties", {}).values(), *node.get("anyOf", []), *node.get("allOf", [])]
    children += [node["items"]] if "items" in node else []
    if name := node.get("$ref", "").rpartition("/")[2]:
        require(name not in path, "schema: recursion")
        yield from _schema_nodes(definitions[name], definitions, (*path, name))
    for child in children:
        yield from _schema_nodes(child, definitions, path)


def _check_breakpoints(body):
    blocks = [block for _, block in prompt_blocks(body)]
    marked = [block for block in blocks if "cache_control" in block]
    require(all(block.get("type") not in THINKING for block in marked), "cache_control cannot be set on thinking")
    marks = [block["cache_control"] for block in marked] + ([body["cache_control"]] if "cache_control" in body else [])
    lives = [mark.get("ttl", "5m") for mark in marks]
    require(all(mark["type"] == "ephemeral" for mark in marks) and set(lives) <= {"5m", "1h"}, "bad cache_control")
    require(len(marks) <= 4, f"A maximum of 4 blocks with cache_control may be provided. Found {len(marks)}.")
    require(lives == sorted(lives), "a 1h breakpoint cannot follow a 5m one")
    both_on_last = "cache_control" in body and "cache_control" in blocks[-1]
    require(not both_on_last or lives[-1] == lives[-2], "the automatic and explicit TTLs differ")


def _digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def _bare(block):
    return {name: value for name, value in block.items() if name != "cache_control"}


class Signer:
    """Follows a conversation. A signature names the prefix that it was made over, and the signature before it."""

    def __init__(self):
        self.prefix = self.previous = ""

    def read(self, place, block):
        self.prefix = _digest(self.prefix, place, _bare(block))

    def sign(self, text):
        signature = f"{self.prefix}.{self.previous}.{_digest(self.prefix, self.previous, text)}"
        self.previous = _digest(signature)
        return signature

    def verify(self, block):
        prefix, previous, seal = [*block.get("signature", "").split("."), "", ""][:3]
        require(seal == _digest(prefix, previous, block["thinking"]), "Invalid `signature` in `thinking` block")
        no_gap = self.previous in ("", previous)
        require(prefix == self.prefix and no_gap, "The `thinking` block is bound to a different conversation.")
        self.previous = _digest(block["signature"])


def replay_signatures(body):
    """Verifies the request's thinking, and gives the signer for the reply's."""
    signer = Signer()
    for place, block in prompt_blocks(body):
        signer.verify(block) if block.get("type") == "thinking" else signer.read(place, block)
    return signer


class PrefixCache:
    """Written only at breakpoints. A read looks back 20 blocks from each."""

    def __init__(self):
        self.entries = set()

    def usage(self, body):
        options = [body.get("thinking"), body.get("output_config", {}).get("effort"), body.get("tool_choice")]
        key, size, prefixes, marks = body["model"], 0, [], []
        for index, (place, block) in enumerate(prompt_blocks(body)):
            key = _digest(key, place, _bare(block), place in ("tools", "system") or options)
            size += tokens_in(_bare(block))
            prefixes.append((size, key))
            marks += [index] if "cache_control" in block else []
        marks += [len(prefixes) - 1] if "cache_control" in body else []
        in_reach = {prefix for mark in marks for prefix in prefixes[max(mark - 19, 0) : mark + 1]}
        read = max(in_reach & self.entries, default=(0,))[0]
        stored = {prefixes[mark] for mark in marks if prefixes[mark][0] >= MODELS[body["model"]].least_cached}
        self.entries |= stored
        written = max(stored, default=(read,))[0] - read
        fresh = size - read - written
        return {"input_tokens": fresh, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}
