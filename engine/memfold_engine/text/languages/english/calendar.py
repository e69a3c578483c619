"""The English words by which a query names days."""

from memfold_engine.text.calendar import Calendar

CALENDAR = Calendar(
    months="jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)? oct(?:ober)? "
    "nov(?:ember)? dec(?:ember)?",
    weekdays="monday tuesday wednesday thursday friday saturday sunday",
    units="days? weeks? months? years?",
    counts="one|a two three four five six seven eight nine ten eleven twelve",
    forms=(
        "<day>(?:st|nd|rd|th)? (?:of )?<month>(?:,? ?<year>)?",
        "<month> <day>(?:st|nd|rd|th)?(?:,? ?<year>)?",
        "<month>,? (?:of )?<year>",
        # "May" and "April" are other things too, so a month alone needs a word before it.
        "(?:in|during|last|this|early|late|mid|(?:start|beginning|middle|end|week|month) of)[ -]<month>(?!'s|,? [0-9])",
        "(?:in|during) <year>",
        "<year>-<month>-<day>",
        "(?<!every )(?<!each )(?<!next )<weekday>",
        "<count> <unit> (?:ago|back)",
    ),
    phrases={
        "today|tonight|this (?:morning|afternoon|evening)": ("day", 0),
        "yesterday|last night": ("day", -1),
        "day before yesterday": ("day", -2),
        "this week": ("week", 0),
        "(?:last|past) week(?! of)": ("week", -1),
        "(?:last|past|(?:at|over) the) weekend(?! of)": ("weekend", -1),
        "this month": ("month", 0),
        "(?:last|past) month(?! of)": ("month", -1),
        "this year": ("year", 0),
        "last year(?! of)": ("year", -1),
    },
    present="now|nowadays|current(?:ly)?|these days|at the moment|at present|still|latest|any ?more",
)
