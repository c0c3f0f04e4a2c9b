"""Plays Kaggle and Hugging Face on loopback, going by what their clients send and expect.

Like the real hosts, both redirect a download to a signed address on a storage service.
"""

import base64
import hashlib
import io
import json
import select
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

TOKEN, SIGNATURE = "a-secret-token", "a-secret-signature"
PAGE_LENGTH = 7
LONGEST_STALL = 5  # Seconds. A client without a timeout then fails its test and does not hang it.
SMALL_FILE = 200  # Hugging Face gives a SHA-256 only for files kept outside git.


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files, *others):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for member in others:
            archive.addfile(member)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.kaggle = {}  # From a handle to the archive of each version.
        self.commits = {}  # From a revision to its files. The last is the current one.
        self.needs_token = False
        # From a piece of an address to what its next requests meet: a status, or "cut", "wrong",
        # "no range" or "stall".
        self.faults = {}
        self.asked = []  # Every address.
        self.posted = []  # The address, the credentials and the fields of each call to Kaggle.
        self.agents = set()
        self.sent = []  # Each file that storage began to send, and from which byte.
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self, home):
        """As a proxy, it also catches and notes any request that is meant for another host."""
        addresses = ("KAGGLE_API_ENDPOINT", "HF_ENDPOINT", "https_proxy", "http_proxy")
        return dict.fromkeys(addresses, self.address) | {
            "no_proxy": "127.0.0.1",
            # No certificates, which are slow to load.
            "SSL_CERT_FILE": "",
            "SSL_CERT_DIR": str(home),
            "HOME": str(home),
            "HF_HOME": str(home),
            "KAGGLE_CONFIG_DIR": str(home),
            "HF_HUB_OFFLINE": "0",
            "HF_TOKEN": TOKEN,
            "KAGGLE_API_TOKEN": TOKEN,
        }

    def publish(self, handle, files):
        self.kaggle.setdefault(handle, []).append(zipped(files))

    def commit(self, files):
        revision = hashlib.sha1(b"%d" % len(self.commits)).hexdigest()
        self.commits[revision] = files
        return revision

    def pictures_sent(self):
        return [name for name, _ in self.sent if name != "archive.zip"]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        server, address = self.server, urlsplit(self.path)
        server.asked.append(self.path)
        server.agents.add(self.headers["User-Agent"])
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        due = [faults for piece, faults in server.faults.items() if piece in self.path and faults]
        fault = due[0].pop(0) if due else None
        parts = unquote(address.path).strip("/").split("/")
        is_let_in = not server.needs_token or self.headers["Authorization"] == f"Bearer {TOKEN}"
        match parts:
            case _ if fault == "stall":
                select.select([self.connection], [], [], LONGEST_STALL)  # Until it hangs up.
            case _ if fault == 429:
                on_kaggle = self.command == "POST"
                limit = {"Retry-After": 40} if on_kaggle else {"RateLimit": '"api";r=0;t=40'}
                self.reply(429, headers=limit)
            case _ if isinstance(fault, int):
                self.reply(fault)
            case ["storage", "kaggle", owner, name, version, "archive.zip"]:
                self.store("archive.zip", server.kaggle[f"{owner}/{name}"][int(version) - 1], fault)
            case ["storage", revision, *path]:
                self.store("/".join(path), server.commits[revision]["/".join(path)], fault)
            case ["v1", _, call] if is_let_in:
                server.posted.append((self.path, self.headers["Authorization"], json.loads(body)))
                self.kaggle(call, json.loads(body))
            case ["v1", _, _]:
                self.reply_json({"code": 403, "message": "Permission denied"}, status=403)
            case ["api", "datasets", "OlympiadesIA", "OFIA2026"]:
                self.reply_json({"id": "OlympiadesIA/OFIA2026", "sha": list(server.commits)[-1]})
            case ["api", "datasets", "OlympiadesIA", "OFIA2026", "tree", revision]:
                self.tree(server.commits[revision], address, is_let_in)
            case ["datasets", "OlympiadesIA", "OFIA2026", "resolve", *path] if is_let_in:
                self.redirect("/".join(path))
            case ["datasets", "OlympiadesIA", "OFIA2026", "resolve", *_]:
                status = 403 if self.headers["Authorization"] else 401
                self.reply(status, headers={"X-Error-Code": "GatedRepo"})
            case _:
                self.reply(404)

    do_GET = do_POST = do_HEAD = do_CONNECT = answer

    def kaggle(self, call, request):
        if call == "DownloadDataFiles":
            handle = f"competitions/{request['competitionName']}"
        else:
            handle = f"{request['ownerSlug']}/{request['datasetSlug']}"
        newest = len(self.server.kaggle.get(handle, []))
        if not newest:
            self.reply_json({"code": 404, "message": "Not found"}, status=404)
        elif call == "GetDataset":
            self.reply_json({"ref": handle, "currentVersionNumber": newest})
        else:
            version = request.get("datasetVersionNumber", newest)
            self.redirect(f"kaggle/{handle}/{version}/archive.zip")

    def tree(self, files, address, is_let_in):
        query = parse_qs(address.query)
        folders = sorted({path.rpartition("/")[0] for path in files} - {""})
        entries = [{"type": "directory", "path": path, "oid": "0" * 40} for path in folders]
        entries += [listed(path, content, is_let_in) for path, content in sorted(files.items())]
        if query["recursive"] != ["true"]:
            entries = [entry for entry in entries if "/" not in entry["path"]]
        start = int(query.get("cursor", [0])[0])
        end = start + PAGE_LENGTH
        following = f"<{self.server.address}{address.path}?recursive=true&cursor={end}>"
        headers = {"Link": f'{following}; rel="next"'} if end < len(entries) else {}
        self.reply_json(entries[start:end], headers=headers)

    def redirect(self, path):
        signed = f"{self.server.address}/storage/{quote(path)}?signature={SIGNATURE}"
        self.reply(302, headers={"Location": signed})

    def store(self, name, content, fault):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        start = 0 if fault == "no range" else start
        self.server.sent.append((name, start))
        md5 = base64.b64encode(hashlib.md5(content).digest()).decode()
        headers = {"Accept-Ranges": "bytes", "x-goog-hash": f"crc32c=AAAAAA==,md5={md5}"}
        headers["Content-Length"] = len(content) - start
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        body = content[start:]
        spoiled = {"cut": body[: len(body) // 2], "wrong": body[:-1] + bytes([body[-1] ^ 1])}
        self.reply(206 if start else 200, spoiled.get(fault, body), headers)

    def reply_json(self, value, status=200, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        self.reply(status, json.dumps(value).encode(), headers)

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def listed(path, content, is_let_in):
    entry = {"type": "file", "path": path, "size": len(content)}
    if len(content) <= SMALL_FILE:
        return entry | {"oid": hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()}
    sha256 = hashlib.sha256(content).hexdigest() if is_let_in else "*" * 64
    large = {"oid": sha256, "size": len(content), "pointerSize": 130}
    return entry | {"oid": "0" * 40, "lfs": large}
