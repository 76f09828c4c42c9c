"""A scripted model on loopback, which speaks the streaming formats of OpenAI, Anthropic, Gemini and Ollama."""

import json
import re
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    content: object = ""
    reasoning: str = ""
    cut: bool = False
    """The stream ends halfway."""
    truncated: bool = False
    usage: tuple[int, int] | None = None
    wait_for: threading.Event | None = None
    refused: bool = False
    error: str = ""
    """Sent in mid-stream, in place of the reply."""


@dataclass
class Failure:
    status: int
    message: str = "It went wrong."
    headers: dict = field(default_factory=dict)
    more: dict = field(default_factory=dict)
    """Further keys of the error."""


@dataclass
class Request:
    body: dict
    size: int
    headers: dict = field(default_factory=dict)

    @property
    def cap(self):
        body = self.body
        return body.get("max_tokens") or body.get("max_completion_tokens") or body["options"]["num_predict"]

    @property
    def texts(self):
        contents = [self.body.get("system", ""), *(message["content"] for message in self.body["messages"])]
        return [
            each if isinstance(each, str) else "".join(p.get("text", "") for p in each) for each in contents if each
        ]

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def turns(self):
        """The last message, without the sessions' headings."""
        return re.sub(r"(?m)^Session .*", "", self.texts[-1])

    @property
    def kind(self):
        return "judge" if "New note:" in self.texts[-1] else "tidy" if "Notes to edit." in self.text else "distill"

    def turn_of(self, words):
        """The number of the turn in which the words stand."""
        return int(re.findall(r"^\[(\d+)\] ", self.text[: self.text.rindex(words)], re.M)[-1])


def finding(request, quote, statement=None, kind="convention", **more):
    found = {"turn": more.pop("turn", None) or request.turn_of(quote), "quote": quote, "kind": kind}
    return found | {"statement": statement or quote, "condition": "", "exceptions": "", "topic": "tools"} | more


def answer(*findings, dive=(), reflection=""):
    return {"dive": list(dive), "findings": list(findings), "reflection": reflection}


def editing(*changes):
    """A model that proposes these changes to the notes. Items are named by words that they hold."""

    def respond(request):
        def number(words):
            items = re.findall(r"^\[(\d+).*?\] (.*)", request.texts[-1], re.M)
            return words if isinstance(words, int) else next(int(found) for found, text in items if words in text)

        def filled(change):
            named = {key: list(map(number, change.get(key, ()))) for key in ("about", "remove")}
            return (
                {"why": "It shows.", "said": [], "text": ""}
                | change
                | named
                | {"reword": number(change.get("reword", 0))}
            )

        return {"changes": list(map(filled, changes))}

    return respond


def keeping(*quotes):
    """A model that keeps these sentences wherever it meets them, and finds nothing alike."""

    def respond(request):
        if request.kind == "distill":
            return answer(*(finding(request, quote) for quote in quotes if quote in request.turns))
        return {"closest": "none", "action": "add", "text": ""} if request.kind == "judge" else {"changes": []}

    return respond


class ModelServer(ThreadingHTTPServer):
    """Answers from `script` in order, and then with `default`. An answer may be a function of the request."""

    daemon_threads = True

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script, self.default, self.requests = [], keeping(), []
        self.listing = {"data": []}
        self.called = threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._json(200, self.server.listing)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/api/show":
            self._json(200, {"capabilities": ["completion", "thinking"], "model_info": {}})
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(_with_messages(json.loads(raw)), len(raw), headers)
        self.server.requests.append(request)
        self.server.called.set()
        reply = self.server.script.pop(0) if self.server.script else self.server.default
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Failure):
            error = {"type": "invalid_request_error", "message": reply.message, **reply.more}
            self._json(reply.status, {"type": "error", "error": error}, reply.headers)
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if reply.wait_for:
            reply.wait_for.wait(60)
        text = reply.content if isinstance(reply.content, str) else json.dumps(reply.content)
        usage = reply.usage or (len(request.text) // 4, len(text) // 4)
        speak = next((each for ending, each in _FORMATS.items() if ending in self.path), _openai)
        if speak is _openai and not request.body.get("stream"):
            self._json(200, _in_one_piece(reply, text, usage))
            return
        events = list(speak(reply, text, usage))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events[: len(events) // 2] if reply.cut else events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            line = f"{json.dumps(event)}\n" if speak is _ollama else f"{name}data: {json.dumps(event)}\n\n"
            self.wfile.write(line.encode())
        if not reply.cut and "choices" in events[0]:
            self.wfile.write(b"data: [DONE]\n\n")

    def _json(self, status, body, headers=None):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(content),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


def _with_messages(body):
    """Gemini calls them contents."""
    if "contents" in body:
        turns = [body["system_instruction"], *body["contents"]]
        body["messages"] = [{"content": turn["parts"]} for turn in turns]
    return body


def _pieces(text):
    return [text[start : start + 23] for start in range(0, len(text), 23)]


def _openai(reply, text, usage):
    def chunk(delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices}

    yield chunk({"role": "assistant", "content": ""})
    if reply.error:
        yield {"error": {"message": reply.error}}
        return
    yield from (chunk({"reasoning_content": piece}) for piece in _pieces(reply.reasoning))
    yield from (chunk({"content": piece}) for piece in _pieces(text))
    yield chunk({}, "length" if reply.truncated else "content_filter" if reply.refused else "stop")
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    yield chunk({}) | {"choices": [], "usage": counts}


def _in_one_piece(reply, text, usage):
    """Groq does not stream a reply that has a schema."""
    *_, ending, counted = _openai(reply, text, usage)
    message = {"role": "assistant", "content": text, "reasoning": reply.reasoning}
    choice = {"index": 0, "message": message, "finish_reason": ending["choices"][0]["finish_reason"]}
    return counted | {"object": "chat.completion", "choices": [choice], "service_tier": "on_demand"}


def _anthropic(reply, text, usage):
    opening = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": opening | {"usage": {"input_tokens": usage[0], "output_tokens": 1}}}
    blocks = [("thinking", reply.reasoning)] * bool(reply.reasoning) + [("text", text)]
    for index, (kind, content) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}}
        for piece in _pieces(content):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", kind: piece}}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "max_tokens" if reply.truncated else "refusal" if reply.refused else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": usage[1]}}
    yield {"type": "message_stop"}


def _gemini(reply, text, usage):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    counts = {"promptTokenCount": usage[0], "candidatesTokenCount": usage[1], "totalTokenCount": sum(usage)}
    yield {"candidates": [candidate], "usageMetadata": counts}


def _ollama(reply, text, usage):
    def line(**message):
        return {"model": "m", "message": {"role": "assistant", "content": "", **message}, "done": False}

    yield from (line(thinking=piece) for piece in _pieces(reply.reasoning))
    yield from (line(content=piece) for piece in _pieces(text))
    ending = {"done": True, "done_reason": "length" if reply.truncated else "stop"}
    yield line() | ending | {"prompt_eval_count": usage[0], "eval_count": usage[1]}


_FORMATS = {"/messages": _anthropic, ":streamGenerateContent": _gemini, "/api/chat": _ollama}
