import json
import re
import signal
from importlib.resources import files
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from keyx_stream import Document, Result, Statistics, Subject, Tag, Tagger
from keyx_stream.core.records import METHODS
from keyx_worker.cli.display import marked
from keyx_worker.messages.output import Output, Source, encode
from keyx_worker.messages.reader import Article

SCHEMA = json.loads((files("keyx_worker") / "output.schema.json").read_text())
validate = Draft202012Validator(SCHEMA).validate


def lines(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def texts(output):
    return [tag["text"] for tag in output["tags"]]


def test_the_schema_describes_every_field():
    Draft202012Validator.check_schema(SCHEMA)
    assert set(SCHEMA["$defs"]["tagged"]["properties"]) == set(Output.__struct_fields__)
    assert set(SCHEMA["$defs"]["subject"]["properties"]) == set(Subject.__struct_fields__)
    assert set(SCHEMA["$defs"]["tag"]["properties"]) == set(Tag.__struct_fields__)
    assert tuple(SCHEMA["$defs"]["tagged"]["properties"]["method"]["enum"]) == METHODS


def test_the_workers_record_fits_the_schema():
    article = Article(Document("Head"), 7, {"desk": "sport"})
    record = json.loads(encode(article, Result("en", [], True, ("note",)), "auto", Source("news", 3, 81)))
    validate(record)
    assert record["source"] == {"topic": "news", "partition": 3, "offset": 81}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_fits_the_schema_and_explains_itself(keyx_json, samples, stories, method):
    outputs = keyx_json("tag", samples, "--method", method, "--explain")
    assert [output["id"] for output in outputs] == [story["id"] for story in stories]
    for output in outputs:
        validate(output)
        assert output["tags"]
        assert all("raw_score" in tag and tag["explanation"] for tag in output["tags"])


def test_the_command_gives_what_the_library_gives(keyx_json, samples, stories):
    documents = [Document(story["title"], story["text"], story["lang"], story["id"]) for story in stories]
    expected = [[tag.text for tag in result.tags] for result in Tagger(top=4).stream(documents)]
    assert list(map(texts, keyx_json("tag", samples, env={"KEYX_TOP": "4"}))) == expected


def test_a_text_file_and_its_offsets(keyx_json, stories):
    text = "😀 " + stories[1]["text"]
    Path("story.txt").write_text(text, "utf-8")
    (output,) = keyx_json("tag", "story.txt")
    assert (output["id"], output["lang"]) == ("story.txt", "en")
    assert "Port Halvern" in [text[tag["start"] : tag["end"]] for tag in output["tags"]]


def test_a_bad_line_is_reported_and_the_rest_are_tagged(keyx, stories):
    result = keyx("tag", input=lines(stories[0]) + "{oops\n" + lines(stories[1]), status=1)
    assert len(result.stdout.splitlines()) == 2
    assert "stdin, line 2: not JSON" in result.stderr


def test_no_input_gives_no_output(keyx):
    assert keyx("tag", input="").stdout == ""


def test_a_storys_life(keyx_json, stories):
    story = stories[0]
    correction, copy = {**story, "title": "Corrected"}, {**story, "id": "elsewhere"}
    outputs = keyx_json(
        "tag", "--state", "state", input=lines(story, correction, copy, {"uri": 9, "pubstatus": "canceled"})
    )
    assert [output.get("duplicate") for output in outputs] == [None, None, True, None]
    assert outputs[3] == {"id": 9, "deleted": True}
    validate(outputs[3])
    assert Statistics.load("state").stories == 1


def test_a_burst_shows_as_a_trend(keyx_json):
    ordinary = [f"The harbour opened at berth {number}" for number in range(8000)]
    burst = [f"Storm Odile closed the harbour at berth {number}" for number in range(60)]
    outputs = keyx_json("tag", "--plain-text", "--lang", "en", "--method", "tfidf", input="\n".join(ordinary + burst))
    first, last = ({tag["text"]: tag["trend"] for tag in outputs[place]["tags"]} for place in (-60, -1))
    assert first["Storm Odile"] < 1.5
    assert last["Storm Odile"] > 2


def test_two_runs_with_state_equal_one(keyx_json, stories):
    first = keyx_json("tag", "--state", "state", input=lines(*stories[:25]))
    second = keyx_json("tag", "--state", "state", input=lines(*stories[25:]))
    assert first + second == keyx_json("tag", input=lines(*stories))


def test_a_damaged_state_is_refused_and_left_alone(keyx, samples):
    Path("state").write_text("my notes")
    assert "state" in keyx("tag", samples, "--state", "state", status=1).stderr
    assert Path("state").read_text() == "my notes"


def test_a_state_keeps_its_half_life(keyx):
    keyx("tag", "--state", "state", "--half-life", "500")
    assert "built with 500" in keyx("tag", "--state", "state", "--half-life", "9", status=2).stderr


def test_vocabulary_and_block_list(keyx_json, stories):
    Path("house.csv").write_text("id;label;aliases\nh1;Halvern Harbour;Port Halvern\n")
    Path("block.txt").write_text("norquay logistics\n")
    (output,) = keyx_json("tag", "--vocabulary", "house.csv", "--block", "block.txt", input=lines(stories[1]))
    validate(output)
    assert "Halvern Harbour" in texts(output)
    assert not {"Port Halvern", "Norquay Logistics"} & set(texts(output))
    (output,) = keyx_json("tag", "--vocabulary", "house.csv", "--vocabulary-only", input=lines(stories[1]))
    assert [tag["id"] for tag in output["tags"]] == ["h1"]


def test_the_table_shows_text_as_text(keyx, stories):
    story = {**stories[1], "id": "[bold]a1\x1b]0;x\x07", "title": "[/red] :smile: \x1b[2J\x9b2J Strike"}
    for flag in ("--table", "--highlight"):
        shown = keyx("tag", flag, "--explain", input=lines(story)).stdout
        assert all(part in shown for part in ("[bold]a1", "[/red] :smile:", "Port Halvern"))
        assert not re.search("[\x1b\x07\x9b]", shown)


@pytest.mark.parametrize("flag", ["--table", "--highlight"])
def test_an_embargo_marks_the_result_and_hides_it_from_the_table(keyx, keyx_json, stories, flag):
    held, released = ({**stories[1], "embargoed": f"{year}-01-01T06:00:00Z"} for year in (2999, 2020))
    (output,) = keyx_json("tag", input=lines(held))
    validate(output)
    assert (output["embargoed"], "Port Halvern" in texts(output)) == (held["embargoed"], True)
    shown = keyx("tag", flag, input=lines(held)).stdout
    assert "embargoed until 2999" in shown
    assert "Halvern" not in shown
    assert "Port Halvern" in keyx("tag", flag, input=lines(released)).stdout


def test_a_warning_names_the_body_that_was_not_found(keyx_json, stories):
    headline = {"title": stories[1]["title"], "lang": "en"}
    unread, bare = keyx_json("tag", input=lines({**headline, "story": {"copy": stories[1]["text"]}}, headline))
    assert "story.copy" in unread["warnings"][0]
    assert "warnings" not in bare


def test_a_terminal_without_unicode_still_gets_a_table(start_keyx, samples, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    process = start_keyx("tag", "--table", "--top", "1", samples)
    assert b"fictional-40" in process.communicate()[0]
    assert process.returncode == 0


def test_highlighting_marks_every_whole_mention():
    forms = {text: Tag(text, text, 1, "name", "text", 1) for text in ("dock strike", "C++", "地铁")}
    shown = marked("Dock\nstrike, paddock strike, C++ and 云澜地铁站", forms)
    assert [shown.plain[span.start : span.end] for span in shown.spans] == ["Dock\nstrike", "C++", "地铁"]


def test_the_output_is_the_same_on_any_number_of_threads(keyx, stories):
    many = lines(*(story | {"id": f"{number % 7}-{story['id']}"} for number in range(60) for story in stories))
    Path("many.jsonl").write_text(many, encoding="utf-8")
    alone, *others = (keyx("tag", "many.jsonl", "--threads", threads).stdout_bytes for threads in (1, 2, 3))
    assert alone.count(b"\n") == 60 * len(stories) and others == [alone, alone]


@pytest.mark.parametrize("threads", [1, 3])
def test_trickling_input_is_answered_at_once_and_saved_on_sigterm(start_keyx, stories, tmp_path, threads):
    process = start_keyx("tag", "--state", tmp_path / "state", "--threads", threads)
    for story in stories[:2]:
        # What follows the line is no article yet, and must not hold back its answer.
        process.stdin.write(lines(story).encode() + b"\n ")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == story["id"]
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 130
    assert Statistics.load(tmp_path / "state").stories == 2


def test_a_closed_pipe_ends_it_quietly(start_keyx, samples):
    process = start_keyx("tag", samples)
    process.stdout.close()
    assert process.wait(300) == 141
    assert b"Error" not in process.stderr.read()


def test_explaining_on_a_terminal_gives_reasons_in_words(keyx):
    text = "Norvalt will shut its foundry. Norvalt blames energy prices, and unions say that Norvalt has no plan."
    message = json.dumps({"title": "Norvalt to shut foundry", "text": text, "lang": "en"})
    table = keyx("tag", "--explain", "--table", input=message, env={"COLUMNS": "200"}).stdout
    (row,) = [line for line in table.splitlines() if line.lstrip().startswith("Norvalt ") and "▇" not in line][1:]
    assert "used 4 times" in row and "=" not in row
