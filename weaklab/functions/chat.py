"""Asking an OpenAI-compatible chat endpoint. The key exists only in here, while it is asked."""

from __future__ import annotations

import os
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

import httpx

from weaklab.core.errors import FunctionError, InputError
from weaklab.core.progress import working
from weaklab.core.wording import counted

if TYPE_CHECKING:
    from weaklab.functions.prompt import Prompt
    from weaklab.store.answers import Answers

_FIRST_WAIT, _LONGEST_BACKOFF, _LONGEST_WAIT = 0.5, 8, 120  # seconds
_PASSING = (408, 409, 429)  # and every status from 500 on
_NO_CREDIT = {"insufficient_quota", "credit_balance_exhausted"}
_ABOUT_ONE_PROMPT = {"context_length_exceeded", "content_filter", "invalid_prompt"}
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and may be part of any word
_ADVICE = {401: "Check key_variable= and its key.", 404: "Check url= and model=."}


class _PassingError(FunctionError):
    """A failure that is worth another try, after `wait` seconds if the server says how long."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Chat:
    def __init__(self, function: Prompt, answers: Answers) -> None:
        self._function, self._answers, self._key = function, answers, _key(function)
        self._address = function.url.rstrip("/").removesuffix("/chat/completions")
        self._address += "/chat/completions"
        self._stopped, self._turn = threading.Event(), threading.Lock()

    def ask(self, prompts: dict[str, str]) -> None:
        """Store each prompt's answer under its digest, until the calls run out or one fails."""
        function, waiting = self._function, iter(prompts.items())
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
        with (
            httpx.Client(headers=headers, timeout=function.timeout, limits=limits) as client,
            working("Asking", len(prompts)) as advance,
            ThreadPoolExecutor(function.concurrency) as pool,
        ):
            try:
                threads = range(min(function.concurrency, len(prompts)))
                for job in [pool.submit(self._work, client, waiting, advance) for _ in threads]:
                    job.result()
            finally:
                self._stopped.set()

    def _work(self, client: httpx.Client, waiting: Iterator[tuple[str, str]], advance: Any) -> None:
        try:
            while True:
                with self._turn:
                    digest, prompt = next(waiting, ("", ""))
                if not digest or (answer := self._answer(client, prompt)) is None:
                    return
                self._answers.add(digest, answer)
                with self._turn:
                    advance()
        except BaseException:
            self._stopped.set()
            raise

    def _answer(self, client: httpx.Client, prompt: str) -> str | None:
        """None if there are no calls left, or another thread has failed."""
        function, tries, wait = self._function, 0, 0.0
        while not self._stopped.wait(wait) and self._answers.spend(function.max_calls):
            try:
                return self._request(client, prompt)
            except _PassingError as error:
                backoff = min(_FIRST_WAIT * 2 ** min(tries, 10), _LONGEST_BACKOFF)
                wait = error.wait or backoff * random.SystemRandom().uniform(0.75, 1)
                tries += 1
                if tries > function.retries or wait > _LONGEST_WAIT:
                    raise FunctionError(
                        f"{error} It gave up after {counted(tries, 'attempt')}. Its answers so far "
                        "are kept: apply it again when the server is ready."
                    ) from None
        return None

    def _request(self, client: httpx.Client, prompt: str) -> str:
        function = self._function
        body = function.body | {"messages": [{"role": "user", "content": prompt}]}
        try:
            response = client.post(self._address, json=body)
        except httpx.HTTPError as error:
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                self._answers.refund()
            raise _PassingError(self._about(f"no answer ({error!r})")) from None
        if not response.is_success:
            self._answers.refund()
            return self._refused(response)
        try:
            content = response.json()["choices"][0]["message"].get("content") or ""
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            return self._without_key(content.encode(errors="replace").decode())
        except (ValueError, LookupError, TypeError, AttributeError):
            problem = self._about("something other than a chat completion")
            raise FunctionError(f"{problem} Check url=, which usually ends in /v1.") from None

    def _refused(self, response: httpx.Response) -> str:
        """Raise, unless only this prompt is at fault, whose answer is then empty."""
        status, fault = response.status_code, _fault(response)
        codes = {str(fault.get("code")), str(fault.get("type"))}
        if status == 413 or codes & _ABOUT_ONE_PROMPT:
            return ""
        # A server that rejects a key may quote a part of it.
        said = "" if status in (401, 403) else self._without_key(str(fault.get("message", "")))
        problem = self._about(f"HTTP {status}" + (f" ({said[:200]!r})" if said else ""))
        is_passing = (status in _PASSING or status >= 500) and not codes & _NO_CREDIT
        verdict = response.headers.get("x-should-retry")
        if verdict == "true" or (is_passing and verdict != "false"):
            raise _PassingError(problem, _wait_asked_for(response.headers))
        advice = _ADVICE.get(status, "Put that right and apply it again.")
        raise FunctionError(f"{problem} {advice}")

    def _about(self, what: str) -> str:
        return self._without_key(f"{self._function.name} got {what} from {self._address}.")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _key(function: Prompt) -> str:
    """No error repeats the variable's name, which may be a key given in its place."""
    if function.key_variable is None:
        return ""
    key = os.environ.get(function.key_variable, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InputError(
            f"{function.name} finds no key in the environment variable that its key_variable= "
            "names. Set that variable to the key alone, on one line."
        )
    return key


def _fault(response: httpx.Response) -> dict[str, Any]:
    with suppress(ValueError, AttributeError):
        body = response.json()
        fault = body.get("error", body)
        return fault if isinstance(fault, dict) else {"message": fault}
    return {}


def _wait_asked_for(headers: httpx.Headers) -> float | None:
    """In seconds. `Retry-After` holds a number of them, or a date."""
    readings = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for reading in readings:
        with suppress(KeyError, ValueError):
            return wait if (wait := reading()) > 0 else None
    return None
