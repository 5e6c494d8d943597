"""What only Windows gets wrong. Wine's WinMM has no devices, so those have stand-ins elsewhere."""

import mido

SERVER = """
import ctypes, json, socket, psutil
from sideman.realtime.ports import driver_client, wire

ours, driver = driver_client._start_driver(wire.Setup("", True, "", 0.0, wire.Wanted()))
pids = (ctypes.c_uint32 * 16)()
scanned = json.loads(ours.makefile().readline())
sharing_console = pids[: ctypes.windll.kernel32.GetConsoleProcessList(pids, len(pids))]
print(json.dumps({
    "api": scanned[1]["api"],
    "has_console": psutil.Process().pid in sharing_console,
    "shares_console": driver.pid in sharing_console,
    "is_hurried": psutil.Process(driver.pid).nice() == psutil.HIGH_PRIORITY_CLASS,
    "has_nagle": not ours.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY),
}))
"""
IN_A_CONSOLE = """
import subprocess, sys
command = [sys.executable, "-c", sys.argv[1]]
print(subprocess.check_output(command, text=True, creationflags=subprocess.CREATE_NO_WINDOW))
"""


def test_the_driver_is_hurried_unbuffered_and_out_of_the_consoles_reach(guest):
    assert guest.output(IN_A_CONSOLE, SERVER) == {
        "api": "winmm",
        "has_console": True,
        "shares_console": False,
        "is_hurried": True,
        "has_nagle": False,
    }


def test_a_take_ends_whole_while_another_program_has_it_open(guest, tmp_path):
    served = guest.serve("--no-web", "--record", "--takes", "takes")
    name = served.wait_for("status", lambda status: status["recording"])["recording"]
    script = "import sys; take = open(sys.argv[1], 'rb'); print(flush=True); input()"
    guest.python(script, f"takes/{name}").stdout.readline()
    served.command("note", pitch=60, velocity=80)
    served.wait_for("note")
    served.command("record", on=False)
    served.wait_for("status", lambda status: not status["recording"])
    served.command("note", pitch=60, velocity=0)
    served.wait_for("note")
    assert (served.stop(), served.warnings) == (0, [])
    take = mido.MidiFile(tmp_path / "takes" / name)
    assert [sent.note for sent in take if sent.type == "note_on" and sent.velocity] == [60]
