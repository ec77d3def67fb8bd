"""What a source says is short, and each remedy that it offers settles the matter."""

import pytest


@pytest.mark.parametrize(
    ("name", "content", "label", "last"),
    [
        ("a.csv", "v\n1\n2\n3\nn/a\n", 'Read "n/a" as no value', None),
        ("a.csv", "v\n1\n2\n3\nmany\n", "Keep as text", "many"),
        ("a.csv", "v\n$1.00\n$2.50\n", "Read as numbers", "2.50"),
        ("a.csv", "v\n03/04/2025\n", "Day first", "2025-04-03"),
        ("a.csv", "v\n03.04.2025\n", "Month first", "2025-03-04"),
        ("a.csv", "v\n04/19/19 08:46\n", "Month first", "2019-04-19 08:46:00"),
        ("a.csv", 'k,v\na,"1,234"\n', "Comma marks decimals", "1.234"),
        ("a.json", '[{"v": "1.50"}]', "Read as numbers", "1.50"),
        ("a.json", '{"title": "x", "games": [{"v": 1}, {"v": 2}]}', 'Read "games"', "2"),
    ],
)
def test_a_remedy_settles_its_notice(read, folder, name, content, label, last):
    folder.write(name, content)
    folder.flow(f"nodes: {{src: {{type: source, path: {name}}}}}")
    (notice,) = folder.preview("src").notices
    (remedy,) = (one for one in notice.remedies if one.label == label)
    settled = read(name=name, **remedy.settings)
    assert settled.body[-1][-1] == last
    assert notice.message not in settled.notices


def test_a_repeated_header_is_named_and_keeps_dates_from_being_ordered_as_text(read):
    content = "qty,day\n1,04/19/19\n2,12/01/18\nqty,day\n3,04/20/19\n4,04/21/19\n"
    assert read(content).notices.count("a row repeats the header") == 2
    latest = {"it": {"type": "sort", "input": "src", "by": [{"column": "day"}]}}
    assert "cannot be put in order" in read.refusal(content, then=latest)


def test_many_files_with_the_same_remark_get_one_notice(read, folder):
    for number in range(1, 9):
        folder.write(f"m/{number}.csv", "a,b\n1,2\n" + ",\n" * number + "3,4\n")
    folder.write("m/9.csv", "a,b\n1,2\nTotal,2\n")
    said = read(name="m", types={"a": "text"}).notices.splitlines()
    assert len(said) == 2
    assert 'in "m/1.csv". Likewise in "m/2.csv", "m/3.csv", "m/4.csv" and 4 more files' in said[0]
    assert '"m/9.csv" starts with "Total"' in said[1]
