"""A label is what a person would call the texts, in their own words."""

import pytest

from memfold_engine.compression.labels import UNNAMED, label_groups, without_words_of
from memfold_engine.text.words import terms

SUBJECTS = {
    "bee hive": "I opened the bee hive a bit late.|Awful wasps found my bee hive.|The bee hive is a bit damp, awful.",
    "Tromsø": "We fly to Tromsø in March.|Is it dark in Tromsø in March?|My aunt says that Tromsø is dear.",
    "Ottilie": "I must ask Ottilie.|Shall I ask Ottilie first?|I forgot to ask Ottilie again.",
    "Dachboden": "Wir räumen heute endlich den Dachboden auf.|Auf dem Dachboden ist es endlich wieder trocken.|"
    "Ich möchte den Dachboden im Sommer dämmen lassen.",
    "église": "Nous avons visité l'église avec les enfants.|L'église est fermée depuis hier soir.|"
    "Je chante souvent dans une église près de chez moi.",
    "钢琴": "我每天晚上练习钢琴。|女儿的钢琴需要调音了。|这架钢琴是爷爷留下的。",
    "ギター": "昨日ギターを買いました。|ギターの弦が切れました。|弟もギターを弾きます。",
}


@pytest.mark.parametrize(("label", "texts"), SUBJECTS.items(), ids=list(SUBJECTS))
def test_a_label_is_the_repeated_noun_or_name_as_it_was_written(label, texts):
    assert label_groups([texts.split("|")]) == [label]


@pytest.mark.parametrize(("label", "texts"), SUBJECTS.items(), ids=list(SUBJECTS))
def test_erasing_any_text_that_gave_a_label_removes_it(label, texts):
    assert {without_words_of(label, terms(text)) for text in texts.split("|")} == {UNNAMED}


@pytest.mark.parametrize(
    "texts",
    [
        "Thanks a lot, Ben!|That helps a bit, thanks Ben.|A lot better, thanks.|See you in a bit.",
        "Vielen Dank, das ist ja wirklich prima!|Danke, prima, dann bis morgen.|Hallo, vielen Dank noch einmal!",
        "好的，谢谢你。|谢谢，明天见。|你好，谢谢！",
    ],
)
def test_small_talk_gets_no_label(texts):
    assert label_groups([texts.split("|")], speakers=["Benjamin"]) == [None]
