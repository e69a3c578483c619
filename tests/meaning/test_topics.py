import pytest

from tests.meaning.histories import SUBJECTS, chatter, compressed, stamped
from tests.support.engines import Memory

LOOSELY_WORDED = [
    "My puppy chewed a slipper|The vet vaccinated our dog|I walk the dog in the park|Our terrier barks at the postman|"
    "I bought a new leash for the dog|The puppy is learning to sit|Dog food has become expensive|"
    "The groomer trimmed the dog's claws|My dog hates baths|We took the puppy to obedience class",
    "I practise piano scales daily|My piano teacher gave me a Chopin waltz|The piano needs tuning|"
    "I played a Bach prelude at the recital|Reading sheet music is getting easier|I learned new jazz chords|"
    "The left hand of this sonata is hard|I bought a metronome for my music|My piano has a sticky key|"
    "I recorded myself playing a Mozart piece",
    "I booked a flight to Tokyo|Our hotel in Kyoto is near a temple|I need a Japan rail pass|"
    "The trip to Osaka takes three days|I am packing for the Japan holiday|We land at Narita airport|"
    "I changed euros to yen for the trip|We want to visit Mount Fuji|The bullet train goes to Hiroshima|"
    "I bought a travel guide to Tokyo",
    "I baked sourdough bread|The dough did not rise|I feed my starter with rye flour|The oven burnt the loaf|"
    "I knead the dough by hand|My baguettes had a crisp crust|I ran out of yeast|Brioche needs butter and flour|"
    "I baked cinnamon rolls|The bread proofs overnight",
    "I filed my tax return|My accountant found a deduction|The tax office sent a refund|I owe tax on my invoices|"
    "I keep receipts for business expenses|The VAT payment is due|My pension lowers my taxable income|"
    "The tax audit went smoothly|I missed a tax deadline|My payslip shows the wrong tax code",
]
UNRELATED = (
    "volcano violin tariff penguin algebra saddle comet yoghurt senate glacier origami diesel sonnet kidney lantern "
    "karate mortgage tulip submarine pharaoh wifi cactus ballet plumbing chess monsoon denim vaccine lighthouse tango "
    "quartz espresso verdict hammock radar beehive fresco marathon battery monastery passport octopus cement poker "
    "shampoo telescope harvest subway grammar trophy pillow auction fossil helmet karaoke ladder magnet nutmeg orbit "
    "parade quilt rodeo sauna tattoo umbrella vineyard wrench xylophone yacht zipper anchor bakery census dentist "
    "elevator ferret gospel hockey insomnia jury kite lipstick mosquito notary oxygen podcast quarry robot satire "
    "tractor uranium visa wedding yoga zodiac avalanche bitcoin chimney drought eyebrow"
).split()


def topics_of(memory):
    return {note.topic_id: note.topic for note in memory.version().notes if note.topic_id}


def in_turn(subjects):
    return [f"{text}." for texts in zip(*(own.split("|") for own in subjects), strict=True) for text in texts]


@pytest.mark.parametrize("method", ["kmeans", "hdbscan"])
@pytest.mark.parametrize(
    ("texts", "budget"),
    [(chatter(200), 400), (chatter(300), 2500), (in_turn(LOOSELY_WORDED), 250)],
    ids=["tight", "roomy", "loosely worded"],
)
def test_five_subjects_stay_five_topics_with_their_labels(make_engine, method, texts, budget):
    memory, events, seen = Memory(make_engine(clustering=method)), stamped(texts), []
    size = len(events) // 10
    for start in range(0, len(events), size):
        compressed(memory, events[start : start + size], budget)
        seen.append(topics_of(memory))
    assert len(seen[-1]) == 5, seen
    assert all(topics == seen[-1] for topics in seen[6:]), seen


@pytest.mark.parametrize("method", ["kmeans", "hdbscan"])
@pytest.mark.parametrize("budget", [150, 5000])
def test_unrelated_events_get_no_topic(make_engine, method, budget):
    memory = Memory(make_engine(clustering=method))
    assert compressed(memory, stamped([word.title() for word in UNRELATED]), budget).notes
    assert topics_of(memory) == {}


def test_identical_events_become_one_note(memory, style):
    context = compressed(memory, stamped(["I water the ferns on Sundays."] * 200, style), 200, rounds=2)
    assert [len(note.sources) for note in context.notes] == [200]
    assert len(topics_of(memory)) <= 1


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_a_few_events_stay_as_they_are(memory, count):
    context = compressed(memory, stamped(chatter(5)[:count]), 200)
    assert [(note.text, note.topic) for note in context.notes] == [(text, None) for text in chatter(5)[:count]]


def test_a_small_context_is_an_overview_of_every_topic(memory, style):
    one_after_another = [text for at in range(5) for text in chatter(150)[at::5]]
    compressed(memory, stamped(one_after_another, style), 900)
    assert len({note.topic for note in memory.context(220).notes} - {None}) == len(SUBJECTS)


def test_old_days_roll_up_into_weeks_and_months(memory):
    context = compressed(memory, stamped(chatter(300)), 2000)
    assert {note.period for note in context.notes} == {"day", "week", "month"}
    assert context.notes[0].period == "month"
    assert context.notes[-1].period == "day"
    assert all(note.kind == "digest" for note in context.notes if note.period != "day")
