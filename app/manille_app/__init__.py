"""The `manille` command."""

__all__: list[str] = []
