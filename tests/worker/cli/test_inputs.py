import gzip
import inspect
import json
import sys

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_worker.cli.inputs import Inputs
from keyx_worker.cli.lines import read_lines
from keyx_worker.cli.terminal import Progress
from keyx_worker.messages.decoding import MAX_MESSAGE_BYTES
from keyx_worker.messages.reader import MessageReader

STORIES = [{"id": "a", "text": "Café one"}, {"id": "b", "text": "Two"}]
LINES = "".join(json.dumps(story, ensure_ascii=False) + "\n" for story in STORIES).encode()


def trickle(data, step):
    return [data[start : start + step] for start in range(0, len(data), step)]


def read(path, data=None, **settings):
    if data is not None:
        path.write_bytes(data)
    return [item for batch in Inputs([path], MessageReader(**settings)).batches() for item in batch]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", LINES),
        ("a.jsonl", b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n").strip()),
        ("a.jsonl", b"\xef\xbb\xbf\n" + LINES),
        ("a.jsonl.gz", gzip.compress(LINES, mtime=0)),
        ("a.json", LINES),
        ("a.txt", LINES),
        ("a", LINES),
        ("a", "\n".join(json.dumps(json.dumps(story)) for story in STORIES).encode()),
        ("a.json", "\n".join(json.dumps(json.dumps(story, indent=1)) for story in STORIES).encode()),
        ("a.json", json.dumps(STORIES).encode()),
        ("a", json.dumps(STORIES).encode()),
        ("a.jsonl", json.dumps(STORIES, indent=2).encode()),
        ("a", b"[\n" + LINES.replace(b"\n", b",\n", 1) + b"]"),
        ("a", "\n".join(json.dumps(story, indent=2) for story in STORIES).encode()),
    ],
)
def test_json_in_any_layout(tmp_path, capsys, name, data):
    items = read(tmp_path / name, data)
    assert [{"id": item.id, "text": item.document.text} for item in items] == STORIES
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("text", ["One.\r\n\r\nTwo.", "[Update] One.", '"One," she said.', "<p>One</p>"])
def test_another_file_is_one_article(tmp_path, text):
    (article,) = read(tmp_path / "story", text.encode())
    assert (article.id, article.document.text) == (str(tmp_path / "story"), text)


@pytest.mark.parametrize("name", ["a", "a.json", "a.jsonl"])
@pytest.mark.parametrize("bad", [b"{", b"[]", b"[1]", b'[{"id": 1}]', b'{"id": 1', b"oops"])
def test_a_bad_first_line_costs_only_itself(tmp_path, capsys, name, bad):
    assert [item.id for item in read(tmp_path / name, bad + b"\n" + LINES)] == ["a", "b"]
    assert "line 1:" in capsys.readouterr().err


def test_plain_text_takes_each_line_as_an_article(tmp_path):
    items = read(tmp_path / "heads.txt", b"One\n\nTwo\n", plain_text=True)
    assert [item.document.text.strip() for item in items] == ["One", "Two"]


def test_a_folder_is_read_in_order_without_hidden_files(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("c.txt", "b/x.txt", "a.txt", ".DS_Store"):
        (tmp_path / name).write_text(name)
    assert [item.document.text for item in read(tmp_path)] == ["a.txt", "b/x.txt", "c.txt"]


def test_a_missing_id_names_the_output_but_not_the_story(tmp_path):
    (article,) = read(tmp_path / "a.jsonl", b'\n{"text": "One"}')
    assert (article.id, article.document.id) == (f"{tmp_path}/a.jsonl:2", None)


def test_bad_lines_are_reported_and_passed_over(tmp_path, capsys):
    path = tmp_path / "feed"
    path.write_bytes(b"oops\n" + LINES + b"x" * (MAX_MESSAGE_BYTES * 2) + b"\n" + LINES)
    inputs = Inputs([path], MessageReader())
    assert [item.id for batch in inputs.batches() for item in batch] == ["a", "b", "a", "b"]
    first, second = capsys.readouterr().err.splitlines()
    assert "line 1: not JSON" in first
    assert "line 4: the message is over the limit" in second
    with pytest.raises(click.ClickException, match="2 inputs"):
        inputs.exit_if_faulty()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.jsonl", LINES.decode().encode("utf-16"), "UTF-16"),
        ("a.txt", "Café".encode("latin-1"), "not UTF-8"),
        ("a.pdf", b"%PDF-1.7\n", "PDF"),
        ("a.csv", b"id,words\n1,One\n", "no header row"),
        ("a.csv", "id,text\n1,Café\n".encode("cp1252"), "line 2: not UTF-8"),
        ("a.csv", b"PK\x03\x04", "workbook"),
        ("a.json", b'[\n{"text": "One"},\n]', "line 3"),
        ("a.gz", gzip.compress(LINES, mtime=0)[:15], "ended before"),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, capsys, name, data, cause):
    assert read(tmp_path / name, data) == []
    (message,) = capsys.readouterr().err.splitlines()
    assert name in message
    assert cause in message


@given(st.text("ab\n", max_size=40), st.integers(1, 9))
def test_lines_are_whole_however_the_bytes_arrive(text, step):
    blocks = read_lines(trickle(text.encode(), step), limit=100)
    assert [line for lines in blocks for line in lines] == text.encode().splitlines(keepends=True)


def test_an_endless_line_is_not_kept():
    lines = [line for block in read_lines(trickle(b"x" * 10_000 + b"\nok", 10), limit=100) for line in block]
    assert 100 < len(lines[0]) <= 120
    assert lines[1:] == [b"ok"]


def test_progress_speaks_only_on_long_work(capsys):
    progress = Progress(clock=iter([0, 2, 20, 21]).__next__)
    for articles in (100, 2000, 2100):
        progress.update(articles, 0.5)
    assert capsys.readouterr().err == "2,000 articles, 100 a second, 50% done\n"


def test_a_document_nested_nearly_as_deep_as_python_can_go_is_reported(tmp_path, capsys):
    """Just short of the limit, it can be decoded and not encoded again."""
    depths = range(sys.getrecursionlimit() - len(inspect.stack(0)) - 40, sys.getrecursionlimit())
    for depth in depths:
        assert read(tmp_path / "a.json", b'{\n"a":' + b"[" * depth + b"]" * depth + b"}") == []
    assert len(capsys.readouterr().err.splitlines()) == len(depths)
