import pytest

from arena.contest.name_lists import read_names
from arena.errors import UsageError

NAMES = ["team one", "Дурак", "team-3"]
LISTS = {
    "plain.txt": "team one\nДурак\nteam-3\n",
    "untidy.txt": "# the class\r\n\r\n  team   one \r\nДурак\r\nteam-3",
    "titled.txt": "Name\nteam one\nДурак\nteam-3\n",
    "commas.csv": "id,E-mail,Team name\n1,a@example.org,team one\n2,b@example.org,Дурак\n3,,team-3\n",
    "semicolons.csv": 'Spring term;;\n;;\nNo;Name;Mark\n1;"team one";4,5\n2;Дурак;3,5\n3;team-3;\n;;\n',
    "told.csv": "sep=;\nName;Group\nteam one;a\nДурак;a\nteam-3;b\n",
    "tabs.txt": "Student\tGroup\nteam one\ta\nДурак\ta\nteam-3\tb\n",
    "untitled.csv": "1,team one,a@example.org\n2,Дурак,b@example.org\n3,team-3,c@example.org\n",
    "halves.csv": "Last name,First name\none,team\n,Дурак\nteam-3,\n",
    "surnames.csv": "Name;Surname\nteam;one\nДурак;\nteam-3;\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", LISTS)
def test_lists_as_people_save_them(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(LISTS[name].encode(encoding))
    assert read_names(tmp_path / name) == NAMES


def test_in_a_plain_list_a_comma_belongs_to_the_name(tmp_path):
    (tmp_path / "a.txt").write_text("one, two\nthree, four\n")
    assert read_names(tmp_path / "a.txt") == ["one, two", "three, four"]


def test_a_name_may_begin_with_a_hash(tmp_path):
    (tmp_path / "a.csv").write_text("Team,Members\n#winning,a\nother,b\n")
    assert read_names(tmp_path / "a.csv") == ["#winning", "other"]


def test_an_unclear_column_is_asked_for(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Tutor,Squad\nx,a\ny,b\n")
    with pytest.raises(UsageError, match="--column"):
        read_names(path)
    assert read_names(path, "squad") == ["a", "b"]
    path.write_text("x,a\ny,b\n")
    assert read_names(path, "2") == ["a", "b"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a\nb\nA\n", "lines 1 and 3"),
        (b"name,id\na,1\n,2\n", "line 3: there is no name"),
        (b"a\nPlayer\nb\n", "may be a title or a name"),
        (b"name,mark\na,1\nTotal,1\n", 'line 3: "Total" seems to be a sum'),
        (b"name\n", "holds no names"),
        (b'name\n"a\nb\nc\n', "line 2: a quote"),
        ("Дурак".encode("cp1251"), "Save it with the encoding UTF-8"),
    ],
)
def test_bad_lists_name_the_cause(tmp_path, data, cause):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read_names(tmp_path / "a.csv")
