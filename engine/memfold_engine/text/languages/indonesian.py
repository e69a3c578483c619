"""Indonesian."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="id",
    first_person=word_set(normalise("saya aku kami kita")),
    second_person=word_set(normalise("kamu anda kalian")),
    third_person=word_set(normalise("beliau mereka")),
    demonstratives=word_set(normalise("ini itu tersebut")),
    negations=word_set(normalise("tidak bukan belum jangan tanpa nggak gak")),
    small_talk=word_set(normalise("terima kasih makasih oke baik bagus mantap wkwk")),
    yes_words=word_set(normalise("iya betul")),
    change=any_of(
        r"tidak (?:\w+ ){0,3}lagi|sudah tidak|sekarang|pindah|berhenti|(?:di|mem)?batal(?:kan)?|(?:di|meng)?ganti",
        "berubah|dijual|ditunda|meninggal|putus|maksud saya|maksudku|bercanda",
    ),
    relative_time=any_of(
        "kemarin|hari ini|besok|lusa|(?:minggu|bulan|tahun) (?:lalu|depan|ini)|senin|selasa|rabu|kamis|jumat",
        "sabtu|hari minggu",
    ),
    vital=Cue(r"alergi|\b(?:hamil|asma|obat)\b"),
    lasting=any_of("selalu|tidak pernah|jangan pernah|mulai sekarang|suka|benci|biasanya|setiap|tinggal di|bekerja"),
    yes_or_no=re.compile(r"(?:iya|betul|tidak|bukan|belum)\b", re.I),
    open_question=re.compile(r"\b(?:siapa|kapan|(?:di|ke|yang) mana|mengapa|kenapa|bagaimana|berapa)\b", re.I),
)
