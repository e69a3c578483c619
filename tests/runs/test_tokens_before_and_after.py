def assert_comparable(memory):
    for version in memory.versions():
        # The last line has no line break.
        assert version.source_tokens - version.tokens in (0, 1)


def test_a_history_that_fits_has_as_many_tokens_before_as_after(each_memory):
    times = ["02T09:00:00Z", "05T09:00:00Z", "02T23:30:00-08:00", "03T01:00:00+09:00", "05T10:00:00Z", "01T09:00:00Z"]
    events = [
        {"id": str(at), "text": f"I ran {at + 2} km.", "time": f"2025-03-{time}"} for at, time in enumerate(times)
    ]
    for start in (0, 2, 4):
        each_memory.send(events[start : start + 2])
        each_memory.compress()
        assert_comparable(each_memory)
    each_memory.roll_back(1)
    for erased in "130":
        each_memory.erase(event=erased)
        assert_comparable(each_memory)
        each_memory.compress()
        assert_comparable(each_memory)
    assert each_memory.row().source_tokens == each_memory.version().source_tokens
