"""The one error that is the user's to fix."""


class SidemanError(Exception):
    """A bad file, setting or name. Its text is one sentence that gives the cause and remedy."""
