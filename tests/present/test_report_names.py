"""A report's name chooses its format, and one that promises another is refused."""

from pathlib import Path

import pytest

import cutline


@pytest.mark.parametrize("name", ["d.doc", "d.PDF", "d.png", "d.xls", "d.csv", "d"])
def test_another_suffix_is_refused_and_its_file_is_left_alone(tmp_path, name):
    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(cutline.InputError, match=r'in \.html.*\.docx.*\.xlsx.*\.md.*"d\.html"'):
        cutline.evaluate([0, 1], [0.1, 0.9]).report(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "command", ["demo", "decide unread.csv --label y --score s --min-recall 0.5 --save p.json"]
)
def test_the_command_refuses_it_before_any_rows_are_read(cli, command):
    result = cli(command, "--report d.pdf", code=2)
    assert "must end in .html for a page, .docx for Word" in " ".join(result.stderr.split())
    assert (result.stdout, list(Path().iterdir())) == ("", [])


def test_every_score_needs_a_page(cli):
    result = cli("evaluate unread.csv --label y --score s --every-score", code=2)
    assert "Add --report page.html" in " ".join(result.stderr.split())
