import pytest

import prepline

ROWS = "id,day,size\n1,03/04/2025,1\n2,05/06/2025,2\n3,07/08/2025,3\n"


@pytest.mark.parametrize(
    ("middle", "is_told"),
    [
        ("type: select, columns: [id, size]", False),
        ("type: aggregate, group_by: [id], measures: [{name: n, function: count}]", False),
        ("type: select, columns: [id, day]", True),
        ("type: filter, where: \"day <> 'x'\"", True),
    ],
)
def test_a_run_tells_only_of_the_columns_that_it_uses(folder, middle, is_told):
    flow = folder.flow(
        f"""
        nodes:
          rows: {{type: source, path: rows.csv}}
          middle: {{input: rows, {middle}}}
          out: {{type: output, input: middle, path: out.csv}}
        """,
        rows=ROWS,
    )
    assert any('"day"' in notice.message for notice in prepline.run(flow).notices) == is_told
