"""The steps of reading a standard MIDI file, which `midi_file` puts together.

No one library reads every real file. symusic is by far the quickest, but drops some notes
without a word, so `quick` uses it only where it can show that nothing was lost. Any other track
goes to `careful`, which takes it event by event from umidiparser.
"""
