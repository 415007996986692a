"""A local OpenAI-compatible embedding endpoint that a test can hold up or break."""

import json
import re
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def vector_of(text, dimensions):
    """Texts that share words are near. A text such as `at 0.5 -1` gives just those numbers."""
    if text.startswith("at "):
        return [float(number) for number in text.split()[1:]]
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    return vector


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        endpoint.requests.append({**asked, "authorization": self.headers["Authorization"]})
        endpoint.open.wait(60)
        dimensions = endpoint.dimensions or int(asked["model"].rpartition("-")[2])
        vectors = [vector_of(text, dimensions) for text in asked["input"]]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        refused = endpoint.refuses and any(endpoint.refuses in text for text in asked["input"])
        body = json.dumps({"data": data[::-1]}).encode()
        with suppress(OSError):  # The worker may have been killed meanwhile.
            self.send_response(400 if refused else endpoint.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def embedding_endpoint():
    """Its model `words-64` gives 64 dimensions. It answers only while `open` is set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as endpoint:
        endpoint.url = f"http://127.0.0.1:{endpoint.server_port}/v1"
        endpoint.requests, endpoint.status = [], 200
        endpoint.refuses = endpoint.dimensions = None
        endpoint.open = threading.Event()
        endpoint.open.set()
        threading.Thread(target=endpoint.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield endpoint
        finally:
            endpoint.open.set()
            endpoint.shutdown()
