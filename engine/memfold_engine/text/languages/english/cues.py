"""Turns of phrase that say what kind of statement a sentence is, whatever its subject."""

import re

from memfold_engine.text.language import Cue, any_of

RELATIVE_TIME = any_of(
    "yesterday|today|tonight|tomorrow|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day",
    r"(?:last|next|this) (?:week|weekend|month|year|night|morning|evening|summer|winter|spring|autumn|fall|\w+day)",
)
HAPPENED = any_of(
    r"(?:i|we)(?:'ve| have)?(?: \w+ly| just| even| also| already)? "
    r"(?:\w\w+(?<!e)ed|went|got|had|took|made|saw|met|bought|won|ran|found|did|wrote|read|began|gave|lost|spent|put|"
    "paid|left|came|brought|built|sold|sent|kept|became|broke|grew|drove|flew|taught|chose|set|done|taken|gone|seen)"
)
HYPOTHETICAL = any_of(r"will|would|could|should|can|let's|\w+'ll|\w+'d")
LASTING = any_of(
    r"favou?rite|prefer\w*|love|hate|always|never|usually|every|decided|chose|plan\w*|named?|called",
    "live|work|born|married|moved?|started|joined|quit|stopped|gave up|no longer",
    "from now on|going forward|in future|dislike|can't stand|(?:don't|do not) like",
)
CHANGE = any_of(
    "no longer|any ?more|gave up|given up|stopped|quit|switch(?:ed|ing)?|changed|moved|instead|now|nowadays|these days",
    "cancel(?:l?ed|l?ing)?|sold|broke up|(?:replac|reschedul|postpon|relocat)(?:ed?|ing)|correction|updated?",
    "ended|resigned|retired|laid off|fired|dropped|discontinued",
    "swap(?:ped|ping)?|call(?:ed|ing)? off|fell through|pushed back",
    r"died|passed away|split up|broken up|divorced|separated|(?:got|gotten) rid of|gave away|given away|renamed",
    r"(?:took|taken) \w+ off|(?:came|come) off|(?:left|lost) (?:my|the|his|her) (?:job|company|team)|used to",
    "i meant|my mistake|i was wrong|scratch that|make that|after all|turn(?:s|ed) out|kidding|joking|never ?mind",
)
FORGET = any_of(
    r"(?<!n't )(?<!dont )(?<!not )(?<!never )(?<!i )(?<!always )(?:forget|disregard|erase|unlearn)(?: about)?",
    r"(?:delete|remove|wipe|scrub|strike|drop)(?=.{0,60} (?:memory|record|notes))",
    r"from (?:your|the) (?:memory|records?|notes)",
    r"(?:don'?t|do not|stop) (?:want you )?(?:to )?(?:stor|sav|keep|remember|record|retain)\w*",
    "off the record",
)
# Forgetting one of these can do harm.
VITAL = Cue(
    "allerg|"
    r"\b(?:intoleran|diagnos|diabet|epilep|asthma|pregnan|medication|prescri|co?eliac|vegan|vegetarian)"
)
REFERS_BACK = re.compile(r"(?:it|its|they|their|he|his|she|her|this|that|these|those)\b", re.I)
FOLLOWS_ON = re.compile(r"(?:which|then|otherwise|in that case|if (?:so|not))\b", re.I)
# A sentence that takes back or limits the one before it.
RETRACTION = re.compile(
    r"\(?(?:(?:but|well|ok|okay|haha|lol|oh),? )?(?:(?:i'm |i was )?(?:just |only )?(?:kidding|joking)|jk|not really|"
    r"scratch that|no,? wait|wait,? no|actually,? no|(?:sorry|oops|no),? i meant?|i meant?|i lied|not any ?more|"
    r"(?:that|this|it)(?:'s| is| was) (?:not true|a lie|a joke|false|wrong)|(?:that|this|it) (?:isn't|wasn't) true|"
    r"only (?:if|when|\w+ (?:it|that|this))|"
    r"unless|except|provided|assuming|as long as|or so|or not|never ?mind|correction|make that)\b",
    re.I,
)
