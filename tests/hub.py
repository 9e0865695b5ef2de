"""A stand-in for the Hugging Face Hub on the loopback interface, for the real client."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlparse

import yaml

TOKEN, OWNER, COMMIT = "hf_test", "tester", "c" * 40
LICENSES = {"mit", "apache-2.0", "cc-by-4.0", "other", "unknown"}


def card_faults(card):
    """What the Hub refuses in a card's metadata."""
    metadata = yaml.safe_load(card.split("---\n")[1])
    if metadata.get("license", "unknown") not in LICENSES:
        yield '"license" must be one of the ids'
    for result in (
        result for entry in metadata.get("model-index", []) for result in entry["results"]
    ):
        if not re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", result["dataset"]["type"], re.ASCII):
            yield '"dataset.type" fails to match the required pattern'


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.private, self.files, self.large, self.commits = {}, {}, {}, []
        self.drop_at, self.branches, self.headers = None, set(), []


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def do_PUT(self):
        self.server.large[self.path.rpartition("/")[2]] = self.body()
        self.reply({})

    def do_POST(self):
        hub, path, body = self.server, urlparse(self.path).path, self.body()
        if hub.drop_at and hub.drop_at in path:
            return None
        if path.endswith("/validate-yaml"):
            faults = [{"message": fault} for fault in card_faults(json.loads(body)["content"])]
            return self.reply({"errors": faults}, 400 if faults else 200)
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.reply({"error": "This token may only read."}, 403)
        if path.endswith("/repos/create"):
            request = json.loads(body)
            repo = f"{request.get('organization') or OWNER}/{request['name']}"
            private = request.get("private") or request.get("visibility") == "private"
            hub.private.setdefault(repo, private)
            return self.reply({"url": f"{hub.url}/{repo}"})
        if "/preupload/" in path:
            names = [file["path"] for file in json.loads(body)["files"]]
            modes = ["lfs" if name.endswith(".safetensors") else "regular" for name in names]
            files = zip(names, modes, strict=True)
            return self.reply(
                {"files": [{"path": n, "uploadMode": m, "shouldIgnore": False} for n, m in files]}
            )
        if path.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            for item in objects:
                item["actions"] = {"upload": {"href": f"{hub.url}/large/{item['oid']}"}}
            return self.reply({"transfer": "basic", "objects": objects})
        if match := re.fullmatch(r"/api/models/(.+)/branch/(.+)", path):
            hub.branches.add((match[1], unquote(match[2])))
        if match := re.fullmatch(r"/api/models/(.+)/commit/(.+)", path):
            if match[2] != "main" and (match[1], unquote(match[2])) not in hub.branches:
                return self.reply({"error": "No such branch"}, 404, X_Error_Code="RevisionNotFound")
            header, *changes = map(json.loads, body.splitlines())
            query = parse_qs(urlparse(self.path).query)
            hub.headers.append(header["value"] | {"revision": match[2]} | query)
            # A commit leaves the repository's other files in place.
            files = hub.files.setdefault(match[1], {})
            for kind, file in (change.values() for change in changes):
                if kind == "deletedFile":
                    del files[file["path"]]
                else:
                    large = hub.large.get(file.get("oid"))
                    files[file["path"]] = large or base64.b64decode(file["content"])
            hub.commits.append(match[1])
            page = f"{hub.url}/{match[1]}"
            urls = {
                "commitUrl": f"{page}/commit/{COMMIT}",
                "pullRequestUrl": f"{page}/discussions/1",
            }
            return self.reply(urls | {"commitOid": COMMIT})
        return self.reply({})

    def do_GET(self):
        hub, path = self.server, urlparse(self.path).path
        if match := re.fullmatch(r"/([^/]+/[^/]+)/resolve/[^/]+/(.+)", path):
            if (content := hub.files.get(match[1], {}).get(match[2])) is not None:
                tag = hashlib.sha256(content).hexdigest()
                return self.reply(content, ETag=f'"{tag}"', X_Repo_Commit=COMMIT)
        elif match := re.fullmatch(r"/api/models/([^/]+/[^/]+)(/revision/\w+|/tree/\w+)?", path):
            if match[1] not in hub.private:
                return self.reply({"error": "No such repository"}, 404, X_Error_Code="RepoNotFound")
            files = hub.files.get(match[1], {})
            if "/tree/" in path:
                return self.reply(
                    [
                        {"type": "file", "path": n, "size": len(c), "oid": COMMIT}
                        for n, c in files.items()
                    ]
                )
            siblings = [{"rfilename": name} for name in files]
            return self.reply(
                {
                    "id": match[1],
                    "sha": COMMIT,
                    "private": hub.private[match[1]],
                    "siblings": siblings,
                }
            )
        return self.reply(
            {"error": "No such file"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=COMMIT
        )

    do_HEAD = do_GET
