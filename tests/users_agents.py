"""Agents as users write them, good and bad."""


class Lowest:
    def act(self, view):
        return view.legal_actions[0]


class LowestInBatches:
    def act_batch(self, views):
        return views.observe("basic")[1].argmax(1)


class Seeded(Lowest):
    def __init__(self, seed):
        self.seed = seed


class Chatty(Lowest):
    def act(self, view):
        print("thinking")
        return super().act(view)


class Remembering(Lowest):
    """Fails if it is shown a second seat, or another deal before this one is over."""

    last = None

    def act(self, view):
        if self.last is not None:
            assert view.seat == self.last.seat
            assert len(self.last.hand) == 1 or set(view.hand) <= set(self.last.hand)
        self.last = view
        return super().act(view)


class Cheating:
    def act(self, view):
        return 38


class NoAgent:
    pass


class Needy(Lowest):
    def __init__(self, depth):
        self.depth = depth


shared = Lowest()
