from msgspec.structs import replace

from sideman.realtime.engine.events import Status
from sideman.realtime.outputs.terminal import LiveView
from sideman.tools.harness.processes import eventually
from tests.publishing import BEAT, CHORD, heard, publishing


def test_the_live_view_shows_scale_chord_beat_and_a_trades_countdown(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    shown = []

    def shows(*texts):
        shown.append(capsys.readouterr().out)
        return all(text in "".join(shown) for text in texts)

    with publishing({"terminal": LiveView()}) as station:
        for event in (heard("E mixolydian"), CHORD, Status(2.0, "answering"), BEAT):
            station.publish(event)
        texts = "E mixolydian", "F#m7/A", "ii7", "next B7", "○ ●", "6/8  112 bpm", "you in 3"
        eventually(lambda: shows(*texts))
        shown.clear()
        station.publish(replace(BEAT, tempo_bpm=400.0))
        eventually(lambda: shows("No beat"))
