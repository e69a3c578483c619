from benchmarks import chaos


def test_nothing_is_lost_to_one_fault_of_each_kind():
    report = chaos.run(seed=1, event_count=600, user_count=4, fault_count=len(chaos.FAULTS))
    assert (report["violations"], report["events"], report["users"]) == ([], 600, 4)
