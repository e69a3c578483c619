import pytest

from tests.support.engines import Memory
from tests.support.llm import ScriptedLlm

DIARY = [
    "I adopted a greyhound called Pixel, and honestly it has been such a lovely thing for the whole house.",
    "I paid 340 euros for a used cello, which felt like rather a lot at the time, to be quite honest.",
    "I planted twelve tomato seedlings on the balcony, and now all I can do is wait and see how they get on.",
    "I signed a lease on a flat in Braga, after what seemed like a hundred viewings all over the place.",
    "I passed my forklift exam on Monday, so that is one less thing to be worrying about this spring.",
    "I lent my kayak to Henrique, and we will have to wait and see whether it ever comes back again.",
]


@pytest.fixture
def llm():
    with ScriptedLlm() as server:
        yield server


@pytest.fixture
def diary(make_engine, llm):
    """Makes a memory that holds DIARY, too long for a budget of 100, and whose engine uses the scripted LLM."""

    def make(texts=DIARY, user="ana", **settings):
        memory = Memory(make_engine(**{"llm_url": llm.url, "keep_recent": 0} | settings), user)
        times = (f"2023-05-24T10:{n // 60:02}:{n % 60:02}Z" for n in range(len(texts)))
        memory.send([{"id": f"e{n}", "speaker": "Ana", "text": t, "time": next(times)} for n, t in enumerate(texts)])
        return memory

    return make
