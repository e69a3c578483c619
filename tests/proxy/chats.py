"""One user's side of a chat through the proxy."""

from typing import NamedTuple

import httpx

KEY, UPSTREAM_KEY = "key-of-memfold", "key-of-the-model-server"
CHAT = "/v1/chat/completions"


def turns(*texts):
    """Messages that alternate from the user's. A dict is taken as it is."""
    roles = "user", "assistant"
    return [text if isinstance(text, dict) else {"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


class Chatter(NamedTuple):
    http: httpx.Client
    user: str

    def body(self, *texts, **fields):
        return {"model": "any", "user": self.user, "messages": turns(*texts)} | fields

    def say(self, *texts, headers=None, **fields):
        return self.http.post(CHAT, json=self.body(*texts, **fields), headers=headers)

    def stream(self, *texts):
        return self.http.stream("POST", CHAT, json=self.body(*texts, stream=True))

    def events(self):
        return self.http.get(f"/v1/users/{self.user}/events").raise_for_status().json()["events"]

    def texts(self):
        return [event["text"] for event in self.events()]
