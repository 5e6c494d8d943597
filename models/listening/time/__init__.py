"""The time tracker: tempo, beat and bar, from notes and pedals alone."""
