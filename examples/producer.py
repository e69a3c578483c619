"""Send a few events through Redis, then read them back over HTTP.

Needs `memfold serve` and `memfold worker` running, and MEMFOLD_REDIS_URL set.
"""

import sys
import time

from memfold import Client, MemfoldError, Producer

USER = "example-ana"
WAIT_SECONDS = 30


def main() -> None:
    with Producer() as producer, Client() as client:
        # With ids of your own, running this twice stores each event once.
        ids = [producer.send(USER, "I am allergic to peanuts.", id="m-1", role="user", pinned=True)]
        ids += producer.send_many(
            [
                {"user": USER, "id": "m-2", "role": "user", "text": "I moved to Lisbon last week."},
                {"user": USER, "id": "m-3", "role": "assistant", "text": "How is the new flat?"},
                {"user": USER, "id": "m-4", "role": "user", "text": "Small, but it looks over the river."},
            ]
        )

        # A worker moves events from the stream into SQL, so they show a moment after they are sent.
        deadline = time.monotonic() + WAIT_SECONDS
        while not {event.id for event in client.all_events(USER)} >= set(ids):
            if time.monotonic() > deadline:
                sys.exit("The events are still in Redis. Is `memfold worker` running?")
            time.sleep(0.2)

        print(client.context(USER).text, end="\n\n")
        print(client.recall(USER, "Which city did I move to?", budget=40).text)


if __name__ == "__main__":
    try:
        main()
    except MemfoldError as error:
        sys.exit(str(error))
