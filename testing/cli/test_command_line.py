"""OpenOCD's flags, config files and the general commands. None of it needs a board."""
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness.ocdprof import NO_PORTS, Process, Server, as_flags, batch, run
from harness.paths import PREFIX, TOP


def log_of(*commands, **options):
    """The lines between the banner and the shutdown."""
    lines = batch(*commands, **options).stderr.splitlines()
    return [line for line in lines[1:] if line != "shutdown command invoked"]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_version_is_one_that_front_ends_accept():
    result = run("--version")
    assert result.stdout.startswith("ocdprof ")
    assert re.search(r"Open On-Chip Debugger v?(\d+.\d+.\d+)", result.stdout)[1] == "0.12.0"


def test_help_lists_the_flags():
    text = run("-h").stdout
    for flag in ("-f, --file", "-c, --command", "-s, --search", "-d, --debug", "-l, --log_output"):
        assert flag in text


@pytest.mark.parametrize("words, message", [
    (["-x"], "unknown flag -x"),
    (["--nonsense"], "--nonsense"),
    (["-f"], "-f needs a value"),
    (["-d", "1"], "unexpected argument '1'"),
    (["-f", "a.cfg", "record"], "the subcommand 'record' must come first"),
    (["-l", "log.txt", "-c", "nonsense"], "nonsense"),
    (["-dx"], "debug level"),
    (["-f", "absent.cfg"], "Can't find absent.cfg"),
    (["-l", "no/such/folder"], "cannot write the log to no/such/folder"),
])
def test_bad_command_line(words, message):
    assert message in run(*words, status=1).stderr


def test_files_and_commands_run_in_order_after_every_search_flag():
    write("folder/a.cfg", "lappend order file")
    flags = ["-c set order first; list", "--fi", "a.cfg", "--search=folder"]
    assert log_of("lappend order last", flags=flags) == ["first file last"]


def test_first_error_ends_the_run():
    result = batch("error broken", "puts reached", status=1)
    assert "Error: broken" in result.stderr
    assert result.stdout == ""


def test_default_config_is_read_only_without_other_scripts():
    write("openocd.cfg", "puts default; shutdown")
    assert run().stdout == "default\n"
    assert batch().stdout == ""


@pytest.mark.parametrize("command, status", [("shutdown", 0), ("shutdown error", 1),
                                             ("shutdown 7", 7), ("exit 3", 3)])
def test_shutdown_ends_even_a_catch(command, status):
    result = batch("lappend pre_shutdown_commands {puts [dict get [profile status] state]}",
                   f"while 1 {{catch {{{command}}}}}; puts reached", status=status)
    assert result.stdout == "idle\n"


@pytest.mark.parametrize("loop", ["while 1 {}", "while 1 {incr i}", "for {} 1 {} {}",
                                  "loop i 0 999999999999 {}", "while 1 {catch {while 1 {}}}",
                                  "proc f {} {tailcall f}; f"])
def test_a_signal_ends_a_loop_of_plain_tcl(loop):
    with Process(*as_flags("lappend pre_shutdown_commands {echo tidied}",
                           f"echo begun; {loop}")) as process:
        process.wait_for_log("begun")
        assert process.stop() == -signal.SIGTERM
        assert "tidied" in process.log


def test_info_script_names_the_file_that_runs():
    write("inner.cfg", "puts [info script]")
    write("outer.cfg", "source inner.cfg; puts [info script]; shutdown")
    assert run("-f", "outer.cfg").stdout == "inner.cfg\nouter.cfg\n"


def test_deferred_script_finds_our_commands_gone():
    assert batch("defer {puts [catch {profile status}]}").stdout == "1\n"


def test_order_of_script_folders(tmp_path):
    folders = ["flag", "variable", "openocd", ".openocd", "usr/share/openocd/site",
               "usr/share/openocd/scripts", "added"]
    for rank, folder in enumerate(folders):
        for name in [*map(str, range(rank + 1)), "board/sim.cfg"]:
            write(f"{folder}/{name}", "")
    write("usr/bin/openocd", "")
    Path("usr/bin/openocd").chmod(0o755)
    found = batch("add_script_search_dir added",
                  *(f"puts [find {rank}]" for rank in range(len(folders))), flags=["-s", "flag"],
                  env={"OPENOCD_SCRIPTS": "variable", "PATH": str(tmp_path / "usr/bin")})
    assert [Path(path).resolve().parent for path in found.stdout.split()] == [
        tmp_path / folder for folder in folders]

    ours = batch("puts [find board/sim.cfg]", "add_script_search_dir added",
                 "puts [find board/sim.cfg]", env={"HOME": "/", "XDG_CONFIG_HOME": "/"})
    assert ours.stdout.split() == [f"{PREFIX}/share/ocdprof/scripts/board/sim.cfg",
                                   "added/board/sim.cfg"]


def test_installed_openocd_is_found():
    scripts = Path(shutil.which("openocd")).resolve().parents[1] / "share/openocd/scripts"
    assert log_of("find target/stm32f4x.cfg") == [f"{scripts}/target/stm32f4x.cfg"]


@pytest.mark.parametrize("start, line_end", [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n"),
                                             (b"", b"\r")])
def test_config_as_editors_save_it(start, line_end):
    lines = [b"# 8 \xb5s", b"set sum [expr 1 + \\", b"    2]", b"puts <$sum>", b"nonsense"]
    Path("my board.cfg").write_bytes(start + line_end.join(lines))
    result = run("-f", "my board.cfg", status=1)
    assert result.stdout == "<3>\n"
    assert 'my board.cfg:5: Error: invalid command name "nonsense"' in result.stderr


def test_utf16_config_is_named_as_such():
    Path("a.cfg").write_text("puts hello\n", encoding="utf-16")
    assert "UTF-16" in run("-f", "a.cfg", status=1).stderr


@pytest.mark.parametrize("text, message", [
    ("\n\nsleep soon\n", "inner.cfg:3: Error: the time in milliseconds"),
    ("proc f {} {\n    error deep\n}\nf\n", "inner.cfg:2: Error: deep\n  called from inner.cfg:4"),
    ("if 1 {\n\n    source absent.cfg\n}\n", "inner.cfg:3: Error: Can't find absent.cfg"),
    ("\nset a {\nb\n", "inner.cfg:2: Error: missing close-brace"),
    ("\nputs [expr 1 +]\n", "inner.cfg:2: Error: "),
    ("\nsource inner.cfg\n", "inner.cfg:2: Error: "),
])
def test_error_names_file_and_line(text, message):
    write("inner.cfg", text)
    write("outer.cfg", "# first\nsource [find inner.cfg]\n")
    log = run("-f", "outer.cfg", status=1).stderr
    assert message in log
    assert "called from outer.cfg:2" in log


def test_return_ends_only_its_file():
    write("a.cfg", "puts before\nreturn\nputs after\n")
    assert batch("proc f {} {source a.cfg; puts caller}; f").stdout == "before\ncaller\n"


def test_log_goes_to_a_file_and_puts_does_not():
    result = batch("echo logged; puts printed", flags=["-l", "log"])
    assert (result.stdout, result.stderr) == ("printed\n", "")
    assert "logged\n" in Path("log").read_text()


def test_debug_level():
    write("a.cfg", "")
    assert "Debug: reading a.cfg" in log_of("source a.cfg", flags=["-d"])
    assert log_of("source a.cfg", "debug_level", flags=["-d1"]) == ["debug_level: 1"]


def test_capture_returns_the_output():
    assert batch("puts [capture {echo -n a; echo b; list c}]").stdout == "ab\nc\n"


def test_control_characters_do_not_reach_the_terminal():
    assert log_of(r'echo "\x1b\[2J"') == [r"\x1b[2J"]


def test_help():
    log = "\n".join(log_of("add_help_text mine {Does my thing.}; add_usage_text mine N",
                           "help thing.", "usage profile cget", "usage tcl_port"))
    assert "mine N\n      Does my thing." in log
    assert log.endswith("profile cget OPTION\ntcl port [NUMBER|disabled]")


def test_wrong_arguments_show_the_usage():
    assert "usage: echo [-n] TEXT" in batch("echo", status=1).stderr


def test_manual_gives_the_commands_as_they_are():
    manual = (TOP / "doc/commands.md").read_text().replace(r"\|", "|")
    rows = re.findall(r"\| Command \| Effect \|\n(.*?)\n(?:\n|$)", manual, re.DOTALL)
    documented = set(re.findall(r"^\| `(.*?)` \|", "\n".join(rows), re.MULTILINE))
    assert len(documented) > 25
    assert documented <= set(log_of("usage"))


def test_busy_port_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("-c", f"{NO_PORTS}; telnet_port {port}; noinit", status=1)
    assert f"couldn't bind telnet to socket on port {port}" in result.stderr


def test_idle_server_without_a_terminal_ignores_sigint_but_not_sigterm():
    with Server("noinit", stdin=subprocess.DEVNULL) as server:
        assert server.rpc("list idle") == "idle"
        server.process.send_signal(signal.SIGINT)
        assert server.rpc("list alive") == "alive"
        assert server.stop(signal.SIGTERM) == -signal.SIGTERM
