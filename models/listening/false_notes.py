"""Notes that an instrument sends and nobody played as music. Each rule takes numbers or arrays."""

from typing import Any

GHOST_S = 0.04  # a finger that means a note, however soft, stays down for longer
DOUBLE_S = 0.012  # more than two ports differ by, and less than any key needs to repeat

_LOWEST_PITCH = 21  # a piano's bottom A
_LOUDEST_GHOST = 15
_DOUBLED_SHARE = 0.9


def is_keyswitch(key: Any) -> Any:
    """Sample libraries choose a way of playing by keys below any instrument's range."""
    return key < _LOWEST_PITCH


def is_ghost(velocity: Any, length_s: Any) -> Any:
    """A brushed key, or a string's rattle: both very soft and very short."""
    return (velocity <= _LOUDEST_GHOST) & (length_s < GHOST_S)


def are_doubles(unisons: Any, notes: Any, other_notes: Any) -> Any:
    """Whether two parts are one part twice. Parts that go their own ways keep their unisons."""
    return (unisons >= _DOUBLED_SHARE * notes) & (unisons >= _DOUBLED_SHARE * other_notes)
