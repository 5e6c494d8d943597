"""Ableton Link: follow a session's tempo and bar, or lead it from Sideman's own beat.

aalink is GPL, so it is an extra, and is imported only once Link is turned on.
"""

import asyncio
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from sideman.models.music.timeline import Timeline
from sideman.realtime.engine import commands, events
from sideman.realtime.server.session import Session

if TYPE_CHECKING:
    import aalink

NOT_INSTALLED = 'Ableton Link needs an extra, which is GPL: pip install "sideman[link]".'

_POLL_S = 0.02
_USUAL_BEATS_PER_BAR = 4  # Link carries no metre
_DRIFT_S = 0.001  # a smaller move of the session's bar line is not worth following
_SAME_BPM = 0.01
_SURE = 0.5  # the probability from which a heard beat or bar line is passed on
_CATCH_UP_BEATS = 2  # the session is steered to where Sideman is over so many
_FURTHEST_STEERED_BEATS = 0.2  # from further off it jumps, as no player would accept the lurch
_STEERING_LASTS_BEATS = 1.5


class LinkSession:
    """Belongs to the server's loop. It is on the network only while the controls ask for Link."""

    def __init__(self, session: Session, now_s: Callable[[], float]) -> None:
        self._session, self._now_s = session, now_s
        self._loop = asyncio.get_running_loop()
        self._link: aalink.Link | None = None
        self._is_wanted = False
        self._poll: asyncio.TimerHandle | None = None
        self._peers = 0
        self._own_bpm = 0.0  # the control, as last seen
        self._followed: tuple[object, commands.FollowLink] | None = None  # and by which engine
        self._steering: tuple[float, float] | None = None  # until when, and the plain tempo

    def hear(self, event: events.Event) -> None:
        """Every event that the server tells."""
        if isinstance(event, events.Status):
            is_wanted = event.controls.pulse == "link" or event.controls.lead_link
            if is_wanted != self._is_wanted:
                self._is_wanted = is_wanted
                self._loop.call_soon(self._session.do, self._join if is_wanted else self.close)
        elif isinstance(event, events.BeatHeard) and self._link and not self._is_following:
            self._lead(self._link, self._session.engine.responder.context.timeline)

    def close(self) -> None:
        if self._poll:
            self._poll.cancel()
        if self._link:
            self._link.enabled = False
        self._link = self._poll = self._followed = self._steering = None
        self._peers = 0

    @property
    def _is_following(self) -> bool:
        return self._session.engine.controls.pulse == "link"

    def _join(self) -> None:
        try:
            import aalink
        except ImportError:
            self._session.warn(NOT_INSTALLED)
            return
        self._own_bpm = self._session.engine.controls.tempo_bpm
        self._link = aalink.Link(self._own_bpm)  # a session that is there already keeps its own
        self._link.enabled = True
        self._look(self._link)

    def _look(self, link: "aalink.Link") -> None:
        """aalink has no callback for a bar line that moves."""
        self._poll = self._loop.call_later(_POLL_S, self._look, link)
        if link.num_peers != self._peers:
            self._peers = link.num_peers
            apps = f"{self._peers or 'no'} other app{'s' * (self._peers != 1)}"
            self._session.do(self._session.tell, events.Notice(self._now_s(), f"Link: {apps}."))
        if self._steering and self._now_s() > self._steering[0]:  # the beats have stopped
            link.tempo, self._steering = self._steering[1], None
        controls = self._session.engine.controls
        if not self._is_following:
            self._followed = None
        else:
            if controls.tempo_bpm != self._own_bpm:
                link.tempo = controls.tempo_bpm
            self._follow(link, controls.beats_per_bar or _USUAL_BEATS_PER_BAR)
        self._own_bpm = controls.tempo_bpm

    def _follow(self, link: "aalink.Link", beats_per_bar: int) -> None:
        now_s, place_beats = self._place(link, beats_per_bar)
        tempo_bpm, responder = link.tempo, self._session.engine.responder
        new = commands.FollowLink(now_s - place_beats * 60 / tempo_bpm, tempo_bpm, beats_per_bar)
        follower, old = self._followed or (None, new)
        if follower is not responder or not _agree(old, new):
            self._followed = responder, new
            self._session.do(self._session.obey, now_s, new)

    def _lead(self, link: "aalink.Link", timeline: Timeline) -> None:
        """Small errors are taken up by the tempo, so that the other apps play on smoothly."""
        if timeline.beat_confidence < _SURE:
            return
        now_s, place_beats = self._place(link, timeline.metre.beats)
        span_beats = timeline.metre.beats if timeline.bar_confidence >= _SURE else 1
        behind_beats = math.remainder(timeline.beats(now_s) - place_beats, span_beats)
        if abs(behind_beats) > _FURTHEST_STEERED_BEATS:
            link.force_beat(link.beat + behind_beats)
            behind_beats = 0.0
        tempo_bpm = timeline.tempo_bpm * (1 + behind_beats / _CATCH_UP_BEATS)
        if abs(tempo_bpm - link.tempo) > _SAME_BPM:
            link.tempo = tempo_bpm
        self._steering = now_s + _STEERING_LASTS_BEATS * timeline.period_s, timeline.tempo_bpm

    def _place(self, link: "aalink.Link", beats_per_bar: int) -> tuple[float, float]:
        """A time, and how many beats into its bar the session was then."""
        link.quantum = beats_per_bar
        while True:  # another thread may take the interpreter between the two readings
            before_s, place_beats = self._now_s(), link.phase
            if self._now_s() - before_s < _DRIFT_S / 4:
                return before_s, place_beats


def _agree(old: commands.FollowLink, new: commands.FollowLink) -> bool:
    bar_s = new.beats_per_bar * 60 / new.tempo_bpm
    is_in_place = abs(math.remainder(new.bar_line_s - old.bar_line_s, bar_s)) < _DRIFT_S
    return is_in_place and (old.tempo_bpm, old.beats_per_bar) == (new.tempo_bpm, new.beats_per_bar)
