import sys

from prepline.cli.table import print_table
from prepline.columns import Column


def test_a_flow_is_found_without_its_ending_even_beside_a_folder_of_that_name(folder):
    folder.write("sales/1.csv", "n\n1\n")
    folder.write("sales.flow.yaml", "prepline: 1\nnodes: {a: {type: source, path: sales}}\n")
    assert folder.command("check", "sales").stdout == "No problems in 1 node.\n"


def test_a_terminal_gets_every_value_of_a_wide_table_without_wrapped_lines(capsys, monkeypatch):
    columns = [Column(f"column{n}", "VARCHAR") for n in range(9)]
    row = [f"value {n:04}" for n in range(9)]
    monkeypatch.setenv("COLUMNS", "34")
    print_table(columns, [row])
    assert capsys.readouterr().out.splitlines()[3:] == ["  ".join(row)]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(columns, [row])
    lines = capsys.readouterr().out.splitlines()
    assert lines[3::5] == ["  ".join(row[start : start + 3]) for start in (0, 3, 6)]
