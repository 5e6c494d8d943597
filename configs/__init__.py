"""The default settings, presets, and the recipe for each shipped model."""
