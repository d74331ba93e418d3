from xslot.text.utterance import Utterance
from xslot.text.wording import wording
from xslot_plugin.scaffold.holdout import hold_out


def rows(language, intent, numbers):
    return [
        Utterance.from_text(f"{intent} {n // 2}{'?' * (n % 2)}", language, intent) for n in numbers
    ]


def texts(utterances):
    return {wording(each.text) for each in utterances}


def test_about_a_tenth_is_held_out_and_shares_no_wording_with_train():
    train, dev = hold_out(rows("en", "a", range(2000)))
    assert 160 < len(dev) < 240 and len(train) + len(dev) == 2000
    assert not texts(train) & texts(dev)


def test_other_data_and_another_order_move_no_row():
    first = rows("en", "a", range(600)) + rows("en", "b", range(300))
    more = rows("de", "c", range(500)) + rows("en", "a", range(600, 30_000)) + first[::-1]
    assert texts(hold_out(more)[1]) & texts(first) == texts(hold_out(first)[1]) != set()


def test_rare_labels_and_small_languages_keep_their_rows():
    rare = [row for n in range(100) for row in rows("en", f"rare{n}", [0])]
    rare += [
        Utterance.from_tokens([f"x{n}"], [f"B-{n}"], intent="a", language="en") for n in range(100)
    ]
    _, dev = hold_out(rows("en", "a", range(1000)) + rare + rows("de", "c", range(0, 98, 2)))
    assert dev and {(row.language, row.intent, row.tags) for row in dev} == {("en", "a", None)}


def test_too_small_a_dev_set_is_none():
    few = rows("en", "a", range(100))
    assert hold_out(few) == (few, [])
