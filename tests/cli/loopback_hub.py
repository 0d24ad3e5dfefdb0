"""A server on the loopback interface that speaks the Hugging Face Hub's protocol."""

import contextlib
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

ENTRIES_PER_PAGE = 4


def is_lfs(path):
    return path.endswith((".safetensors", ".bin"))


def git_hash(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def etag(path, content):
    return hashlib.sha256(content).hexdigest() if is_lfs(path) else git_hash(content)


def entry_of(path, content):
    entry = {"type": "file", "path": path, "size": len(content), "oid": git_hash(content)}
    if is_lfs(path):
        entry["lfs"] = {"oid": etag(path, content), "size": len(content)}
    return entry


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.headers.append(self.headers)
        for part, answer in self.server.faults.items():
            if part in self.path:
                return answer(self)
        return self.server.answer(self)

    def reply(self, status, body=b"", headers=None, stop_after=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:stop_after])
        self.close_connection = stop_after is not None

    def redirect(self, location):
        self.reply(302, headers={"Location": location})

    def send_file(self, content, stop_after=None):
        if "Range" not in self.headers:
            return self.reply(200, content, stop_after=stop_after)
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        place = {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}
        return self.reply(206, content[start:], place, stop_after)


class Hub(ThreadingHTTPServer):
    """It has one model, org/net. `faults` answer the requests whose path contains their key."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.refs, self.faults = {}, {}, {}
        self.requests, self.headers = [], []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def commit(self, files, ref="main"):
        commit = git_hash(repr(files).encode())
        self.commits[commit] = dict(files)
        self.refs |= {ref: commit, commit: commit}
        return commit

    def fetched(self):
        return [path.split("/", 5)[5] for path in self.requests if "/resolve/" in path]

    def answer(self, request):
        path, _, query = request.path.partition("?")
        match path.split("/")[1:]:
            case ["api", "models", "org", "net", "revision", ref] if unquote(ref) in self.refs:
                request.reply(200, {"sha": self.refs[unquote(ref)]})
            case ["api", "models", "org", "net", "revision", _]:
                request.reply(404, headers={"X-Error-Code": "RevisionNotFound"})
            case ["api", "models", "org", "net", "tree", commit]:
                start = int(query.partition("cursor=")[2] or 0)
                end = start + ENTRIES_PER_PAGE
                entries = [entry_of(*file) for file in self.commits[commit].items()]
                entries.append({"type": "directory", "path": "onnx", "size": 0, "oid": commit})
                link = {"Link": f'<{self.url}{path}?recursive=true&cursor={end}>; rel="next"'}
                request.reply(200, entries[start:end], link if end < len(entries) else None)
            case ["org", "net", "resolve", commit, *file]:
                request.send_file(self.commits[commit]["/".join(file)])
            case _:
                request.reply(401)
