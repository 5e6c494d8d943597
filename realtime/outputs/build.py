"""From settings to outputs. Each library is imported only if an output needs it."""

from dataclasses import dataclass, field
from pathlib import Path

from sideman.realtime.config.output_settings import OscSettings, OutputSettings
from sideman.realtime.outputs.controllers import Controllers, MidiOut
from sideman.realtime.outputs.feed import Output
from sideman.realtime.outputs.json_lines import JsonLines

_STDIN_FD, _STDOUT_FD = 0, 1


@dataclass
class Outputs:
    outputs: dict[str, Output] = field(default_factory=dict)
    page_url: str | None = None
    mqtt_url: str | None = None
    osc_port: int | None = None


def build_outputs(
    settings: OutputSettings,
    *,
    json_lines: bool,
    key_port: MidiOut,
    takes_folder: Path,
) -> Outputs:
    """Check the settings and take the ports; a mistake raises SidemanError before any music.

    Outputs are woken in this order, so those that other instruments wait on come first.
    """
    built = Outputs()
    if settings.osc != OscSettings():
        from sideman.realtime.outputs.osc.output import Osc

        built.outputs["OSC"] = osc = Osc(settings.osc)
        built.osc_port = osc.port
    if settings.mqtt.url or settings.mqtt.home_assistant:
        from sideman.realtime.outputs.mqtt.output import Mqtt

        built.outputs["MQTT"] = mqtt = Mqtt(settings.mqtt)
        built.mqtt_url = mqtt.broker.url
    if settings.controllers.enabled:
        built.outputs["controllers"] = Controllers(settings.controllers, key_port)
    if json_lines:
        built.outputs["JSON"] = JsonLines(_STDOUT_FD, _STDIN_FD)
    if settings.web.enabled:
        from sideman.realtime.outputs.web.site import Site

        built.outputs["page"] = site = Site(settings.web, takes_folder)
        built.page_url = site.url
    for name, options in settings.plugins.items():
        from sideman.realtime.outputs.plugins.output import Plugin

        built.outputs[f"{name} plug-in"] = Plugin(name, options)
    return built
