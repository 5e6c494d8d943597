"""`sideman ports`"""

from sideman.tools.commands.options.live import ApiOption
from sideman.tools.display.console import JsonFlag, print_json


def ports(api: ApiOption = None, as_json: JsonFlag = False) -> None:
    """List the MIDI ports, and mark those that Sideman would choose unaided."""
    from sideman.realtime.ports import names, systems

    found = systems.list_ports(api or "")
    sources, destinations = found.available_inputs, found.available_outputs
    if as_json:
        print_json({"api": found.api, "inputs": sources, "outputs": destinations})
        return
    inputs = names.choose_inputs(sources)
    output = names.choose_output(destinations, inputs)
    for title, available, chosen in (
        ("Inputs", sources, inputs),
        ("Outputs", destinations, [output]),
    ):
        print(f"{title} ({found.api}):")
        for name in available:
            print(f"  {name}{'  (chosen unaided)' if name in chosen else ''}")
        if not available:
            print("  none")
