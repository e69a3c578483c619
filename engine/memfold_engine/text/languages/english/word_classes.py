"""The closed word classes of English."""

from memfold_engine.text.language import word_set

FIRST_PERSON = word_set("i i'm i've i'd i'll im ive me my mine myself we we're we've we'd we'll us our ours ourselves")
SECOND_PERSON = word_set("you you're you've you'd you'll your yours yourself yourselves u ur ya y'all")
THIRD_PERSON = word_set(
    "he he'd he'll him his himself she she'd she'll her hers herself it it'll its itself "
    "they they're they've they'd they'll them their theirs themselves"
)
AUXILIARIES = word_set(
    "am is are was were be been being have has had having do does did doing will would shall should can could "
    "might must gonna wanna gotta"
)
NEGATED_AUXILIARIES = word_set(
    "isn't aren't wasn't weren't haven't hasn't hadn't don't doesn't didn't won't wouldn't shouldn't can't cannot "
    "couldn't mustn't ain't isnt arent wasnt havent hasnt dont doesnt didnt wont wouldnt cant couldnt"
)
NEGATIONS = NEGATED_AUXILIARIES | word_set("not no never none nothing nobody neither nor without")
DETERMINERS = word_set("a an the this that these those some any each every all both either such another other own")
PREPOSITIONS = word_set(
    "about above across after against along among around as at before behind between by down during for from in into "
    "of off on onto out over since through to toward towards under until up upon with within"
)
CONJUNCTIONS = word_set("and but or so yet because if than then though although while whether")
QUESTION_WORDS = word_set("what which who whom whose when where why how")

# Search terms leave these out and the index stores terms, so a change to this set or to VERB_OF needs a new index.
FUNCTION_WORDS = frozenset().union(
    FIRST_PERSON,
    SECOND_PERSON,
    THIRD_PERSON,
    AUXILIARIES,
    NEGATED_AUXILIARIES,
    DETERMINERS,
    PREPOSITIONS,
    CONJUNCTIONS,
    QUESTION_WORDS,
    word_set("not no nor there here very too also just really quite much more most"),
)

# Words that keep a conversation going and say nothing that would be asked about later.
PLEASANTRIES = word_set(
    "hi hey hello bye goodbye thanks thank please welcome congrats congratulations cheers sorry "
    "wow whoa woah oh ooh ah aw aww um uh hmm haha hahaha lol lmao omg yay btw "
    "yes yeah yep yup yea ok okay sure alright well right indeed certainly absolutely definitely totally exactly anyway"
)
# General praise and feeling, which fits any subject.
PRAISE = word_set(
    "good great nice cool awesome amazing wonderful fantastic incredible lovely beautiful gorgeous stunning "
    "excellent perfect brilliant super fun sweet interesting exciting excited glad happy helpful important special "
    "appreciate sounds sound looks"
)
SMALL_TALK = PLEASANTRIES | PRAISE
VAGUE_WORDS = word_set(
    "bit lot lots thing things stuff kind sort ways times day days week weeks month months year years hour hours "
    "minute minutes morning afternoon evening night weekend moment moments couple rest end idea ideas question "
    "questions point part something anything everything someone anyone everyone photo picture pic "
    "january february march april may june july august september october november december "
    "mondays tuesdays wednesdays thursdays fridays saturdays sundays mr mrs"
)

_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
NUMBER_WORDS = {word: str(value) for value, word in enumerate(f"{_COUNTING} seventeen eighteen nineteen".split())}
NUMBER_WORDS |= {
    word: str(tens * 10) for tens, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)
}
NUMBER_WORDS |= {word: word for word in word_set("hundred thousand million billion dozen half")}
NUMBER_WORDS |= {"twice": "2", "second": "2", "third": "3", "fourth": "4", "fifth": "5"}
# "One" is more often a pronoun than a count.
del NUMBER_WORDS["one"]

# A stemmer leaves these apart from their verbs, so "what did I buy" would miss "I bought".
_PAST_FORMS = (
    "ate:eat became:become began:begin bought:buy broke:break brought:bring built:build came:come caught:catch "
    "chose:choose drank:drink drew:draw drove:drive felt:feel flew:fly forgot:forget found:find gave:give given:give "
    "gone:go got:get grew:grow heard:hear held:hold kept:keep knew:know lent:lend lost:lose made:make met:meet "
    "paid:pay ran:run rode:ride said:say sang:sing saw:see seen:see sent:send slept:sleep sold:sell spent:spend "
    "spoke:speak swam:swim taken:take taught:teach threw:throw told:tell took:take went:go won:win wore:wear "
    "written:write wrote:write"
)
VERB_OF = dict(pair.split(":") for pair in _PAST_FORMS.split())
