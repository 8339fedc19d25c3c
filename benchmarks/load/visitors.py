"""Scripted visitors, who make the requests that the participant's page makes. They only ever reach 127.0.0.1."""

import asyncio
import itertools
import json
import re
import secrets
import socket
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
TIMEOUT_SECONDS = 30
VIEWING = {"watched": 1, "replays": 0, "stalls": 0, "dropped_frames": 0, "hidden_ms": 0, "display_width": 480}
FAILURES = (OSError, EOFError, TimeoutError, ValueError)
PAGE_FILES = Path(__file__).resolve().parents[2] / "studies/static/participant"
STATIC = ["icon.svg", "tokens.css", *(f"participant/{file.name}" for file in PAGE_FILES.glob("*.*"))]
_serials = itertools.count(1000)


@dataclass
class Log:
    seconds: list[float] = field(default_factory=list)  # how long each answer took
    acknowledged: list[int] = field(default_factory=list)  # each answer carries a serial number as its rt_ms
    errors: list[str] = field(default_factory=list)


class Connection:
    """HTTP/1.1, kept open for as long as the server allows. A library's client would cost more than the server."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def request(self, path: str, body: str | None = None) -> bytes:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            if self._streams and self._streams[0].at_eof():
                self.close()
            reader, writer = self._streams = self._streams or await asyncio.open_connection(HOST, self._port)
            head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: {HOST}\r\n"
            if body is not None:
                kind = "text/plain" if body.startswith("{") else "application/x-www-form-urlencoded"
                head += f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\n"
            writer.write(f"{head}\r\n{body or ''}".encode())
            reply = await reader.readuntil(b"\r\n\r\n")
            if length := re.search(rb"Content-Length: (\d+)", reply):
                content = await reader.readexactly(int(length[1]))
            else:
                content = b""
                while size := int(await reader.readline(), 16):
                    content += (await reader.readexactly(size + 2))[:-2]
        if b"Connection: close" in reply:
            self.close()
        if reply[9:12] != b"200":
            raise ValueError(f"status {reply[9:12].decode()}")
        return content

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


class Visitor:
    def __init__(self, port: int, link: str, log: Log, *, clips: bool) -> None:
        """With `clips` it also fetches the scripts, the styles and every clip."""
        self.connection, self._link, self._log, self._clips = Connection(port), link, log, clips
        self.stage: dict[str, Any] = {"kind": "end"}

    async def start(self) -> None:
        get = self.connection.request
        protocol = re.search(rb'"protocol": "(\w+)"', await get(self._link))
        if protocol is None:
            raise ValueError("turned away")
        for name in STATIC if self._clips else ():
            await get(f"/static/{name}")
        form = f"visitor={secrets.token_hex(16)}&protocol={protocol[1].decode()}"
        self.base = json.loads(await get(self._link + "start", form))["url"]
        await get(self.base)
        self.stage = json.loads(await get(self.base + "resume", ""))["stage"]
        await self._fetch([f"{self.base}media/0/0", *self.stage["preload"]])

    async def answer(self) -> None:
        serial = next(_serials)
        fields = {"choice": [str(serial % 2)], "confidence": ["2"]}
        sent = {"position": self.stage["position"], "fields": fields, "rt_ms": serial}
        began = time.perf_counter()
        reply = await self.connection.request(self.base + "answer", json.dumps(sent | {"viewing": VIEWING}))
        self._log.seconds.append(time.perf_counter() - began)
        self._log.acknowledged.append(serial)
        self.stage = json.loads(reply)["stage"]
        await self._fetch(self.stage.get("preload", []))

    async def _fetch(self, addresses: list[str]) -> None:
        for address in addresses if self._clips else ():
            await self.connection.request(address)


class SlowDownload:
    """Takes 10 kB a second. Loopback's huge segments would hide a stall, so it asks for those of a real network."""

    def __init__(self, port: int, path: str) -> None:
        self._socket, self.received = socket.socket(), 0
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self._socket.settimeout(TIMEOUT_SECONDS)
        self._socket.connect((HOST, port))
        self._socket.sendall(f"GET {path} HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode())

    async def run(self) -> None:
        self._socket.setblocking(False)
        while chunk := await asyncio.get_running_loop().sock_recv(self._socket, 2000):
            self.received += len(chunk)
            await asyncio.sleep(0.2)

    def close(self) -> None:
        self._socket.close()
