"""Why a heuristic made its move. Compiled code returns the code; `WORDS` has the words."""

WORDS: list[str] = []


def _reason(words: str) -> int:
    WORDS.append(words)
    return len(WORDS) - 1


FORCED = _reason("the only legal card")

MOST_POINTS = _reason("the suit with the most points")
BEST_SUIT = _reason("the suit that promises most")
NULL_HAND = _reason("high cards in several suits")
STRONG_TRUMPS = _reason("long, strong trumps")
EXPECT_TO_WIN = _reason("this hand should win the deal")
TOO_WEAK = _reason("too weak to double")

STRONGEST = _reason("the strongest card, with no trumps about")
TOP_CARD = _reason("lead a suit's top card")
DRAW_TRUMPS = _reason("draw the opponents' trumps")
FORCE_TRUMPS = _reason("drive out the higher trumps")
CASH = _reason("cash a winner")
TO_PARTNER = _reason("partner should take this suit")
LEAD_LOW = _reason("lead cheaply")

FEED = _reason("give points to partner's trick")
TAKE = _reason("take the trick")
TAKE_CHEAPLY = _reason("take over the trick cheaply")
SECURE = _reason("overtake partner, to bring the points home")
TRUMP_IN = _reason("trump the trick")
PLAY_LOW = _reason("give away as little as possible")
