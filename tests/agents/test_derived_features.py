"""The derived features, against what a `View` and a `Game` say."""

import zlib

import numpy as np
import pytest

from manille_agents.neural import features as f
from manille_agents.neural import state_features as s
from manille_agents.neural.architecture import DERIVED, derive, find_inputs
from manille_env import BatchEnv, Encoding
from scenes import positions


def derived(name, rules, rows):
    """The features of each row: (rows, 4, entries per suit), and the shared ones."""
    encoding = Encoding.of(name, rules)
    inputs = find_inputs(encoding, DERIVED)
    entries = derive(encoding, inputs, rows)
    return entries[:, inputs.by_suit], entries[:, inputs.shared]


@pytest.mark.parametrize("rules", ["belgian", "macau", "manille,hand_size=3"])
def test_a_seats_features_say_what_its_view_says(rules):
    for game in (game for seed in range(4) for game in positions(rules, seed)):
        view, ranks = game.view(), game.rules.num_cards // 4
        (blocks,), (shared,) = derived("full", rules, view.observe()[0][None])
        tricks = [*view.tricks, *filter(None, [view.trick])]
        for suit, block in enumerate(blocks):
            held, unseen = (
                [c for c in cards if c // ranks == suit] for cards in (view.hand, view.unseen)
            )
            assert (block[f.HELD], block[f.UNSEEN]) == (len(held), len(unseen))
            assert block[f.MASTERS] == 3 * sum(card > max(unseen, default=-1) for card in held)
            led = [t for t in tricks if t.cards[0] // ranks == suit]
            for offset in range(4):
                seat = (view.seat + offset) % 4
                assert block[f.LED_BY + offset] == f.ONE * sum(t.leader == seat for t in led)
                own = [t.cards[(seat - t.leader) % 4 :][:1] for t in tricks if t not in led]
                discards = sum(card // ranks == suit for cards in own for card in cards)
                assert block[f.DISCARDED_BY + offset] == f.ONE * discards
                if offset:
                    void = set(unseen) <= set(view.cannot_hold(seat))
                    assert block[f.VOID + offset - 1] == f.ONE * void
        trumps = blocks[blocks[:, f.IS_TRUMP] > 0]
        assert len(trumps) == (view.trump not in (None, "null"))
        assert shared[f.TRUMP_BLOCK :].tolist() == trumps.sum(0).tolist()


def played(rules):
    """States from every part of a match."""
    batch = BatchEnv(40, rules, episode="match")
    batch.reset(seed=0)
    states = []
    for _ in range(80):
        batch.step(batch.random_actions())
        states.append(batch.state())
    return batch, np.vstack(states)


def test_a_critics_features_count_each_seats_cards(preset):
    batch, ranks = played(preset)[0], 10 if preset == "macau" else 8
    for index, blocks in enumerate(derived("state", preset, batch.state())[0]):
        game = batch.game(index)
        for offset in range(4):
            suits = [card // ranks for card in game.hands[(game.turn + offset) % 4]]
            assert blocks[:, s.HELD + offset].tolist() == [2 * suits.count(n) for n in range(4)]


@pytest.mark.parametrize(("rules", "digest"), [("belgian", 4054341893), ("macau", 2566176505)])
def test_the_layout_that_trained_weights_depend_on_never_changes(rules, digest):
    observations = played(rules)[1][:, : Encoding.of("full", rules).size]
    parts = derived("full", rules, observations)
    assert zlib.crc32(b"".join(part.tobytes() for part in parts)) == digest


def test_rows_of_another_size_never_reach_compiled_code():
    with pytest.raises(ValueError, match="expected rows of 512 entries"):
        derived("full", "manille", np.zeros((1, 200), np.int8))
