"""A model in the four protocols that the agents speak. It runs its commands, says "OK.", and keeps what it was sent."""

import gzip
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_TEXT = "OK."
_SHELL_TOOLS = ("Bash", "bash", "run_shell_command", "exec", "shell")


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: dict


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.commands = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request):
        """None for a request without a shell tool, such as the one that names the session."""
        tool = next((name for name in _SHELL_TOOLS if f'"name": "{name}"' in request), None)
        if not (tool and self.commands):
            return None
        arguments = {"command": self.commands.pop(0)}
        if tool == "bash":
            arguments["description"] = "Run it"
        return ToolCall(f"call_{uuid.uuid4().hex}", tool, arguments)


def _anthropic(call):
    usage = {"input_tokens": 9, "output_tokens": 2}
    message = {"type": "message", "role": "assistant", "model": "any", "content": [], "usage": usage}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": _TEXT}
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    yield {"type": "message_start", "message": {"id": f"msg_{uuid.uuid4().hex}", **message}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(call):
    item = {"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": _TEXT}]}
    if call:
        # Codex runs commands from a script.
        script = f"text(await tools.exec_command({json.dumps({'cmd': call.arguments['command']})}))"
        item = {"type": "custom_tool_call", "call_id": call.id, "name": call.name, "input": script}
    yield {"type": "response.created", "response": {"id": "resp_1"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "resp_1"}}


def _chat(call):
    choice = {"index": 0, "delta": {"role": "assistant", "content": _TEXT}, "finish_reason": "stop"}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        calls = [{"index": 0, "id": call.id, "type": "function", "function": function}]
        choice |= {"delta": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}
    yield {"id": "chat_1", "object": "chat.completion.chunk", "choices": [choice]}


def _gemini(call):
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": _TEXT}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        route = self.path.partition("?")[0]
        protocol = next((events for ending, events in _PROTOCOLS.items() if route.endswith(ending)), None)
        if not protocol:
            self.send_error(404)
            return
        body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        request = json.dumps(json.loads(body), ensure_ascii=False)
        self.server.requests.append(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(self.server.next_call(request)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
