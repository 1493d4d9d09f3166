"""A stand-in for an OpenAI-compatible API, on this computer."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def refusal(status, headers=None, **fault):
    return status, {"retry-after-ms": "1"} if headers is None else headers, {"error": fault}


class ChatServer(ThreadingHTTPServer):
    """It plays `script`, then answers with `reply(prompt)`: a text, or (status, headers, body)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda prompt: "spam" if "win" in prompt else "ham"
        self.script, self.requests, self.delay = [], [], 0
        self.busy = self.busiest = 0
        self.turn = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def handle_error(self, request, client_address):
        """A client that has timed out is gone."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        seen = {"path": self.path, "key": self.headers["Authorization"], "at": time.monotonic()}
        with server.turn:
            server.requests.append(body | seen)
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
            reply = server.script.pop(0) if server.script else None
        time.sleep(server.delay)
        reply = reply or server.reply(body["messages"][0]["content"])
        with server.turn:
            server.busy -= 1
        if not isinstance(reply, tuple):
            reply = 200, {}, {"choices": [{"message": {"role": "assistant", "content": reply}}]}
        status, headers, content = *reply[:2], json.dumps(reply[2]).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
