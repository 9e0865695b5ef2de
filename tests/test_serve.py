import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

import restyle
from restyle.__main__ import main
from restyle.serving import app as app_module
from restyle.serving.access import is_loopback
from restyle.serving.app import create_app
from restyle.serving.batching_pipeline import BatchingPipeline
from restyle.serving.listening import listen, server_for, url_of
from restyle.serving.schemas import Finding, Result

ROOT = Path(__file__).parent.parent
TEXTS = ["The coffee was AWFUL.", "Rude staff and a dirty room! 😀", "the pizza is really great !"]
LONG = " ".join(f"The soup at table {number} was awful." for number in range(40))
JSON = {"Content-Type": "application/json"}
PATIENCE = 300


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Served:
    """A server whose model records its turns, and can be held at the start of one."""

    def __init__(self, pipe, url):
        self.turns, self.url, self.forward = pipe.turns, url, pipe.turns.forward
        self.batches, self.free = [], threading.Event()
        self.clients = ThreadPoolExecutor(16)
        self.http = httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE)
        self.turns.forward = self._recorded
        self.free.set()

    def _recorded(self, requests, options):
        self.batches.append([request.sentence.text for request in requests])
        self.free.wait(PATIENCE)
        if any("secret" in request.sentence.text for request in requests):
            raise RuntimeError(f"Can't rewrite {requests}")
        return self.forward(requests, options)

    def post(self, inputs, headers=None, **parameters):
        payload = {"inputs": inputs, "parameters": {"target_style": "positive"} | parameters}
        return self.http.post("/", json=payload, headers=headers)

    def hold(self, inputs):
        self.free.clear()
        reply = self.clients.submit(self.post, inputs)
        until(lambda: self.batches)
        return reply

    def queue(self, inputs, **parameters):
        before = len(self.turns.waiting)
        reply = self.clients.submit(self.post, inputs, **parameters)
        until(lambda: len(self.turns.waiting) > before)
        return reply

    def connect(self):
        return http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=PATIENCE)


@pytest.fixture
def serve(pipe):
    def start(own=pipe, max_bytes=5000, max_requests=16, api_key=None, **defaults):
        batching = BatchingPipeline(own, 8, **defaults)
        listener = stack.enter_context(listen("127.0.0.1", 0, api_key))
        served = Served(batching, url_of(listener))
        server = server_for(create_app(batching, max_bytes, max_requests, api_key))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        stack.callback(served.http.close)
        stack.callback(served.free.set)
        return served

    with contextlib.ExitStack() as stack:
        yield start


def test_the_reply_is_the_pipelines_result(serve, pipe):
    served = serve()
    assert served.post(TEXTS[0]).json()["status"] == "rewritten"
    for inputs, options in [
        (TEXTS[0], {}),
        ([*TEXTS, "", LONG], {}),
        ([], {}),
        (TEXTS, {"num_alternatives": 2, "min_confidence": 0, "protect": "rude"}),
    ]:
        expected = pipe(inputs, target_style="positive", **options)
        assert served.post(inputs, **options).json() == expected


def test_several_styles_apply_in_order(serve, pipe):
    styles = ["positive", "negative"]
    assert serve().post(TEXTS, target_style=styles).json() == pipe(TEXTS, target_style=styles)


def test_a_request_falls_back_on_the_servers_defaults(serve):
    served = serve(target_style="negative")
    assert served.http.post("/", json={"inputs": TEXTS[2]}).json()["target_style"] == "negative"
    assert served.post(TEXTS[2]).json()["target_style"] == "positive"


@pytest.mark.parametrize("name", ["pipe", "rewriter"])
def test_requests_that_wait_together_share_a_batch_and_come_out_as_alone(serve, request, name):
    own = request.getfixturevalue(name)
    served = serve(own)
    calls = [
        (TEXTS[0], {"target_style": "positive"}),
        (TEXTS[0], {"target_style": "positive", "strength": 0}),
        (TEXTS[0], {"target_style": "positive", "protect": ["awful"]}),
        (TEXTS[2], {"target_style": own.model.config.targets[0]}),
    ]
    served.hold("First.")
    replies = [served.queue(text, **options) for text, options in calls]
    served.free.set()
    assert [reply.result().json() for reply in replies] == [own(t, **o) for t, o in calls]
    assert served.batches[1:] == [[TEXTS[0], TEXTS[0], TEXTS[2]], [TEXTS[0]]]


def test_a_short_text_passes_a_long_one(serve, pipe):
    served = serve()
    long, short = served.hold(LONG), served.queue(TEXTS[0])
    served.free.set()
    assert long.result().json() == pipe(LONG, target_style="positive")
    assert short.result().status_code == 200
    assert served.batches[1][0] == TEXTS[0]
    assert list(map(len, served.batches)) == [8, 2, 8, 8, 8, 7]


def test_a_client_that_leaves_gets_no_more_turns(serve):
    served = serve(max_requests=2)
    served.hold("First.")
    connection = served.connect()
    payload = {"inputs": LONG, "parameters": {"target_style": "positive"}}
    connection.request("POST", "/", json.dumps(payload), JSON)
    until(lambda: served.turns.waiting)
    connection.close()
    until(served.turns.waiting[0].abandoned.is_set)
    served.free.set()
    until(lambda: served.post(TEXTS[0]).status_code == 200)
    assert served.batches == [["First."], [TEXTS[0]]]


def test_a_full_queue_is_refused_while_the_model_is_busy(serve):
    served = serve(max_requests=2)
    replies = [served.hold(TEXTS[0]), served.queue(TEXTS[1])]
    refused = served.post(TEXTS[2])
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert "2 requests" in refused.json()["error"]
    assert served.http.get("/health").json() == {"status": "ok", "styles": ["negative", "positive"]}
    served.free.set()
    assert [reply.result().status_code for reply in replies] == [200, 200]
    assert served.post(TEXTS[2]).status_code == 200


def test_a_large_body_is_refused_unread_and_a_stalled_one_is_dropped(serve, monkeypatch):
    served = serve()
    chunked = served.http.post("/", content=iter([b" " * 3000] * 2), headers=JSON)
    assert chunked.status_code == 413
    monkeypatch.setattr(app_module, "UPLOAD_SECONDS", 0.01)
    for length, status, cause in [(5001, 413, "5,000 bytes"), (5000, 408, "didn't arrive")]:
        with contextlib.closing(served.connect()) as connection:
            connection.request("POST", "/", headers=JSON | {"Content-Length": length})
            reply = connection.getresponse()
            assert reply.status == status
            assert cause in json.load(reply)["error"]


def test_bad_input_is_refused_with_its_cause(serve):
    served = serve()
    for body, cause in [
        (b"", "Invalid JSON"),
        (b'{"inputs": "caf\xe9"}', "Invalid JSON"),
        (rb'{"inputs": "\ud83d"}', "Invalid JSON"),
        (b"[]", "The body: Input should be an object"),
        (b"{}", "inputs: Field required"),
        (b'{"text": "x"}', "Unknown key 'text'"),
        (b'{"inputs": "x", "model": "detox"}', "Unknown key 'model'"),
        (b'{"inputs": 3}', "inputs: Input should be a string or a list of strings"),
        (b'{"inputs": ["x", null]}', "inputs[1]: Input should be a valid string"),
        (b'{"inputs": "x", "parameters": 3}', "parameters: Input should be an object"),
        (b'{"inputs": "x"}', "No target style was given"),
    ]:
        reply = served.http.post("/", content=body, headers=JSON)
        assert (reply.status_code, cause in reply.json()["error"]) == (400, True), reply.text
    for parameters, cause in [
        ({"target_style": "pirate"}, "towards 'negative', 'positive'"),
        ({"target_style": ["positive"] * 9}, "parameters.target_style: List should have at most 8"),
        ({"decoding": "best"}, "no decoding 'best'"),
        ({"strength": "1"}, "parameters.strength: Input should be a valid number"),
        ({"num_alternatives": 9}, "num_alternatives: Input should be less than or equal to 8"),
        ({"protect": {"pattern": "a+"}}, "protect: Input should be a string or a list"),
        ({"model": "detox"}, "Unknown key 'model'. The keys there are target_style"),
        ({"batch_size": 10**6}, "Unknown key 'batch_size'"),
    ]:
        reply = served.post("x", **parameters)
        assert (reply.status_code, cause in reply.json()["error"]) == (400, True), reply.text
    assert served.http.post("/", data={"inputs": "x"}).status_code == 415
    assert served.http.get("/").json() == {"error": "Method Not Allowed"}
    assert not served.batches


def test_a_protected_phrase_is_no_regular_expression(serve):
    served = serve()
    assert served.post(TEXTS[0], protect=["A.*L", "("]).json()["edits"]
    assert not served.post(TEXTS[0], protect=["awful"]).json()["edits"]


def test_a_crash_fails_only_its_own_request_and_logs_no_text(serve, caplog):
    served = serve()
    served.hold("First.")
    bad, good = served.queue("My secret is awful."), served.queue(TEXTS[0])
    served.free.set()
    assert (bad.result().status_code, good.result().status_code) == (500, 200)
    assert "RuntimeError" in caplog.text
    assert "My secret" not in caplog.text + bad.result().text


def test_the_openapi_page_describes_requests_and_results(serve):
    served = serve()
    assert "/openapi.json" in served.http.get("/docs").text
    document = served.http.get("/openapi.json")
    for reference in re.findall(r'"\$ref":"(.*?)"', document.text):
        assert (
            reference.removeprefix("#/components/schemas/")
            in (document.json()["components"]["schemas"])
        )
    body = document.json()["paths"]["/"]["post"]["requestBody"]["content"]["application/json"]
    assert "target_style" in body["schema"]["properties"]["parameters"]["properties"]
    assert served.http.post("/", json=body["example"]).status_code == 200
    result = served.post(TEXTS[0], num_alternatives=2).json()
    assert set(result) == set(Result.model_fields)
    assert set(result["findings"][0]) == set(Finding.model_fields) - {"target_style"}


def test_a_key_is_needed_once_it_is_set(serve):
    served = serve(api_key="sesame")
    for given in (b"", b"Bearer sesam", b"Basic sesame", b"Bearer s\xe9same"):
        assert served.post(TEXTS[0], {"Authorization": given}).status_code == 401
    assert served.post(TEXTS[0], {"Authorization": "Bearer sesame", "Host": "a.test"}).is_success
    assert served.http.get("/health").is_success


def test_without_a_key_it_answers_only_under_a_local_name(serve):
    served = serve()
    assert served.post(TEXTS[0], {"Host": "a.test"}).status_code == 403
    for host in ("localhost:8000", "[::1]:8000"):
        assert served.post(TEXTS[0], {"Host": host}).is_success


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.test"])
def test_another_address_without_a_key_is_refused_before_binding(host, monkeypatch, capsys):
    monkeypatch.setenv("RESTYLE_API_KEY", " ")
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It tried to bind."))
    assert not is_loopback(host)
    assert main(["serve", "--host", host]) == 2
    assert "Set RESTYLE_API_KEY" in capsys.readouterr().err


def test_bad_flags_are_named(tiny_model_dir, capsys):
    with listen("127.0.0.1", 0, None) as taken:
        for flags, cause in [
            (["--port", taken.getsockname()[1]], "Give another --host or --port"),
            (["--port", 70000], "no port 70000"),
            (["--port", 0, "--max-requests", 0], "--max-requests must be at least 1"),
            (["--port", 0, "--to", "pirate"], "Unknown style 'pirate'"),
        ]:
            assert main(["serve", *map(str, ["--model", tiny_model_dir, *flags])]) == 2
            assert cause in capsys.readouterr().err


def test_sigterm_finishes_what_is_in_flight_and_nothing_is_logged(tiny_model_dir, pipe):
    flags = ["--model", tiny_model_dir, "--port", "0", "--to", "positive"]
    command = [sys.executable, "-m", "restyle", "serve", *flags]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"RESTYLE_API_KEY": ""}, **output) as server:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
            body = json.dumps({"inputs": LONG}).encode()
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
            headers = JSON | {"Content-Length": len(body), "Expect": "100-continue"}
            connection.request("POST", "/?text=soup", headers=headers)
            # The server asks for the body, so it has taken the request on.
            assert b" 100 " in connection.sock.recv(100, socket.MSG_PEEK)
            server.send_signal(signal.SIGTERM)
            connection.send(body)
            assert json.load(connection.getresponse()) == pipe(LONG, target_style="positive")
            assert "soup" not in "".join(server.communicate(timeout=PATIENCE))
            assert server.returncode == 0
        finally:
            server.kill()


def test_a_saved_folders_handler_runs_offline_without_restyle(tiny_model_dir, pipe, tmp_path):
    code = f"""
import json, sys
sys.modules["restyle"] = None
sys.path.insert(0, sys.argv[1])
from handler import EndpointHandler
handler = EndpointHandler(sys.argv[1])
print(json.dumps(handler({{"inputs": {TEXTS!r}, "parameters": {{"target_style": "positive"}}}})))
for data in ({{"text": "x"}}, {{"inputs": "x", "parameters": {{"model": "other"}}}}):
    try:
        handler(data)
    except ValueError as error:
        print(error)
"""
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    folder = shutil.copytree(tiny_model_dir, tmp_path / "repository")
    printed = subprocess.check_output([sys.executable, "-c", code, folder], env=env, text=True)
    results, missing, unknown = printed.splitlines()
    assert json.loads(results) == pipe(TEXTS, target_style="positive")
    assert '"inputs"' in missing and "Unknown option 'model'" in unknown


def test_saving_states_the_requirements_and_keeps_a_users_handler(pipe, tmp_path):
    (tmp_path / "handler.py").write_text("# mine")
    pipe.save_pretrained(tmp_path)
    assert (tmp_path / "handler.py").read_text() == "# mine"
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [one for one in declared["dependencies"] if re.match("torch|transformers", one)]
    assert (tmp_path / "requirements.txt").read_text().split() == wanted
    assert restyle.pipeline(tmp_path).model.config.styles == pipe.model.config.styles
