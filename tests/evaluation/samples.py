"""Invented records in the shapes of the published LoCoMo and LongMemEval files."""

import json
from pathlib import Path

from memfold_server.cli.question_files.reading import open_cases


def read_cases(file, **options):
    with open_cases(str(file), **options) as cases:
        return list(cases)


def saved(*records):
    Path("set.json").write_text(json.dumps(records, indent=2))
    return "set.json"


def locomo():
    photo = {"img_url": ["cake.jpg"], "blip_caption": "a photo of a lemon cake", "query": "baking"}
    return {
        "sample_id": "conv-1",
        "conversation": {
            "speaker_a": "Ana",
            "speaker_b": "Ben",
            "session_10_date_time": "12:05 am on 3 November, 2023",
            "session_10": [
                {"speaker": "Ben", "dia_id": "D10:1", "text": "I made this for Jo.", **photo},
                {"speaker": "Ana", "dia_id": "D10:2", "text": "", "blip_caption": "a photo of a kayak"},
            ],
            "session_2_date_time": "4:30 pm on 9 February, 2022",
            "session_2": [
                {"speaker": "Ana", "dia_id": "D2:1", "text": "I adopted a greyhound called Pip."},
                {"speaker": "Ben", "dia_id": "D2:2", "text": "I started learning the cello."},
            ],
            "session_11_date_time": "9:00 am on 4 December, 2023",
        },
        "qa": [
            {"question": "What dog has Ana?", "answer": "A greyhound", "evidence": ["D2:1"], "category": 4.0},
            {"question": "When did Ben take up music?", "answer": 2022, "evidence": ["D2:2; D10:1"], "category": 2},
            {"question": "Does Ana like animals?", "answer": "Yes; she has a dog", "evidence": [], "category": 3},
            {"question": "What dog has Ben?", "adversarial_answer": "A greyhound", "evidence": ["D2:1"], "category": 5},
        ],
        "observation": {"session_2_observation": {"Ana": [["Ana owns a dog.", "D2:1"]]}},
        "session_summary": {"session_2_summary": "They caught up."},
    }


def longmemeval(id="q1"):
    filler = [{"role": "user", "content": "Name a prime."}, {"role": "assistant", "content": "Seven."}]
    evidence = [
        {"role": "user", "content": " ", "has_answer": False},
        {"role": "user", "content": "My new bicycle is a Brompton.", "has_answer": True},
    ]
    return {
        "question_id": id,
        "question_type": "single-session-user",
        "question": "Which bicycle did I buy?",
        "answer": "A Brompton",
        "question_date": "2023/06/01 (Thu) 08:15",
        "haystack_session_ids": ["filler", "answer_1", "empty", "filler"],
        "haystack_dates": [f"2023/05/{day} 21:40" for day in ("09 (Tue)", "02 (Tue)", "10 (Wed)", "11 (Thu)")],
        "haystack_sessions": [filler, evidence, [], filler],
        "answer_session_ids": ["answer_1"],
    }
