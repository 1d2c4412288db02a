"""Write systemd units and Quadlets, and read them as a scan would."""

from inferward.inventory.definitions import systemd
from inferward.inventory.definitions.definition import Definition


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read_units(folder, files, *, only=None):
    """As the files of a folder; or just the one that `only` names."""
    write_files(folder, files)
    paths = [folder / only] if only else [folder / name for name in files]
    met = [Definition(str(path), path.read_text(), path, named=bool(only)) for path in paths]
    return systemd.read([each for each in met if systemd.recognises(each)], None)


def read_piped(text):
    return systemd.read([Definition("<stdin>", text)], None)


def only_workload(found):
    assert (found.skipped, found.warnings) == ([], [])
    [workload] = found.workloads
    return workload


def shown(field):
    """An unresolved word is marked with `?`, or with `*` where it may be several."""
    word = field.word
    return word.text + ("*" if word.splits else "?" if word.missing else "")


def command_of(workload):
    invocation = workload.invocation
    return [shown(each) for each in (*(invocation.entrypoint or ()), *(invocation.arguments or ()))]


def variables_of(workload):
    return {name: shown(value) for name, value in workload.invocation.env.items()}
