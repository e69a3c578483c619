from memfold import Client
from tests.llm.conftest import DIARY
from tests.support.inspector import KEY, Page, event
from tests.support.llm import ScriptedLlm
from tests.support.processes import Memfold


def test_the_page_follows_a_workers_run_and_shows_its_summary_item_by_item(browser, postgres_url, redis_url):
    stores = {"MEMFOLD_DATABASE_URL": postgres_url, "MEMFOLD_REDIS_URL": redis_url, "MEMFOLD_API_KEY": KEY}
    with ScriptedLlm() as llm:
        env = stores | {"MEMFOLD_LLM_URL": llm.url, "MEMFOLD_KEEP_RECENT": 0}
        with Memfold.serve(env) as server, Client(server.url, KEY) as client:
            for n, text in enumerate(DIARY):
                client.send("ana", text, id=f"e{n}", speaker="Ana", time=f"2023-05-24T10:0{n}:00Z")
            page = Page(browser, server.url, user="ana")
            page.press("Why", event("e1"))
            page.wait_for(".verdict", "not processed yet")
            page.press("Why", event("e1"))
            client.compress("ana", 100)
            page.wait_for(".banner", "waiting for a worker")
            llm.hang()
            with Memfold.worker(env, "--concurrency", 1):
                page.wait_for(".banner", "under way")
                llm.wake()
                page.wait_for("#notice", "made version 1")
                items = [note.text for note in client.context("ana").notes if note.item]
                assert page.wait_for(".summaries .note > .text") == items
                assert page.texts(f".summaries .pair:has({event('e1')}) .text") == [
                    "paid 340 euros for a used cello",
                    DIARY[1],
                ]
                page.press("Why", f".summaries {event('e1')}")
                page.wait_for(".verdict", "summarised")

                page.press("Correct", event("e1"))
                page.type("#question textarea", DIARY[1].replace("340", "430"))
                page.answer("Save")
                page.wait_for_no(".note", "340")
                page.press("Compress now")
                page.wait_for(".summaries .note", "paid 430 euros")
                page.press("Runs")
                assert page.wait_for("#runs td", "call")
