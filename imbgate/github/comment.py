"""One comment on the pull request for each gate, edited in place."""

import json
import time
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

MAX_CHARACTERS = 65_000
_LONGEST_WAIT = 60


@dataclass(frozen=True)
class Api:
    url: str
    token: str

    def call(self, method: str, path: str, body: object = None, retry: bool = True) -> tuple[Any, bool]:
        """The answer, and whether it has a next page."""
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "imbgate",
        }
        request = Request(
            self.url + path, None if body is None else json.dumps(body).encode(), headers, method=method
        )
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=30) as response:
                return json.load(response), 'rel="next"' in response.headers.get("Link", "")
        except HTTPError as error:
            wait = _rate_limit_wait(error)
            if not retry or wait is None or wait > _LONGEST_WAIT:
                raise
            time.sleep(wait)
            return self.call(method, path, body, retry=False)


def _rate_limit_wait(error: HTTPError) -> float | None:
    if error.code not in (403, 429):
        return None
    if "retry-after" in error.headers:
        return float(error.headers["retry-after"])
    if error.headers.get("x-ratelimit-remaining") == "0":
        return max(float(error.headers["x-ratelimit-reset"]) - time.time(), 0)
    return _LONGEST_WAIT if error.code == 429 else None


def post(api: Api, repository: str, number: int, key: str, summary: str, links: str) -> None:
    marker = f"<!-- imbgate {key} -->"
    room = MAX_CHARACTERS - len(marker) - len(links) - 100
    if len(summary) > room:
        summary = summary[:room].rpartition("\n")[0] + "\n\nThe rest is in the report.\n"
    # Links follow the heading, where cutting a long summary cannot take them.
    heading, _, rest = summary.partition("\n")
    body = {"body": f"{marker}\n{heading}\n\n{links}\n{rest}"}
    issues = f"/repos/{repository}/issues"
    if earlier := _find(api, f"{issues}/{number}/comments", marker):
        api.call("PATCH", f"{issues}/comments/{earlier}", body)
    else:
        api.call("POST", f"{issues}/{number}/comments", body)


def _find(api: Api, path: str, marker: str) -> int | None:
    """Our own earlier comment. Anyone can copy its marker, so the author must match too."""
    try:
        login = api.call("GET", "/user", retry=False)[0]["login"]
    except HTTPError:
        login = "github-actions[bot]"  # the job's own token may not ask who it is
    for page in count(1):
        comments, more = api.call("GET", f"{path}?per_page=100&page={page}")
        for comment in comments:
            author = (comment.get("user") or {}).get("login")
            if author == login and (comment.get("body") or "").startswith(marker):
                return int(comment["id"])
        if not more:
            break
    return None
