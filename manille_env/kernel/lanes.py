"""What one lane of a batch does in each call. A device runs these for all the lanes."""

from manille_env.kernel import episode
from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import set_byte
from manille_env.kernel.dealing import seat_dealer
from manille_env.kernel.jit import LaneKernel, kernel
from manille_env.kernel.layout import Row
from manille_env.kernel.observe import write_mask, write_observation, write_state
from manille_env.kernel.play import is_legal
from manille_env.kernel.rng import random_member, random_word, seed_game
from manille_env.kernel.scoring import multiplier
from manille_env.kernel.views import fill_view

# The columns of a `results` row. All are 0 unless the step ended a deal.
STATUS, FORFEITED, DEALER, TRUMP, MULTIPLIER = range(5)
POINTS, TRICKS, COUNTED, SCORES = 5, 7, 9, 11  # two columns each, by team
PASSED, JOINED = 13, 14  # sets of seats
RESULT_SIZE = 15

ALLOWED, ILLEGAL, NO_TURN = range(3)  # what `check` finds


@kernel
def write_result(game: Row, status: int, result: Row) -> None:
    result[STATUS] = status
    result[FORFEITED] = 1 if game[at.PHASE] == at.FORFEITED else 0
    result[DEALER] = game[at.DEALER]
    result[TRUMP] = game[at.TRUMP]
    result[MULTIPLIER] = multiplier(game)
    result[PASSED] = game[at.PASSED]
    result[JOINED] = game[at.JOINED]
    result[COUNTED] = max(0, game[at.COUNTED])
    result[COUNTED + 1] = max(0, -game[at.COUNTED])
    for team in range(2):
        result[POINTS + team] = game[at.POINTS + team]
        result[TRICKS + team] = game[at.TRICKS + team]
        result[SCORES + team] = game[at.SCORES + team]


@kernel
def status_of(game: Row, options: Row) -> int:
    forfeited = game[at.PHASE] == at.FORFEITED
    return episode.TERMINATED if forfeited else episode.outcome(game, options)


@kernel
def seat_to_move(game: Row) -> int:
    return game[at.TURN] if game[at.PHASE] < at.FINISHED else at.NONE


@kernel
def move_on(game: Row, options: Row, status: int) -> int:
    """Go to the match's next deal or to the next episode. Return the shuffles that it takes."""
    if status != episode.DEAL_OVER:
        return episode.seat_table(game, options, True)
    episode.pass_the_deck(game)
    return options[episode.SHUFFLES]


@LaneKernel
def seed(lane: int, _: Row, games: Row, key: int) -> None:
    seed_game(games[lane], key, lane)


@LaneKernel
def reset(lane: int, _: Row, games: Row, options: Row, same_table: bool, dealers: Row) -> None:
    game = games[lane]
    shuffles = episode.seat_table(game, options, same_table)
    if dealers[lane] != at.NONE:
        seat_dealer(game, dealers[lane])
    episode.deal(game, options, shuffles)


@LaneKernel
def deal_decks(lane: int, _: Row, games: Row, options: Row, decks: Row, void_seats: Row) -> None:
    game = games[lane]
    for position in range(decks.shape[1]):
        set_byte(game, at.DECK, position, decks[lane, position])
    void_seats[lane] = episode.deal_as_it_lies(game, options)


@LaneKernel
def check(index: int, _: Row, games: Row, chosen: Row, actions: Row, found: Row) -> None:
    game = games[chosen[index]]
    if is_legal(game, actions[index]):
        found[index] = ALLOWED
    else:
        found[index] = ILLEGAL if game[at.PHASE] < at.FINISHED else NO_TURN


@LaneKernel
def advance(
    index: int, _: Row, games: Row, options: Row, chosen: Row, actions: Row, paid: Row, seats: Row
) -> None:
    game = games[chosen[index]]
    paid[index] = episode.advance(game, options, actions[index])[1]
    seats[index] = seat_to_move(game)


@LaneKernel
def deal_results(index: int, _: Row, games: Row, options: Row, chosen: Row, results: Row) -> None:
    game = games[chosen[index]]
    for column in range(RESULT_SIZE):
        results[index, column] = 0
    if game[at.PHASE] >= at.FINISHED:
        write_result(game, status_of(game, options), results[index])


@LaneKernel
def next_deal(index: int, _: Row, games: Row, options: Row, chosen: Row, episodes: Row) -> None:
    game = games[chosen[index]]
    status = status_of(game, options)
    if status != episode.DEAL_OVER:
        episodes[chosen[index]] += 1
    episode.deal(game, options, move_on(game, options, status))


@LaneKernel
def turns(index: int, _: Row, games: Row, chosen: Row, seats: Row) -> None:
    seats[index] = seat_to_move(games[chosen[index]])


@LaneKernel
def step(
    lane: int,
    view: Row,
    games: Row,
    options: Row,
    episodes: Row,
    actions: Row,
    encoding: int,
    rewards: Row,
    results: Row,
    done: Row,
    truncated: Row,
    observations: Row,
    masks: Row,
    seats: Row,
) -> None:
    game = games[lane]
    status, reward = episode.advance(game, options, actions[lane])
    for seat in range(4):
        rewards[lane, seat] = -reward if seat & 1 else reward
    done[lane], truncated[lane] = status >= episode.TERMINATED, status == episode.TRUNCATED
    if status == episode.GOING:
        for column in range(RESULT_SIZE):
            results[lane, column] = 0
    else:
        write_result(game, status, results[lane])
        episodes[lane] += 0 if status == episode.DEAL_OVER else 1
        episode.deal(game, options, move_on(game, options, status))
    show_mover(lane, view, games, encoding, observations, masks, seats)


@kernel
def show_mover(
    lane: int, view: Row, games: Row, encoding: int, observations: Row, masks: Row, seats: Row
) -> None:
    seats[lane] = games[lane, at.TURN]
    fill_view(games[lane], seats[lane], view)
    write_observation(view, encoding, observations[lane])
    write_mask(view, masks[lane])


show = LaneKernel(show_mover)


@LaneKernel
def states(lane: int, view: Row, games: Row, out: Row) -> None:
    write_state(games[lane], view, out[lane])


@LaneKernel
def views(
    index: int, _: Row, games: Row, episodes: Row, chosen: Row, seats: Row, out: Row, ids: Row
) -> None:
    """Where `seats` has NONE, the view is that of the seat to move."""
    lane = chosen[index]
    seat = games[lane, at.TURN] if seats[index] == at.NONE else seats[index]
    fill_view(games[lane], seat, out[index])
    ids[index] = 4 * (episodes[lane] * len(games) + lane) + seat


@LaneKernel
def observe_views(
    lane: int, _: Row, rows: Row, encoding: int, observations: Row, masks: Row
) -> None:
    write_observation(rows[lane], encoding, observations[lane])
    write_mask(rows[lane], masks[lane])


@LaneKernel
def random_actions(lane: int, _: Row, rows: Row, column: int, key: Row, out: Row) -> None:
    """Draw from the legal actions, which are in `column` of a game's row or a view's.

    The key is in an array, so that a CUDA graph reads it anew at each replay.
    """
    out[lane] = random_member(rows[lane, column], random_word(key[0], lane))
