"""A scripted Qdrant server for its bad days. It keeps a collection's settings, and no points."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = "hang"


class Qdrant(ThreadingHTTPServer):
    """`fault(request)` gives None, HANG, or a status with headers. A request reads like "PUT /index"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda _: None
        self.released = threading.Event()
        self.requests, self.exists, self.indexed, self.colour = [], False, {}, "green"
        self.optimizers = {"deleted_threshold": 0.2, "vacuum_min_vector_number": 1000}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def answer(self, request, body):
        match request:
            case "GET /exists":
                return {"exists": self.exists}
            case "GET ":
                return self._collection()
            case "PUT " | "PATCH " | "DELETE ":
                self.exists = request != "DELETE "
                self.optimizers |= body.get("optimizers_config", {})
                return True
            case "POST /points/scroll":
                return {"points": []}
            case "POST /points/query/batch":
                return [{"points": []} for _ in body["searches"]]
            case "PUT /index":
                self.indexed[body["field_name"]] = {"data_type": body["field_schema"]["type"], "points": 0}
        return {"operation_id": 1, "status": "completed"}

    def _collection(self):
        config = {
            "params": {},
            "hnsw_config": {"m": 0, "ef_construct": 100, "full_scan_threshold": 10000},
            "optimizer_config": self.optimizers | {"default_segment_number": 0, "flush_interval_sec": 5},
        }
        state = {"status": self.colour, "optimizer_status": "ok", "segments_count": 1}
        return state | {"config": config, "payload_schema": self.indexed}


class _Handler(BaseHTTPRequestHandler):
    def _reply(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        request = f"{self.command} {self.path.partition('?')[0].removeprefix('/collections/memfold')}"
        self.server.requests.append(request)
        fault = self.server.fault(request)
        if fault == HANG:
            self.server.released.wait()
            return
        status, headers = fault or (200, {})
        reply = {"status": {"error": "No."}} if fault else {"status": "ok", "result": self.server.answer(request, body)}
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = _reply

    def log_message(self, *_):
        pass
