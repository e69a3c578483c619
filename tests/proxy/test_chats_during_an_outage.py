import asyncio
import threading

import httpx

from memfold_engine.storage import keys
from memfold_engine.storage.database import Database
from memfold_schemas.errors import Unavailable
from memfold_server.proxy.lanes import Lane
from tests.proxy.chats import KEY, Chatter, turns
from tests.support.apps import bearer
from tests.support.processes import Memfold, wait_until
from tests.support.servers import Postgres


def test_chats_go_on_while_the_database_is_down_and_strangers_stay_out(upstream):
    with Postgres(fsync=False) as postgres:
        env = {"MEMFOLD_DATABASE_URL": postgres.url, "MEMFOLD_CHAT_URL": upstream.url}
        with Memfold.serve(env) as server, httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http:
            ana = Chatter(http, "ana")
            postgres.stop()
            assert ana.say("Are you there?").headers["X-Memfold-Memory"] == "unavailable"
            assert ana.say("Are you there?", headers={"Origin": "https://other.example"}).status_code == 403
            postgres.start()
            assert 'memfold_chats_total{memory="unavailable"} 1.0' in http.get("/metrics").text

            database = Database(postgres.url)
            with database.write() as connection:
                http.headers.update(bearer(keys.create(connection, "acme", None, None)[1]))
            database.close()
            assert ana.say("I keep geese.").headers["X-Memfold-Memory"] == "added"
            postgres.stop()
            reply = ana.say("What do I keep?", stream=True)
            assert (reply.status_code, reply.headers["X-Memfold-Memory"]) == (200, "unavailable")
            assert upstream.seen[-1].fields["messages"] == turns("What do I keep?")
            assert ana.say("Let me in.", headers=bearer("unknown")).status_code == 503
            assert "authorization" not in upstream.seen[-1].headers


def test_a_chat_goes_on_while_the_database_hangs_and_is_recorded_afterwards(upstream, postgres_url):
    env = {"MEMFOLD_DATABASE_URL": postgres_url, "MEMFOLD_CHAT_URL": upstream.url, "MEMFOLD_API_KEY": KEY}
    database = Database(postgres_url)
    with (
        Memfold.serve(env | {"MEMFOLD_CHAT_MEMORY_SECONDS": 0.3}) as server,
        httpx.Client(base_url=server.url, headers=bearer(KEY), trust_env=False, timeout=30) as http,
    ):
        ana = Chatter(http, "ana")
        with database.write() as connection:
            connection.exec_driver_sql("LOCK TABLE users")
            reply = ana.say("I keep geese.", stream=True)
            assert (reply.headers["X-Memfold-Memory"], reply.text.endswith("[DONE]\n\n")) == ("unavailable", True)
        assert wait_until(ana.texts) == ["I keep geese.", "Noted."]
    database.close()


def test_calls_that_hang_do_not_pile_up_and_the_lane_opens_when_they_return():
    started, store = [], threading.Event()

    def hang():
        started.append(1)
        store.wait(60)

    async def chats():
        lane = Lane(0.2)
        errors = await asyncio.gather(*(lane.call(hang) for _ in range(100)), return_exceptions=True)
        assert {type(error) for error in errors} == {Unavailable}
        assert len(started) < 10
        store.set()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})
        assert await lane.call(lambda: "memory") == "memory"

    asyncio.run(chats())
