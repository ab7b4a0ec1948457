"""From the bits of a mask to a byte each. This is most of the work of an observation."""

from manille_env.kernel.intrinsics import store_flags
from manille_env.kernel.jit import kernel, on_x86
from manille_env.kernel.layout import Row


@kernel
def spread(bits: int) -> int:
    """Move each of the low eight bits to a byte of its own."""
    return ((bits & 0x7F) * 0x0002040810204081) & 0x0101010101010101 | (bits & 0x80) << 49


@kernel
def four_flags(first: int, second: int) -> int:
    """A word made of two groups of four flags."""
    return ((first & 0b1111 | (second & 0b1111) << 32) * 0x00204081) & 0x0101010101010101


@kernel
def write_32_in_words(bits: int, out: Row, word: int) -> None:
    for part in range(4):
        out[word + part] = spread(bits >> (8 * part))


@on_x86(write_32_in_words)
def store_in_words(bits: int, out: Row, word: int) -> None:
    store_flags(out, word, bits)


@kernel
def write_32_in_bytes(bits: int, out: Row, start: int) -> None:
    for index in range(32):
        out[start + index] = (bits >> index) & 1


@on_x86(write_32_in_bytes)
def store_in_bytes(bits: int, out: Row, start: int) -> None:
    store_flags(out, start, bits)
