"""The sources of the timeline: heard, tapped, fixed or clocked."""
