"""Connections to one daemon, made directly or through a proxy, and kept for the next request."""

from __future__ import annotations

import base64
import contextlib
import functools
import http.client
import ipaddress
import os
import select
import socket
import ssl
import time
import urllib.request
from collections.abc import Iterator
from urllib.parse import SplitResult, unquote, urlsplit

CONNECT_SECONDS = 10
MOST_IDLE_SECONDS = 5  # well within any server's patience, so that it does not close one just as we send on it


def is_this_machine(host: str) -> bool:
    if f".{host}".lower().rstrip(".").endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(socket.getaddrinfo(host, None)[0][4][0])
    except OSError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _login(header: str, url: SplitResult) -> dict[str, str]:
    pair = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    return {} if pair == ":" else {header: f"Basic {base64.b64encode(pair.encode()).decode()}"}


def _find_proxy(url: SplitResult) -> SplitResult | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    # A proxy would learn the token, and could not reach this machine.
    if not proxy or is_this_machine(url.hostname or "") or urllib.request.proxy_bypass(url.netloc.rpartition("@")[2]):
        return None
    return urlsplit(proxy if "://" in proxy else f"http://{proxy}")


def _has_news(connection: http.client.HTTPConnection) -> bool:
    """On an idle connection, that can only be its end."""
    watch = select.poll()
    watch.register(connection.sock, select.POLLIN)
    return bool(watch.poll(0))


class Connections:
    """Safe to share between threads. A child of fork makes its own."""

    def __init__(self, url: str, verify: ssl.SSLContext | bool) -> None:
        self._url, self._verify = urlsplit(url), verify
        self._proxy = _find_proxy(self._url)
        self._idle: list[tuple[int, float, http.client.HTTPConnection]] = []  # by which process, and since when
        self.headers = _login("Authorization", self._url)  # for each request
        self.prefix = self._url.path.rstrip("/")  # before each request's path
        if self._proxy and self._url.scheme == "http":
            self.headers |= _login("Proxy-Authorization", self._proxy)
            self.prefix = without_password(url).rstrip("/")

    @contextlib.contextmanager
    def borrow(self) -> Iterator[http.client.HTTPConnection]:
        """The block must read its reply to the end, or raise."""
        connection = self._take_idle() or self._connect()
        try:
            yield connection
        except BaseException:
            connection.close()  # which also tells the daemon to stop the work
            raise
        if connection.sock:
            self._idle.append((os.getpid(), time.monotonic(), connection))

    def close(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def _take_idle(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                process, since, connection = self._idle.pop()
            except IndexError:
                return None
            if process == os.getpid() and time.monotonic() - since < MOST_IDLE_SECONDS and not _has_news(connection):
                return connection
            connection.close()

    @functools.cached_property
    def _tls(self) -> ssl.SSLContext:
        if isinstance(self._verify, ssl.SSLContext):
            return self._verify
        context = ssl.create_default_context(cafile=None if isinstance(self._verify, bool) else self._verify)
        if not self._verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    def _connect(self) -> http.client.HTTPConnection:
        url, first = self._url, self._proxy or self._url
        schemes = {url.scheme, first.scheme}
        if not (url.hostname and first.hostname and schemes <= {"http", "https"}):
            raise http.client.InvalidURL("the daemon's URL, and any proxy's, must start with http:// or https://")
        if self._proxy and schemes == {"https"}:
            raise http.client.InvalidURL("the proxy before an https:// daemon must be an http:// one")
        host, port = first.hostname, first.port or (443 if first.scheme == "https" else 80)
        connection = (
            http.client.HTTPSConnection(host, port, timeout=CONNECT_SECONDS, context=self._tls)
            if "https" in schemes
            else http.client.HTTPConnection(host, port, timeout=CONNECT_SECONDS)
        )
        if self._proxy and url.scheme == "https":
            connection.set_tunnel(url.hostname, url.port or 443, _login("Proxy-Authorization", self._proxy))
        connection.connect()
        connection.sock.settimeout(None)  # the daemon's --timeout bounds the work
        return connection
