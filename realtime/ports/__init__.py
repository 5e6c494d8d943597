"""Real MIDI ports, which live in a small process of their own.

There, no garbage collection or busy thread of the server's can delay a note; a MIDI system that
hangs or crashes takes only that process with it; and if the server is killed outright, something
is left to end its notes. `driver_client` is the server's end of the line to `driver`.
"""
