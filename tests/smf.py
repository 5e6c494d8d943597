"""MIDI files put together byte by byte, so that tests can make those no library would write."""

import struct

END = "00 FF2F00"
# At 96 ticks a beat and the default tempo, a wait of 60 (hex) is half a second.
C_THEN_E = "00 903C50 60 803C00 00 904050 60 804000"


def chunk(name, body):
    return name + struct.pack(">L", len(body)) + body


def midi_bytes(*tracks, file_type=1, division=96, end=END):
    """A file of tracks that are written in hex, each given its `end`."""
    header = chunk(b"MThd", struct.pack(">HHH", file_type, len(tracks), division))
    return header + b"".join(chunk(b"MTrk", bytes.fromhex(track + end)) for track in tracks)
