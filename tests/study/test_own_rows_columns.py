"""What the prover made of a formulation's rows, in a study's table."""

import placebots


def test_a_study_keeps_what_became_of_the_rows(store):
    own = placebots.OwnRows(5, 1, 2).to_dict() | {"refuted": ["corner"]}
    store([("mine.py:branch-and-cut", "a", 1, {"own_rows": own}), ("other", "a", 1)])
    runs = placebots.load_runs("out")
    assert runs["own_rows"].fillna("").tolist() == ["5 proved, 2 used, 1 refuted, 1 undecided", ""]
    assert runs["own_rows_used"].fillna(-1).tolist() == [2, -1]
