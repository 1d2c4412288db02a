"""A service's command, variables and privileges."""

import os
import re
import shlex
import subprocess

import pytest

from inferward.domain.origin import Runner
from tests.support.programs import program
from tests.support.units import command_of, only_workload, read_units, variables_of

INSTALLED = "etc/systemd/system/a.service"


@pytest.fixture
def service(tmp_path):
    def read(lines, name="a.service", files=None):
        files = {name: f"[Service]\n{lines}\n", **(files or {})}
        return only_workload(read_units(tmp_path, files, only=name))

    return read


QUOTED = [
    ('a"b c"d \'e f\' ""', ["ab cd", "e f", ""]),
    (r"""'{"image": 0}' "{\"a\": 1}" """, ['{"image": 0}', '{"a": 1}']),
    (r"a\sb '\x41\101\u0041' \\ \d \;", ["a b", "AAA", "\\", r"\d", ";"]),
    ("--a \\\n# --b \\\n  ; --c\n  --d", ["--a", "--d"]),
    ('"a \\\n  b"', ["a    b"]),
    ("--a \\\n\n--b", ["--a"]),
    ("--a # b", ["--a", "#", "b"]),
    ("%n %N %p 90%% 5%", ["a.service", "a", "a", "90%", "5%"]),
]


@pytest.mark.parametrize(("written", "words"), QUOTED)
def test_words_are_cut_as_systemd_cuts_them(service, written, words):
    assert command_of(service(f"ExecStart=/bin/echo {written}")) == ["/bin/echo", *words]


def test_systemd_itself_agrees_on_words_variables_and_drop_ins(tmp_path):
    commands = "".join(f"ExecStart=/bin/echo {written}\n" for written, _ in QUOTED)
    files = {
        "a.service": "[Service]\nType=oneshot\nExecStart=/bin/false\nEnvironment=GONE=1\n",
        "a.service.d/20.conf": '[Service]\nEnvironment="A=x y" B=\\x41 C=\'"\' D=\\q E=1\n',
        "a.service.d/10.conf": f"[Service]\nEnvironment=\nEnvironment=A=1\nExecStart=\n{commands}",
    }
    workloads = read_units(tmp_path, files).workloads
    dump = subprocess.run(
        [program("systemd-analyze"), "verify", "--man=no", tmp_path / "a.service"],
        env={**os.environ, "SYSTEMD_LOG_LEVEL": "debug"},
        capture_output=True,
        text=True,
    ).stdout.partition("-> Unit a.service:")[2]
    lines = re.findall(r"Command Line: (.*)", dump)
    assert [command_of(each) for each in workloads] == [shlex.split(line) for line in lines]
    assert variables_of(workloads[0]) == dict(re.findall(r"Environment: (\w+)=(.*)", dump))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-/bin/a x", ["/bin/a", "x"]),
        ("@/bin/a name x", ["/bin/a", "x"]),
        ("+-!a x", ["a", "x"]),
        (":/bin/a $ARGS ${ARGS} %n", ["/bin/a", "$ARGS", "${ARGS}", "a.service"]),
        ("|a x && b", ["sh", "-c", "a x && b "]),
        ("a $ARGS", ["a", "--b", "c d"]),
        ("a ${ARGS} x${EMPTY}y", ["a", "--b 'c d'", "xy"]),
        ("a $EMPTY ${EMPTY}", ["a", ""]),
        ("a --b=$ARGS $$ARGS ${ARGS:-x}", ["a", "--b=$ARGS", "$ARGS", "${ARGS:-x}"]),
        ("a $OTHER --b=${OTHER}", ["a", "$OTHER*", "--b=${OTHER}?"]),
        ("a $PATHS", ["a", "-m", "%h/model?"]),
        ("%h/bin/a %i", ["%h/bin/a?", "%i?"]),
        ("a {{ extra | join(' ') }} @OPTIONS@", ["a", "{{ extra | join( ) }}*", "@OPTIONS@*"]),
        ("a \\ \t\n  --b", ["a", "--b"]),
    ],
)
def test_prefixes_variables_and_specifiers_follow_systemds_rules(service, line, words):
    variables = """Environment="ARGS=--b 'c d'" EMPTY= "PATHS=-m %h/model\""""
    assert command_of(service(f"ExecStart={line}\n{variables}")) == words


def test_a_service_has_no_image_and_keeps_its_lines(service):
    workload = service("User=llm\nEnvironment=A=1 \\\n B=2\nExecStart=a \\\n# --b\n --c")
    assert (workload.id, workload.name) == ("systemd/a.service", "a")
    assert (workload.origin.runner, workload.invocation.volumes) == (Runner.SYSTEMD, None)
    assert "host://" in workload.image.missing.settle
    lines = {name: place.line for name, place in workload.places.items()}
    assert lines == {"user": 2, "env.A": 3, "env.B": 4, "command": 5}
    assert workload.excerpts[-1].text.split("\n") == ["ExecStart=a \\", "", " --c"]


def test_an_environment_file_of_another_machine_is_not_read_here(service, tmp_path):
    lines = f"EnvironmentFile={tmp_path}/env\nEnvironment=A=1\nExecStart=a ${{A}} $A $B"
    workload = service(lines, files={"env": "A=2\nB=3"})
    assert variables_of(workload) == {"A": "1?"}
    assert command_of(workload) == ["a", "1?", "$A*", "$B*"]
    assert f"{tmp_path}/env" in workload.invocation.open_variables.what


@pytest.mark.parametrize(
    ("content", "variables"),
    [
        ("A = x y  \n# B=1\n; C=1\nexport D=1", {"A": "x y"}),
        ('A=\'x\n y\' \nB="\\"\\n\\$C"', {"A": "x\n y", "B": '"\\n$C'}),
        ('A=x \\\n y\nB=--a "b" # c\nC=$B', {"A": "x  y", "B": '--a "b" # c', "C": "$B"}),
        ("B=1\r\n", {"A": "own", "B": "1"}),
    ],
)
def test_an_installed_units_environment_file_overrides_its_own_lines(service, content, variables):
    lines = "EnvironmentFile=/etc/default/a\nEnvironment=A=own\nExecStart=a $UNSET"
    workload = service(lines, INSTALLED, {"etc/default/a": content})
    assert (variables_of(workload), command_of(workload)) == (variables, ["a"])
    assert workload.invocation.open_variables is None


@pytest.mark.parametrize(
    "lines",
    [
        "EnvironmentFile=-/etc/absent",
        "EnvironmentFile=%t/a",
        "EnvironmentFile=/etc/leads-out",
        "EnvironmentFile=/etc/a\nExecStartPre=/bin/sh -c 'make-flags > /etc/a'",
    ],
)
def test_an_environment_file_that_cannot_be_trusted_leaves_variables_open(service, tmp_path, lines):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/leads-out").symlink_to(__file__)
    workload = service(f"{lines}\nExecStart=a $A", INSTALLED, {"etc/a": "A=1"})
    assert workload.invocation.open_variables
    assert command_of(workload) == ["a", "$A*"]


def test_a_users_own_unit_knows_its_home(service, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    lines = "EnvironmentFile=%h/*.env\nEnvironmentFile=-%h/absent\nExecStart=%h/a $A $B"
    workload = service(lines, ".config/systemd/user/a.service", {"1.env": "A=1", "2.env": "A=2"})
    assert command_of(workload) == [f"{tmp_path}/a", "2", "$B*"]
    assert workload.invocation.open_variables is None
    assert workload.invocation.working_dir == str(tmp_path)


def test_the_managers_variables_come_first_and_removals_last(service):
    lines = "UnsetEnvironment=A B=1 C=1\nEnvironment=A=1 B=1 C=2\nPassEnvironment=P\nExecStart=a"
    defaults = {"etc/systemd/system.conf": "[Manager]\nDefaultEnvironment=C=0 D=1"}
    assert variables_of(service(lines, INSTALLED, defaults)) == {"C": "2", "D": "1", "P": "$P?"}


@pytest.mark.parametrize(
    ("line", "replaced"),
    [
        ("/venv/bin/pip install -U vllm", {"", "vllm"}),
        ("-/venv/bin/python -m pip install -r list.txt", {"", "*"}),
        ("/bin/sh -c 'cd /srv && uv pip install pillow'", {""}),
        ("git -C /srv/llama.cpp pull", {"*"}),
        ("/bin/mkdir -p /var/install", set()),
    ],
)
def test_what_is_installed_before_the_start_is_in_doubt(service, line, replaced):
    assert set(service(f"ExecStart=a\nExecStartPre={line}").invocation.replaced) == replaced


def test_every_start_line_is_listed_and_so_is_a_server_among_the_others(tmp_path):
    lines = "ExecStartPre=mkdir x\nExecStart=a ; b\nExecStartPost=sh -c 'vllm serve m &'"
    workloads = read_units(tmp_path, {"a.service": f"[Service]\n{lines}"}).workloads
    assert [(w.id.removeprefix("systemd/a.service"), command_of(w)[0]) for w in workloads] == [
        ("", "a"),
        ("/2", "b"),
        ("/3", "sh"),
    ]
    assert "second ExecStart" in workloads[0].notes[0]


def test_a_line_that_lost_its_backslash_is_pointed_out(service):
    assert "a.service:3" in service("ExecStart=vllm serve m\n  --api-key=x").notes[0]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            "",
            {"user": "root", "privileged": True, "may_escalate": True, "read_only_root": False}
            | {"capabilities_added": ("ALL",), "host_namespaces": ("network", "pid", "ipc")},
        ),
        ("[Install]\nWantedBy=default.target", {"user": None, "privileged": None}),
        ("User=llm", {"user": "llm", "capabilities_added": (), "capabilities_dropped": ()}),
        ("DynamicUser=yes", {"user": "a", "may_escalate": False, "read_only_root": True}),
        ("CapabilityBoundingSet=", {"capabilities_added": (), "capabilities_dropped": ("ALL",)}),
        (
            "CapabilityBoundingSet=CAP_KILL CAP_CHOWN\nCapabilityBoundingSet=~CAP_KILL",
            {"capabilities_added": ("CHOWN",), "capabilities_dropped": ("ALL",)},
        ),
        ("CapabilityBoundingSet=~CAP_KILL", {"capabilities_dropped": ("KILL",)}),
        ("User=llm\nAmbientCapabilities=CAP_IPC_LOCK", {"capabilities_added": ("IPC_LOCK",)}),
        ("ProtectSystem=full", {"read_only_root": False}),
        ("ProtectSystem=strict\nReadWritePaths=/", {"read_only_root": False}),
        ("PrivateNetwork=yes\nPrivateIPC=no", {"host_namespaces": ("pid", "ipc")}),
        (
            "User=llm\nNoNewPrivileges=yes\nExecStart=\nExecStart=!a",
            {"user": "root", "may_escalate": False},
        ),
        (
            "User=llm\nProtectSystem=strict\nExecStart=\nExecStart=+a",
            {"user": "root", "read_only_root": False},
        ),
    ],
)
def test_privileges_come_with_systemds_defaults(service, lines, expected):
    privileges = service(f"ExecStart=a\n{lines}").surroundings.privileges
    assert {name: getattr(privileges, name) for name in expected} == expected
