"""Loopback fakes of the services that alerts go to.

    with FakeDingTalk() as robot:
        robot.script(Answer(429, headers={"Retry-After": "1"}), Answer(500), HANG)
        ...  # use robot.config as a channel's settings
        robot.accepted, robot.requests, robot.texts

Each enforces its service's token, signature, size limit and error replies, and shares no code with
the channels. Set `clock` to a function that gives epoch seconds to have stale signatures refused.
"""

import base64
import hashlib
import hmac
import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import standardwebhooks

from tests.support.mailbox import FakeSmtp

TOKEN = "t0ken5f1c9a7e44b2d8036e"


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: str | dict = ""
    headers: dict = field(default_factory=dict)


HANG = "never answer"
ACCEPT_THEN_HANG = "take the message, then never answer"
DROP = "close the connection without an answer"
TRICKLE_HEADERS = "send headers a byte at a time, for ever"
TRICKLE_BODY = "send a body a byte at a time, for ever"


@dataclass(frozen=True)
class Received:
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def _sign(key, message):
    return base64.b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest()).decode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, url = self.server.service, urlsplit(self.path)
        length = int(self.headers["Content-Length"])
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(url.path, dict(parse_qsl(url.query)), headers, self.rfile.read(length))
        if len(request.body) == length:
            with suppress(OSError):
                self._act(service, service.receive(request))

    def _act(self, service, answer):
        if answer in (TRICKLE_HEADERS, TRICKLE_BODY):
            start = "X-Slow: " if answer == TRICKLE_HEADERS else "Content-Length: 60000\r\n\r\n"
            try:
                self.wfile.write(f"HTTP/1.1 200 OK\r\n{start}".encode())
                while not service.stopped.wait(0.02):
                    self.wfile.write(b"x")
            except OSError:
                service.hung_up.set()
        elif answer == HANG:
            service.stopped.wait()
        elif answer != DROP:
            body = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
            self.send_response(answer.status)
            for name, value in {"Content-Length": len(body), **answer.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


class FakeService:
    type = path = None
    secret = None

    def __init__(self, *, port=0, keyword=None, tls=None):
        self.keyword = keyword
        self.clock = None
        self.requests = []
        self.accepted = []
        self.always = None
        """An answer for every request once the script has run out."""
        self.stopped, self.hung_up = threading.Event(), threading.Event()
        self._script = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.service = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}{self.path}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def config(self):
        settings = {"type": self.type, "url": self.url, "secret": self.secret, "keyword": self.keyword}
        return {key: value for key, value in settings.items() if value}

    @property
    def texts(self):
        """What a reader would see of each accepted message."""
        return [self.text(request.json) for request in self.accepted]

    def script(self, *answers):
        """Give these answers, in order, to the next requests."""
        self._script.extend(answers)

    def receive(self, request):
        self.requests.append(request)
        scripted = self._script.popleft() if self._script else self.always
        if scripted not in (None, ACCEPT_THEN_HANG):
            return scripted
        if not request.headers["content-type"].startswith("application/json"):
            return Answer(415)
        if refusal := self.refusal(request):
            return refusal
        self.accepted.append(request)
        return HANG if scripted else self.success

    def _is_stale(self, seconds, tolerance):
        return self.clock is not None and abs(self.clock() - seconds) > tolerance


class FakeWebhook(FakeService):
    type, path = "webhook", f"/hooks/{TOKEN}"
    secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX"
    success = Answer(204)

    def refusal(self, request):
        if request.path != self.path:
            return Answer(404, f"Cannot POST {request.path}")
        if len(request.body) > 1_048_576:
            return Answer(413)
        sent = int(request.headers["webhook-timestamp"])
        if self.secret:
            expected = standardwebhooks.Webhook(self.secret).sign(
                request.headers["webhook-id"], datetime.fromtimestamp(sent, UTC), request.body.decode()
            )
            if request.headers.get("webhook-signature") != expected or self._is_stale(sent, 300):
                return Answer(401, "bad signature")
        return None

    def text(self, payload):
        return payload["data"]["text"]


def _errcode(code, message):
    return Answer(200, {"errcode": code, "errmsg": message})


class FakeDingTalk(FakeService):
    type, path = "dingtalk", f"/robot/send?access_token={TOKEN}"
    secret = "SEC8d1f0b6a92c47e35"
    success = _errcode(0, "ok")
    throttled = _errcode(410100, "send too fast")

    def refusal(self, request):
        if request.query.get("access_token") != TOKEN:
            return _errcode(300001, "token is not exist")
        if self.secret:
            sent = request.query.get("timestamp", "0")
            if request.query.get("sign") != _sign(self.secret, f"{sent}\n{self.secret}"):
                return _errcode(310000, "sign not match")
            if self._is_stale(int(sent) / 1000, 3600):
                return _errcode(310000, "invalid timestamp")
        if len(request.body) > 20_000:
            return _errcode(460101, "message too long, exceed 20000 bytes")
        if request.json["msgtype"] != "markdown" or not request.json["markdown"]["title"]:
            return _errcode(400105, "unsupported msgtype")
        if self.keyword and self.keyword not in self.text(request.json):
            return _errcode(310000, "keywords not in content")
        return None

    def text(self, payload):
        return payload["markdown"]["text"]


class FakeFeishu(FakeService):
    type, path = "feishu", f"/open-apis/bot/v2/hook/{TOKEN}"
    secret = "fs7Qk2Lm9Xw4Rt6Yp1Zc"
    success = Answer(200, {"code": 0, "msg": "success", "data": {}})
    throttled = Answer(200, {"code": 11232, "msg": "frequency limited"})

    def refusal(self, request):
        if request.path != self.path:
            return Answer(200, {"code": 19001, "msg": "param invalid: incoming webhook access token invalid"})
        if len(request.body) > 20_000 or request.json["msg_type"] != "interactive":
            return Answer(400, {"code": 9499, "msg": "Bad Request"})
        sent = request.json.get("timestamp", "0")
        if self.secret and (
            request.json.get("sign") != _sign(f"{sent}\n{self.secret}", "") or self._is_stale(int(sent), 3600)
        ):
            return Answer(200, {"code": 19021, "msg": "sign match fail or timestamp is not within one hour"})
        if self.keyword and self.keyword not in self.text(request.json):
            return Answer(200, {"code": 19024, "msg": "Key Words Not Found"})
        return None

    def text(self, payload):
        card = payload["card"]
        return "\n".join(part["content"] for part in [card["header"]["title"], *card["body"]["elements"]])


class FakeWeCom(FakeService):
    type, path = "wecom", f"/cgi-bin/webhook/send?key={TOKEN}"
    success = _errcode(0, "ok")
    throttled = _errcode(45009, "api freq out of limit")

    def refusal(self, request):
        if request.query.get("key") != TOKEN:
            return _errcode(93000, "invalid webhook url")
        limit = {"markdown": 4096, "text": 2048}[request.json["msgtype"]]
        if len(self.text(request.json).encode()) > limit:
            return _errcode(40058, f"content exceed max length {limit}")
        return None

    def text(self, payload):
        return payload[payload["msgtype"]]["content"]


class FakeSlack(FakeService):
    type, path = "slack", f"/services/T01/B01/{TOKEN}"
    success = Answer(200, "ok")
    throttled = Answer(429, "rate_limited", {"Retry-After": "1"})

    def refusal(self, request):
        if request.path != self.path:
            return Answer(404, "no_service")
        blocks = request.json["blocks"]
        if len(blocks) > 50 or not all(0 < len(block["text"]["text"]) <= 3000 for block in blocks):
            return Answer(400, "invalid_blocks")
        return None

    def text(self, payload):
        return "\n\n".join(block["text"]["text"] for block in payload["blocks"])


class FakeTeams(FakeService):
    type, path = "teams", f"/workflows/1/triggers/manual/paths/invoke?api-version=1&sig={TOKEN}"
    success = Answer(202)
    throttled = Answer(429, {"error": {"code": "TooManyRequests", "message": "slow down"}})

    def refusal(self, request):
        if request.query.get("sig") != TOKEN:
            return Answer(401, {"error": {"code": "AuthorizationFailed", "message": "bad signature"}})
        if len(request.body) > 24_000:
            return Answer(413, {"error": {"code": "RequestEntityTooLarge", "message": "too large"}})
        if request.json["attachments"][0]["content"]["type"] != "AdaptiveCard":
            return Answer(400, {"error": {"code": "InvalidRequestContent", "message": "not a card"}})
        return None

    def text(self, payload):
        blocks = payload["attachments"][0]["content"]["body"]
        return "\n".join(run["text"] for block in blocks for run in block.get("inlines", [block]))


class FakeAlertmanager(FakeService):
    type, path = "alertmanager", ""
    success = Answer(200)

    def refusal(self, request):
        if request.path != "/api/v2/alerts":
            return Answer(404, "404 page not found")
        for alert in request.json:
            values = [*alert["labels"].values(), *alert["annotations"].values()]
            if "alertname" not in alert["labels"] or not all(isinstance(value, str) for value in values):
                return Answer(400, "invalid label set")
            if alert["endsAt"] < alert["startsAt"]:
                return Answer(400, "start time must be before end time")
        return None

    def text(self, payload):
        return "\n\n".join("{summary}\n{description}".format(**alert["annotations"]) for alert in payload)


FAKES = {fake.type: fake for fake in [*FakeService.__subclasses__(), FakeSmtp]}
