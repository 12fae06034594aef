"""A scripted model behind four providers' wire formats, for a loopback server.

Every reply reports 1,000 input tokens, of which 600 were read from the cache, and 50 of output. Anthropic,
which bills cache writes, counts 100 of the rest as such.
"""

import base64
import inspect
import json
from dataclasses import dataclass, field

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response


@dataclass
class Asked:
    """One request, in the same terms for every format."""

    body: dict
    key: str
    system: str
    tools: dict
    texts: list = field(default_factory=list)  # the user's, and tools' results
    images: list = field(default_factory=list)
    turn: int = 0

    @property
    def last(self):
        return self.texts[-1]


def call(name, **arguments):
    return [(name, arguments)]


class Provider:
    """`script` has an entry for each turn: text, calls, an HTTP response, or a function that gives one."""

    def __init__(self):
        self.app = FastAPI()
        self.reset()
        self._route("/v1/chat/completions", read_chat, write_chat, "usage")
        self._route("/v1/responses", read_responses, write_responses, "usage")
        self._route("/v1/messages", read_anthropic, write_anthropic, "usage")
        self._route("/v1beta/models/{model}:generateContent", read_gemini, write_gemini, "usageMetadata")

    def reset(self):
        self.script, self.asked, self.reports_usage = [], [], True
        self.cuts_off = False

    def _route(self, path, read, write, usage_key):
        @self.app.post(path)
        async def answer(request: Request):
            self.asked.append(asked := read(await request.json(), request.headers))
            reply = self.script[min(asked.turn, len(self.script) - 1)]
            if inspect.isfunction(reply):
                reply = await run_in_threadpool(reply, asked)
            if isinstance(reply, Response):
                return reply
            calls = [] if isinstance(reply, str) else reply
            body = write(reply, [(f"call_{asked.turn}_{n}", *made) for n, made in enumerate(calls)])
            if self.cuts_off and not calls:
                body = cut_off(body)
            return {key: value for key, value in body.items() if self.reports_usage or key != usage_key}


def cut_off(body):
    """The same reply, ended by the limit of tokens."""
    text = json.dumps(body)
    for whole, cut in {"stop": "length", "end_turn": "max_tokens", "STOP": "MAX_TOKENS"}.items():
        text = text.replace(f'"{whole}"', f'"{cut}"')
    return json.loads(text) | ({"status": "incomplete"} if "status" in body else {})


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _json_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _note_openai_content(asked, content):
    for block in _blocks(content):
        if "text" in block:
            asked.texts.append(block["text"])
        else:
            url = block["image_url"] if isinstance(block["image_url"], str) else block["image_url"]["url"]
            asked.images.append(base64.b64decode(url.removeprefix("data:image/png;base64,")))


def read_chat(body, headers):
    system, *messages = body["messages"]
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body["tools"]}
    key = headers["authorization"].removeprefix("Bearer ")
    asked = Asked(body, key, _blocks(system["content"])[0]["text"], tools)
    for message in messages:
        if message["role"] == "assistant":
            asked.turn += 1
        else:
            _note_openai_content(asked, message["content"])
    return asked


def write_chat(text, calls):
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": _json_text(arguments)}}
        for id, name, arguments in calls
    ]
    message = {"role": "assistant"} | ({"tool_calls": made} if calls else {"content": text})
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {
            "prompt_tokens": 1000,
            "completion_tokens": 50,
            "total_tokens": 1050,
            "prompt_tokens_details": {"cached_tokens": 600},
        },
    }


def read_responses(body, headers):
    tools = {tool["name"]: tool["parameters"] for tool in body["tools"]}
    asked = Asked(body, headers["authorization"].removeprefix("Bearer "), body.get("instructions"), tools)
    for item in body["input"]:
        if item.get("type") == "function_call":
            asked.turn += 1
        elif item.get("role") in ("system", "developer"):
            asked.system = _blocks(item["content"])[0]["text"]
        else:
            _note_openai_content(asked, item.get("output") or item["content"])
    return asked


def write_responses(text, calls):
    made = [
        {
            "type": "function_call",
            "id": f"fc_{id}",
            "call_id": id,
            "name": name,
            "arguments": _json_text(given),
        }
        for id, name, given in calls
    ]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": "completed",
        "output": made or [said],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 1000,
            "input_tokens_details": {"cached_tokens": 600},
            "output_tokens": 50,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 1050,
        },
    }


def read_anthropic(body, headers):
    tools = {tool["name"]: tool["input_schema"] for tool in body["tools"]}
    key = headers.get("x-api-key") or headers["authorization"].removeprefix("Bearer ")
    asked = Asked(body, key, _blocks(body["system"])[0]["text"], tools)
    for message in body["messages"]:
        asked.turn += message["role"] == "assistant"
        for block in _blocks(message["content"]) if message["role"] == "user" else []:
            if block["type"] == "image":
                asked.images.append(base64.b64decode(block["source"]["data"]))
            else:
                asked.texts.append(block.get("text") or _blocks(block["content"])[0]["text"])
    return asked


def write_anthropic(text, calls):
    made = [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": made or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {
            "input_tokens": 300,
            "cache_read_input_tokens": 600,
            "cache_creation_input_tokens": 100,
            "output_tokens": 50,
        },
    }


def read_gemini(body, headers):
    declared = [function for tool in body["tools"] for function in tool["functionDeclarations"]]
    tools = {f["name"]: f.get("parametersJsonSchema") or f["parameters_json_schema"] for f in declared}
    asked = Asked(body, headers["x-goog-api-key"], body["systemInstruction"]["parts"][0]["text"], tools)
    for content in body["contents"]:
        asked.turn += content["role"] == "model"
        for part in content["parts"] if content["role"] == "user" else []:
            if "inlineData" in part:
                asked.images.append(base64.urlsafe_b64decode(part["inlineData"]["data"]))
            else:
                asked.texts += (
                    [part["text"]] if "text" in part else part["functionResponse"]["response"].values()
                )
    return asked


def write_gemini(text, calls):
    made = [{"functionCall": {"id": id, "name": name, "args": given}} for id, name, given in calls]
    return {
        "modelVersion": "scripted",
        "candidates": [
            {"content": {"role": "model", "parts": made or [{"text": text}]}, "finishReason": "STOP"}
        ],
        "usageMetadata": {
            "promptTokenCount": 1000,
            "cachedContentTokenCount": 600,
            "candidatesTokenCount": 30,
            "thoughtsTokenCount": 20,
            "totalTokenCount": 1050,
        },
    }
