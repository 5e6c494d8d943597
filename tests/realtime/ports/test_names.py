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


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        (
            "FLUID Synth (811):Synth input port (811:0) 128:0",
            "FLUID Synth (2044):Synth input port (2044:0) 129:0",
        ),
        ("Client-128:out 128:0", "Client-131:out 131:0"),
        ("Réseau", "Re\N{COMBINING ACUTE ACCENT}seau Session 1"),
    ],
)
def test_a_name_is_found_under_a_new_process_id_or_spelling(asked, found):
    assert find_port(asked, [PIANO, found]) == found


@pytest.mark.parametrize(
    "surface",
    [
        "KeyLab MCU DAW",
        "Launchkey MK3 49:Launchkey MK3 49 LKMK3 DAW Out 24:1",
        "MIDIIN2 (LKMK3 MIDI)",
        "Oxygen Pro 49 Mackie/HUI",
        "Keystation 49 MK3 (Transport)",
        "Launchkey Mini InControl",
        "X-TOUCH MINI",
    ],
)
def test_a_control_surface_is_never_chosen_unaided(surface):
    keys = ["KeyLab mkII 61 MIDI", "LKMK3 MIDI", "MIDIIN2 (MIDISPORT 2x2)", "Dawn Piano"]
    assert choose_inputs([surface, *keys]) == keys
    assert choose_output([surface], [surface]) is None
    assert find_port(surface, [surface, *keys]) == surface


def test_a_daw_a_network_session_and_an_effect_do_not_beat_the_piano():
    others = ["Network Session 1", "VoiceLive 3", "FP-30"]
    outputs, inputs = ["Logic Pro Virtual In", *others], ["Logic Pro Virtual Out", *others]
    assert choose_output(outputs, inputs) == "FP-30"
