"""How the server says no."""


class Refusal(Exception):
    """A request that changes nothing. The page has words for some codes, and else shows `cause`."""

    def __init__(self, status: int, code: str, cause: str) -> None:
        super().__init__(cause)
        self.status, self.code = status, code
