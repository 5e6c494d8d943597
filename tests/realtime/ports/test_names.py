import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.ports.names import choose_inputs, choose_output, find_port

PIANO = "Piano:Piano MIDI 1 24:0"
PORTS = [PIANO, "Hub:Hub Port 1 28:0", "Hub:Hub Port 10 28:9", "Keys", "Keys Pro", "2- FP-30"]
NEVER = ["Midi Through:Midi Through Port-0 14:0", "Sideman Out:Sideman Out 129:0"]


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("Keys", "Keys"),
        ("Piano:Piano MIDI 1 20:0", PIANO),
        ("3- FP-30", "2- FP-30"),
        ("Port 1", "Hub:Hub Port 1 28:0"),
        ("port 10", "Hub:Hub Port 10 28:9"),
        ("PIAN", PIANO),
        ("28:9", "Hub:Hub Port 10 28:9"),
        ("Port 2", None),
        ("(.*)", None),
    ],
)
def test_a_port_is_found_as_people_name_it(asked, found):
    assert find_port(asked, PORTS) == found


def test_an_absent_port_is_not_mistaken_for_one_with_a_longer_number():
    assert find_port("Port 1", ["Hub:Hub Port 10 28:9"]) is None


def test_an_ambiguous_name_lists_the_choices():
    with pytest.raises(SidemanError, match=r"'Hub:Hub Port 1 28:0', 'Hub:Hub Port 10 28:9'"):
        find_port("hub", PORTS)


def test_midi_through_and_our_own_ports_are_never_picked():
    assert choose_inputs([*NEVER, PIANO]) == [PIANO]
    assert choose_output([*NEVER, "IAC Driver Bus 1"], []) is None


@pytest.mark.parametrize(
    ("available", "chosen"),
    [
        (
            ["Lights", PIANO, "FLUID Synth (7):Synth input 128:0"],
            "FLUID Synth (7):Synth input 128:0",
        ),
        (["Microsoft GS Wavetable Synth", "Lights", PIANO], PIANO),
        (["Microsoft GS Wavetable Synth"], "Microsoft GS Wavetable Synth"),
        (["Lights", "Mixer"], None),
    ],
)
def test_the_output_is_a_synth_or_the_keyboard_and_never_a_guess(available, chosen):
    assert choose_output(available, [PIANO]) == chosen
