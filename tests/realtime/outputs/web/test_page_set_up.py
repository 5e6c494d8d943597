"""The page's settings, pedals, presets and takes."""

import pytest

from tests.browsers import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as window:
        yield window


def test_a_pedal_is_learned_in_one_step_and_learning_is_never_unseen(visit, serve):
    server = serve("--web-port", 0)
    tab = visit(server.ready["page_url"])
    tab.click("#pedal")
    server.wait_for("status", learning="cue")
    tab.shows("#learning", "Press a pedal or key for Answer now")
    tab.click("#cancel-learning")
    server.wait_for("status", learning=None)

    tab.click("#open-setup")
    tab.click("[aria-label='Learn Again']")
    server.wait_for("status", learning="repeat")
    tab.press("Escape")
    server.wait_for("status", learning=None)
    assert server.events("warning") == []  # as there would be, had it only timed out

    server.command("learn", action="downbeat")
    tab.shows("#learning", "Downbeat")


def test_a_preset_is_replaced_only_when_asked_and_can_be_picked_again(visit, serve):
    server = serve("--web-port", 0)
    tab = visit(server.ready["page_url"])
    name = "[data-save=save_preset] input"
    tab.click("#open-setup")
    tab.fill(name, "Set")
    server.wait_for("status", preset="Set")
    tab.sees("$(given).value === ''", name)

    server.command("set", controls={"density": 1})
    tab.fill(name, "set")
    tab.click("#replace")
    server.wait_for("notice", lambda notice: "The earlier one" in notice["message"])

    server.command("set", controls={"density": 0})
    server.wait_for("status", preset=None)
    tab.sees("$('#preset').value === ''")
    tab.choose("#preset", "Set")
    assert server.wait_for("status", preset="Set")["controls"]["density"] == 1

    tab.fill(name, "ableton-live")
    tab.shows("#messages", "Sideman's own")
    tab.hides("#replace")
