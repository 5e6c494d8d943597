"""The shipped key network and styles."""
