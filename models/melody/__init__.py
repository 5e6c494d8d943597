"""The improviser: styles, and adapting them to the player."""
