import pytest

from inferward.inventory.live.containers.processes import other_servers

VLLM = "/usr/bin/python3 /usr/local/bin/vllm serve m"


def found(*rows):
    """Each row is a process's id, its parent's, and its command. The container's own is 10."""
    titles = ["UID", "PID", "PPID", "C", "STIME", "TTY", "TIME", "CMD"]
    cells = [["root", pid, parent, "0", "10:00", "?", "0:01", line] for pid, parent, line in rows]
    return list(other_servers({"Titles": titles, "Processes": cells}, "10"))


@pytest.mark.parametrize(
    "rows",
    [
        [(10, 1, "sleep infinity"), (20, 1, VLLM)],
        [(10, 1, "/bin/bash"), (20, 10, VLLM)],
        [(10, 1, "/sbin/docker-init -- tail -f /dev/null"), (15, 10, "tmux"), (20, 15, VLLM)],
        [(20, 1, VLLM), (10, 1, "ollama serve")],
        [
            (10, 1, "sh -c sleep infinity"),
            (15, 1, f"bash -c {VLLM}"),
            (20, 15, VLLM),
            (21, 20, VLLM),
        ],
    ],
)
def test_a_server_that_the_command_did_not_start_is_found_once(rows):
    assert found(*rows) == [VLLM.split()]


@pytest.mark.parametrize(
    "rows",
    [
        [(10, 1, VLLM), (11, 10, "VLLM::EngineCore")],
        [(1, 0, VLLM)],
        [(10, 1, "/bin/bash /start.sh"), (11, 10, VLLM)],
        [(10, 1, "ollama serve"), (11, 10, "/usr/lib/ollama/llama-server --port 1")],
        [(10, 1, "sleep infinity"), (20, 1, "python3 /usr/local/bin/vllm bench serve")],
        [
            (10, 1, "bash"),
            (20, 10, "python3"),
            (21, 10, "python3 -m pip"),
            (22, 23, ""),
            (23, 22, ""),
        ],
    ],
)
def test_the_containers_own_server_and_other_programs_are_left_alone(rows):
    assert found(*rows) == []


def test_a_json_value_stays_one_word():
    line = 'python -u -m vllm.entrypoints.openai.api_server --limit-mm-per-prompt {"image": 0} --x'
    [words] = found((10, 1, "bash"), (20, 10, line))
    assert words[-2:] == ['{"image": 0}', "--x"]
