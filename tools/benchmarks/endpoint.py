"""A loopback endpoint that costs as little as it can, so that a benchmark measures its clients.

usage: python -m tools.benchmarks.endpoint LATENCY_SECONDS

A model whose name starts with `judge` gives a verdict. Hardly any two replies are the same.

It prints its URL. For each line on its input it prints how many requests came since the last, and the seconds
from the first request to the last reply. It ends with its input.
"""

import asyncio
import json
import re
import sys
import time
from itertools import count
from random import Random

from tools.benchmarks.synthetic import Prose, verdict

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def _reply(number: int, request: bytes, text: str) -> bytes:
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": len(request) // 3, "completion_tokens": len(text) // 4}
    usage["total_tokens"] = sum(usage.values())
    about = {"id": f"scripted-{number}", "object": "chat.completion", "created": 0, "model": "scripted"}
    body = json.dumps({**about, "choices": [choice], "usage": usage}).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


async def main(latency: float) -> None:
    random, loop = Random(2), asyncio.get_running_loop()
    prose, numbers = Prose(random, "en"), count()
    arrivals: list[float] = []

    def reply_to(request: bytes) -> bytes:
        text = verdict(random, prose)[1] if request.startswith(b'{"model":"judge') else prose(1260)
        return _reply(next(numbers), request, text)

    class Connection(asyncio.Protocol):
        buffer = b""

        def connection_made(self, transport) -> None:
            self.transport = transport

        def data_received(self, data: bytes) -> None:
            self.buffer += data
            head, gap, body = self.buffer.partition(b"\r\n\r\n")
            if gap and len(body) >= int(_LENGTH.search(head)[1]):
                self.buffer = b""
                arrivals.append(time.perf_counter())
                loop.call_later(latency, self.transport.write, reply_to(body))

    server = await loop.create_server(Connection, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    while await asyncio.to_thread(sys.stdin.readline):
        print(len(arrivals), arrivals[-1] + latency - arrivals[0], flush=True)
        arrivals.clear()


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1])))
