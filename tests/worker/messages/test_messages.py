import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_stream import Document
from keyx_stream.core.records import MAX_CHARACTERS
from keyx_stream.errors import SettingError
from keyx_worker.messages.decoding import MAX_DEPTH, MAX_MESSAGE_BYTES
from keyx_worker.messages.embargo import EMBARGO_FIELDS
from keyx_worker.messages.envelopes import WRAPPER_PATHS
from keyx_worker.messages.fields import FIELD_PATHS
from keyx_worker.messages.reader import Article, Deletion, MessageReader
from keyx_worker.messages.rejection import REASONS, Rejected

NAMES = (
    *(
        "id",
        "_id",
        "title",
        "text",
        "lang",
        "bodies",
        "value",
        "role",
        "rendered",
        "body_x",
        "content_elements",
        "type",
    ),
    *("op", "after", "before", "schema", "payload", "specversion", "data", "data_base64", "items", "posts", "post"),
    *("current", "previous", "deleted", "pubstatus", "source", "name", "embargoed", "$date"),
)
JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.sampled_from(["", "d", "{}", "x", "a - b " * 30, "2099-01-01"]),
    lambda values: (
        st.lists(values, max_size=3)
        | st.dictionaries(
            st.sampled_from(NAMES),
            values,
        )
    ),
    max_leaves=12,
)


def read(message, fallback_id=None, **settings):
    value = message if isinstance(message, bytes) else json.dumps(message).encode()
    return MessageReader(**settings).read(value, "news", fallback_id)


def nested(depth):
    return b'{"text": "Body", "x": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize(("sent", "kept"), [(7, 7), (0, 0), (7.0, 7), (1.5, "1.5"), (None, "key"), ("", "key")])
def test_ids(sent, kept):
    article = read({"id": sent, "title": "Head", "text": None}, "key")
    assert article.id == article.document.id == kept


@pytest.mark.parametrize(
    "number", [2**63, 2**64 - 1, 2**64 + 1, -(2**63) - 1, 10**30 + 1, 10**400 + 1], ids=int.bit_length
)
def test_long_integers_are_not_rounded(number):
    assert read({"id": number, "text": "Body"}).id == number
    assert read({"text": "Body", "refs": [0.5, [number]]}, copy_fields=["refs"]).copied == {"refs": [0.5, [number]]}


def test_a_declared_language_beats_the_default_and_a_strange_one_is_detected():
    assert read({"text": "Body", "language": "fr"}, lang="de").document.lang == "fr"
    assert read({"text": "Body", "lang": {"code": 1}}).document.lang is None


@pytest.mark.parametrize(
    ("message", "story_id"),
    [
        ({"uri": "a1", "pubstatus": "canceled", "headline": "Head"}, "a1"),
        ({"uri": "a1", "pubStatus": "canceled"}, "a1"),
        ({"uri": "a1", "pubstatus": "withheld"}, "a1"),
        ({"before": {"id": 7}, "after": None, "op": "d"}, 7),
        ({"schema": {}, "payload": {"before": None, "after": None, "op": "d"}}, "key"),
        ({"schema": None, "payload": None}, "key"),
        ({"id": 7, "title": "Head", "__deleted": "true"}, 7),
    ],
)
def test_deletions(message, story_id):
    assert read(message, "key") == Deletion(story_id)


def test_a_tombstone_is_a_deletion():
    assert MessageReader().read(None, "news", "key") == Deletion("key")


@pytest.mark.parametrize(
    ("message", "reason", "detail"),
    [
        (b"", "not_json", "not JSON"),
        (b'{"text": "Body"', "not_json", "truncated"),
        (b'{"text": "Body", "x": NaN}', "not_json", "NaN"),
        (b'{"text": "Body", "x": 1e400}', "not_json", "out of range"),
        (b'{"text": "Body", "x": ' + b"1" * 5000 + b"}", "not_json", "out of range"),
        (b'{"text": "a\tb"}', "not_json", "control character"),
        (b"\xef\xbb\xbf" + nested(MAX_DEPTH + 1), "too_deep", "64"),
        (b'{"text": "caf\xe9"}', "not_utf8", "byte 13"),
        (b"\x00\x00\x00\x00\x2a\x08Body", "schema_registry", "schema id 42"),
        ([1], "wrong_type", "an array"),
        ({"title": "Head", "text": 5}, "wrong_type", "text is a number"),
        ({"id": True, "text": "Body"}, "wrong_type", "id is a boolean"),
        ({"schema": {}, "payload": 3}, "wrong_type", "payload"),
        ({"story": "Body", "title": " "}, "no_text", "story"),
        ({"op": "t", "before": None, "after": None}, "no_text", "Debezium"),
        ({"title": "Head", "body": "__debezium_unavailable_value"}, "no_text", "REPLICA IDENTITY"),
        ({"id": "x" * 5000, "text": "Body"}, "too_long", "id"),
        ({"title": "x", "text": "x" * MAX_CHARACTERS}, "too_long", "1,500,000"),
        (b" " * (MAX_MESSAGE_BYTES + 1), "too_large", "limit"),
        (nested(MAX_DEPTH + 1), "too_deep", "64"),
        (nested(100_000), "too_deep", "64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rejections_name_their_cause(message, reason, detail):
    with pytest.raises(Rejected, match=detail) as caught:
        read(message)
    assert caught.value.reason == reason


def test_messages_at_the_limits_are_read():
    assert read(nested(MAX_DEPTH)).document.text == "Body"
    assert read(nested(MAX_DEPTH).replace(b"[]", b"[0.5]")).document.text == "Body"
    assert len(read({"text": "语" * MAX_CHARACTERS}).document.text) == MAX_CHARACTERS


def test_half_an_emoji_keeps_its_place():
    assert read({"text": "a\ud83d \\ud83d 😀 \udc00"}).document.text == "a\ufffd \\ud83d 😀 \ufffd"


def test_a_byte_order_mark_is_ignored():
    assert read(b'\xef\xbb\xbf{"text": "Body"}').document.text == "Body"


def test_newsapi_cut_ending_is_dropped():
    assert read({"content": "Talks in Lisva… [+2841 chars]"}).document.text == "Talks in "


def test_given_paths_come_first_and_copies_are_taken():
    story = {"meta": {"ref": 9, "a.b": "fr"}, "parts": [{"t": "Head"}, {"t": "Body"}], "text": "No", "desk": ["x"]}
    article = read(
        {"op": "c", "after": story, "source": {"table": "stories"}},
        id_fields=["after.meta.ref"],
        title_fields=["missing", "parts[0].t"],
        text_fields=["parts.1.t"],
        lang_fields=[r"meta.a\.b"],
        copy_fields=["desk", "source.table", "absent"],
    )
    copied = {"desk": ["x"], "source.table": "stories", "absent": None}
    assert article == Article(Document("Head", "Body", "fr", 9, "news"), 9, copied)


@pytest.mark.parametrize("path", ["", "a..b", "a[", "a[b]", ".a"])
def test_a_bad_path_is_refused(path):
    with pytest.raises(SettingError, match="field path"):
        MessageReader(text_fields=[path])


def test_a_step_of_countless_digits_is_a_name_and_no_index():
    step = "9" * 5000
    found = [
        read({"text": "a", "parts": parts}, copy_fields=[f"parts.{step}"]).copied for parts in (["b"], {step: "b"})
    ]
    assert [list(copied.values()) for copied in found] == [[None], ["b"]]


def test_the_docs_list_every_path_and_reason():
    page = (Path(__file__).parents[3] / "docs" / "messages.md").read_text("utf-8")
    for name, paths in FIELD_PATHS.items():
        assert f"| {name} | {', '.join(f'`{path}`' for path in paths)} |" in page
    assert all(f"| `{reason}` |" in page for reason in REASONS)
    assert all(f"`{name}`" in page for name in (*EMBARGO_FIELDS, *WRAPPER_PATHS))


def test_plain_text():
    assert read("Café {x}".encode(), "key", plain_text=True).document == Document("", "Café {x}", None, "key", "news")


@given(st.binary(max_size=40) | JSON_VALUES)
def test_anything_is_read_or_rejected(message):
    try:
        item = read(message, text_fields=["bodies[role=x].0"], copy_fields=["after.id"])
    except Rejected as error:
        assert error.reason in REASONS
    else:
        assert isinstance(item, Deletion) or item.document.title or item.document.text


@given(st.text(min_size=1).filter(str.strip), st.booleans())
def test_text_arrives_as_it_was_sent(text, escaped):
    assert read(json.dumps({"text": text}, ensure_ascii=escaped).encode()).document.text == text
