import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ctg_tasks.io import downloads
from ctg_tasks.io.downloads import COMMONGEN_LITE as LITE
from tests.scripted import ScriptedLM, evaluate, obeys, scores


@pytest.fixture
def server(upstream, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            data = (upstream / self.path[1:]).read_bytes()
            if served.fault == "hang":
                finished.wait(30)
                return
            self.send_response(404 if served.fault == "missing" else 200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write({"half": data[:999], "corrupt": data[::-1]}.get(served.fault, data))

        def log_message(self, *args):
            pass

    finished = threading.Event()
    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.requests, served.fault = [], None
    threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.delenv("CTG_DATA_DIR")
    monkeypatch.setenv("CTG_DATA_URL", f"http://127.0.0.1:{served.server_port}")
    monkeypatch.setenv("CTG_CACHE_DIR", str(tmp_path / "cache"))
    yield served
    finished.set()
    served.shutdown()
    served.server_close()


def test_a_task_downloads_on_first_use_only(server):
    for _ in range(2):
        assert scores(evaluate(obeys, "ctg_lexical", limit=3), "ctg_lexical")["coverage"] == 1
    assert len(server.requests) == 2


@pytest.mark.parametrize("fault", ["half", "corrupt", "missing", "hang", "offline"])
def test_a_failed_download_stops_the_run_before_generation(server, monkeypatch, tmp_path, fault):
    server.fault = fault
    if fault == "hang":
        monkeypatch.setattr(downloads, "STALL_SECONDS", 0.3)
    if fault == "offline":
        server.shutdown()
        server.server_close()
    lm = ScriptedLM(obeys)
    with pytest.raises(ValueError, match=LITE.name) as error:
        evaluate(lm, "ctg_len,ordered_commongen", limit=2)
    for part in (LITE.url, "CTG_DATA_DIR", "ordered_commongen_builtin"):
        assert part in str(error.value)
    assert not lm.requests
    assert not list(tmp_path.rglob(LITE.name))


def test_a_damaged_copy_in_the_cache_is_replaced(server):
    path = downloads.fetch(LITE)
    path.write_bytes(path.read_bytes()[:100])
    assert LITE.is_at(downloads.fetch(LITE))


def test_the_data_folder_is_verified_and_never_changed(server, upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("CTG_DATA_DIR", str(tmp_path))
    path, data = tmp_path / LITE.name, (upstream / LITE.name).read_bytes()
    path.write_bytes(data.replace(b"\n", b"\r\n"))
    assert downloads.fetch(LITE) == path
    path.write_bytes(data[:100])
    with pytest.raises(ValueError, match="corrupt or incomplete"):
        downloads.fetch(LITE)
    assert (path.read_bytes(), server.requests) == (data[:100], [])


def test_several_processes_may_start_at_once(server):
    code = (
        "from ctg_tasks.tasks.shipped.commongen import commongen_lite as sets; print(len(sets()))"
    )
    jobs = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(4)
    ]
    assert [int(job.communicate()[0]) for job in jobs] == [192] * 4


def test_setup_fills_a_folder_for_a_cluster(server, ctg, tmp_path):
    assert ctg("setup", "--no-parser", "--data-dir", tmp_path / "data").status == 0
    assert all(file.is_at(tmp_path / "data" / file.name) for file in downloads.DATA_FILES)


def test_setup_fails_if_a_file_does(server, ctg):
    server.fault = "missing"
    done = ctg("setup", "--no-parser")
    assert done.status == 2
    assert "5 of 6 steps failed" in done.err
