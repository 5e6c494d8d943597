"""When to retune another device: a wrong key is heard there, so a change must be sure first."""

from sideman.realtime.engine.events import Event, KeyHeard

# Chosen on training pieces; docs/research/outputs.md has the figures.
SURE_CONFIDENCE = 0.6
SURE_AFTER_S = 2.0


class SureKey:
    """Any event tells the time, so nothing is retuned while nothing is being played."""

    def __init__(self) -> None:
        self._sure: KeyHeard | None = None
        self._likely: KeyHeard | None = None
        self._likely_since_s = 0.0

    def change(self, event: Event) -> KeyHeard | None:
        """The key and scale to retune to, if this event makes a new one sure."""
        if isinstance(event, KeyHeard):
            if event.key is None:
                self._sure = None
            if _tuning(event) != _tuning(self._likely):
                self._likely_since_s = event.time_s
            self._likely = event if event.confidence >= SURE_CONFIDENCE else None
        likely = self._likely
        if likely is None or _tuning(likely) == _tuning(self._sure):
            return None
        is_players_word = likely.confidence == 1  # locked, or set
        has_lasted = event.time_s - self._likely_since_s >= SURE_AFTER_S
        if self._sure is None or is_players_word or has_lasted:
            self._sure = likely
            return likely
        return None


def _tuning(heard: KeyHeard | None) -> tuple[str | None, str | None] | None:
    return (heard.key, heard.scale) if heard else None
