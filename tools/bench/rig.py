"""Moved to `tools.harness.processes`."""

from sideman.tools.harness.processes import *  # noqa: F403
