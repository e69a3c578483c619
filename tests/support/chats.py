"""Short chats for tests that need a few chosen turns among many others."""

from datetime import UTC, datetime, timedelta

_START = datetime(2025, 3, 3, 9, tzinfo=UTC)
_ERRANDS = [
    "I repotted the fig tree in a 40 litre terracotta tub.",
    "Marta lent me her copy of Middlemarch for the winter.",
    "The library on Quay Street now opens until 8 on Fridays.",
    "My nephew Tiago came second in the regional chess final.",
    "We walked 14 km along the cliffs from Zennor to St Ives.",
    "I paid 62 euros to have the piano tuned.",
    "Our choir is singing the Fauré Requiem at Easter.",
    "The neighbours adopted a greyhound called Biscuit.",
    "I baked 24 cardamom buns for the school fair.",
    "Ravi is moving to Rotterdam to work on harbour cranes.",
    "The allotment gave us 9 kilos of potatoes this year.",
    "I finished knitting a green jumper in Shetland wool.",
    "Grandad's clock was made in Coventry in 1911.",
    "We saw 3 otters under the bridge at Totnes.",
    "My pottery teacher Ines has an exhibition in Braga.",
    "I sold the old canoe to a man from Exeter for 180 pounds.",
]


def sitting(day, *turns):
    """Events a minute apart. A turn is the user's text, or a dict of fields."""
    fields = [{"text": turn} if isinstance(turn, str) else turn for turn in turns]
    return [{"role": "user", "time": _START + timedelta(days=day, minutes=at)} | turn for at, turn in enumerate(fields)]


def reply(text):
    return {"role": "assistant", "text": text}


def errands(first_day, half):
    """Eight unrelated facts, one on each day. `half` is 0 or 1, and the two halves share no fact."""
    return [event for at, text in enumerate(_ERRANDS[half::2]) for event in sitting(first_day + at, text)]
