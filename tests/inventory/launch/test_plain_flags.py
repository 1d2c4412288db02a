import pytest

from inferward.inventory.launch.plain_flags import parse_plain
from tests.support.flag_words import UNSET, words


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("--model-path /m --tp 2", {"model-path": "/m", "tp": 2}),
        ("serve --trust_remote_code --port=80", {"trust-remote-code": True, "port": 80}),
        ("--lora-paths a b -p 1", {"lora-paths": ["a", "b"], "p": 1}),
        ("--allow-http=false --n_gpu_layers -1", {"allow-http": False, "n-gpu-layers": -1}),
        ("--a '{\"b\": 1}' --c '{d'", {"a": {"b": 1}, "c": "{d"}),
        ("--revision 007 --share 0.5 --tag 1.10", {"revision": "007", "share": 0.5, "tag": "1.10"}),
        ("--port 1 --port 2", {"port": 2}),
        ("--api-key -Xk29vLq8Zr", {"api-key": "-Xk29vLq8Zr"}),
    ],
)
def test_flags_are_read_by_their_shape(line, values):
    flags = parse_plain(words(line)).flags
    assert (flags.values, flags.doubted, flags.rest) == (values, {}, None)


@pytest.mark.parametrize(
    ("line", "doubted", "rest"),
    [
        ("--a --port $PORT --b", {"port"}, None),
        ("--a --port=$P", {"port"}, None),
        ("--a --model-path /models/$NAME", {"model-path"}, None),
        ("--a 1 $EXTRA_ARGS --b", {"a"}, UNSET),
        ("--trust-remote-code ~$MORE --b", {"trust-remote-code"}, UNSET),
        ("--port $PORT_ARGS", {"port"}, UNSET),
        ("--a --enable-$WHAT", {"a"}, UNSET),
        ("--a '--port 80'", {"port"}, None),
        ("--a --node-rank $INDEX --b", {"node-rank"}, None),
        ("--a --enable-metrics-port $MORE", {"a", "enable-metrics-port"}, UNSET),
    ],
)
def test_an_unresolved_word_is_a_value_only_where_it_reads_as_one(line, doubted, rest):
    flags = parse_plain(words(line)).flags
    assert (set(flags.doubted), flags.rest) == (doubted, rest)


@pytest.mark.parametrize("option", ["--config", "--config_file"])
def test_a_configuration_file_could_set_any_other_flag(option):
    flags = parse_plain(words(f"--port 1 {option} c.yaml")).flags
    assert flags.get("port") == 1
    assert "--config" in flags.get("trust-remote-code").what
