import sqlite3
from contextlib import closing

import pytest
from support import Folder

from prepline.errors import PreplineError
from prepline.project import Project
from prepline.runs.confined import require_confined, with_uploads
from prepline.runs.state import MIGRATIONS, State


def test_migrations_are_numbered_without_gaps():
    numbers = [int(path.name[:3]) for path in sorted(MIGRATIONS.glob("*.sql"))]
    assert numbers == list(range(1, len(numbers) + 1))


def test_an_upgrade_keeps_the_rows_and_a_copy_and_is_all_or_nothing(folder):
    scripts = folder.write("m/001.sql", "CREATE TABLE t (a); INSERT INTO t VALUES (1);").parent
    State(folder.path, scripts)
    second = folder.write("m/002.sql", "ALTER TABLE t ADD b DEFAULT 2; NONSENSE;")
    with pytest.raises(PreplineError, match="cannot open the server's state"):
        State(folder.path, scripts)
    second.write_text("ALTER TABLE t ADD b DEFAULT 2;")
    state = State(folder.path, scripts)
    assert [tuple(row) for row in state.rows("SELECT * FROM t")] == [(1, 2)]
    with closing(sqlite3.connect(state.folder / "state-version-1.sqlite")) as copy:
        assert copy.execute("SELECT * FROM t").fetchall() == [(1,)]

    second.unlink()
    with pytest.raises(PreplineError, match=r"newer Prepline: it has version 2, .* up to 1"):
        State(folder.path, scripts)


def test_a_damaged_file_is_refused_and_left_alone(folder):
    damaged = folder.write(".prepline-server/state.sqlite", "not a database, " * 20)
    with pytest.raises(PreplineError, match="restore it from a backup"):
        State(folder.path)
    assert damaged.read_text() == "not a database, " * 20


@pytest.mark.parametrize(
    ("node", "is_bounded"),
    [
        ('{type: output, input: a, path: "out/${v}.csv"}', True),
        ('{type: source, path: a.db, table: "sales_${v}"}', True),
        ('{type: subflow, path: inner.yaml, variables: {region: "${v}"}}', True),
        ('{type: output, input: a, path: "${v}"}', False),
        ('{type: source, path: "data/${v}${w}"}', False),
        ('{type: source, path: a.db, table: "main.${v}"}', False),
        ('{type: subflow, path: "${v}.flow.yaml"}', False),
        ('{type: subflow, path: inner.yaml, variables: {list: "${v}"}}', False),
    ],
)
def test_a_runners_text_is_part_of_a_name_only_where_fixed_text_bounds_it(folder, node, is_bounded):
    inner = "variables: {region: {type: text}, list: {type: file}}\nnodes: {}"
    folder.write("inner.yaml", f"prepline: 1\n{inner}")
    flow = folder.flow(f"variables: {{v: {{type: text, default: x}}}}\nnodes:\n  n: {node}")
    require_confined(flow, {"v": "x"})
    if is_bounded:
        require_confined(flow, {"v": "y"})
    else:
        with pytest.raises(PreplineError, match="can name any file or table"):
            require_confined(flow, {"v": "y"})


def test_a_message_spells_paths_as_the_project_does(tmp_path):
    Folder(tmp_path).write("flows/prepline.toml", 'allowed_paths = ["../data/"]')
    project = Project.at(tmp_path / "flows")
    root, data = project.reach
    others = f"{root}2/a.csv /other{root}/a.csv"
    said = project.without_folders(f'"{root / "a.csv"}" {data / "b.csv"} {others}')
    assert said == f'"a.csv" ../data/b.csv {others}'


def test_an_upload_is_read_alone_and_is_never_a_target_or_a_subflow(folder):
    flow = folder.flow("""
        variables: {list: {type: file}, target: {type: file}}
        nodes:
          a: {type: source, path: "${list}"}
          out: {type: output, input: a, path: "${target}"}
    """)
    own, other = (folder.write(f".uploads/{name}.csv", "x\n") for name in ("own", "other"))
    project = with_uploads(Project.at(folder.path), flow, {"list": own})
    assert project.resolve(own) == own
    with pytest.raises(PreplineError, match="is private"):
        project.resolve(other)
    with pytest.raises(PreplineError, match="never a target"):
        with_uploads(project, flow, {"target": own})
    with pytest.raises(PreplineError, match="a flow cannot be uploaded"):
        with_uploads(project, flow, {"list": own.with_suffix(".YAML")})
