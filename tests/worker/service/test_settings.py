"""Settings and logs: all that needs no broker."""

import json
import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from keyx_stream.errors import SettingError
from keyx_worker.cli.commands.run import command
from keyx_worker.cli.logs import JsonFormatter, TextFormatter
from keyx_worker.messages.dead_letters import REASONS, dead_letter
from keyx_worker.messages.records import Message
from keyx_worker.service.metrics import DelayHistogram, Metrics
from keyx_worker.sharing.layout import LOG_SETTINGS, SNAPSHOT_SETTINGS
from keyx_worker.topics.connection import TUNABLE, Connection
from tests.worker.replicas import ROOT

KNOWN = KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaAdminClient.DEFAULT_CONFIG


@pytest.mark.properties
@given(*[st.none() | st.integers(0, 4000).map(bytes)] * 3, st.text(max_size=1000))
def test_a_dead_letter_always_fits_and_names_its_source(key, value, header, detail):
    letter = dead_letter(Message("t" * 249, 3, 81, -1, key, value, [("own", header)]), "no_text", detail, 2048)
    assert letter.size() <= 2048 and dict(letter.headers)["keyx-source-offset"] == b"81"
    assert (letter.key, letter.value) == (key, value) or "keyx-cut-from-bytes" in dict(letter.headers)


def test_client_settings_pass_through_in_either_spelling():
    options = {"client.rack": "a", "fetch_min_bytes": "7", "compression.type": "none"}
    settings = Connection("a:1, [::1]:2", kafka_options=options).client_settings(KNOWN)
    assert (settings["client_rack"], settings["fetch_min_bytes"], settings["compression_type"]) == ("a", 7, None)
    assert settings["bootstrap_servers"] == ["a:1", "[::1]:2"] and TUNABLE.keys() <= KNOWN.keys()


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"brokers": "kafka://user:hush@host:9092"}, "--brokers must be"),
        ({"brokers": "host:99999"}, "--brokers must be"),
        ({"kafka_options": {"enable.auto.commit": "hush"}}, "cannot set enable_auto_commit"),
        ({"kafka_options": {"ssl_check_hostname": "hush"}}, "cannot set ssl_check_hostname"),
        ({"kafka_options": {"fetch_min_bytes": "hush"}}, "whole number"),
        ({"kafka_options": {"compression_type": "hush"}}, "one of none, gzip"),
        ({"kafka_options": {"heartbeat_interval_ms": "10000"}}, "heartbeat_interval_ms must be under"),
        ({"kafka_options": {"fetch_max_wait_ms": "10000"}}, "fetch_max_wait_ms must be under"),
        ({"sasl_password": "hush"}, "needs --sasl-mechanism"),
        ({"sasl_mechanism": "PLAIN", "sasl_password": "hush"}, "needs --sasl-username"),
        ({"sasl_mechanism": "PLAIN", "sasl_password": "hush", "sasl_password_file": ROOT}, "not both"),
        ({"tls_ca_file": ROOT / "LICENSE"}, "holds no certificate"),
        ({"tls_cert_file": ROOT / "LICENSE", "tls_key_password": "hush"}, "do not load"),
    ],
)
def test_a_bad_connection_setting_is_named_without_its_value(values, words):
    with pytest.raises(SettingError, match=words) as raised:
        Connection(**{"brokers": "host:9092"} | values).client_settings(KNOWN)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("saved", [b"pass word", b"pass word\n", b"\xef\xbb\xbfpass word\r\n"])
def test_a_password_file_is_read_as_editors_save_it_and_never_shown(tmp_path, saved):
    (tmp_path / "secret").write_bytes(saved)
    signing_in = {"brokers": "host", "sasl_mechanism": "PLAIN", "sasl_username": "me"}
    settings = Connection(**signing_in, sasl_password_file=tmp_path / "secret").client_settings(KNOWN)
    assert settings["sasl_plain_password"] == "pass word"
    assert "pass word" not in repr(Connection(**signing_in, sasl_password="pass word"))


def test_a_users_text_stays_one_line_of_text_in_the_log():
    record = logging.makeLogRecord({"msg": "a\n\x1b[31mb", "levelname": "INFO", "topic": "t\r"})
    assert JsonFormatter().format(record).isprintable() and TextFormatter().format(record).isprintable()
    assert json.loads(JsonFormatter().format(record)).items() >= {"message": "a\n\x1b[31mb", "topic": "t\r"}.items()


def test_delays_fall_in_their_buckets():
    histogram = DelayHistogram("delay", "")
    histogram.observe([-1, 99_990, 97_000, 200_000], now=100)
    samples = {(sample.name, sample.labels.get("le")): sample.value for sample in histogram.collect()[0].samples}
    assert [samples["delay_bucket", top] for top in ("0.005", "0.01", "2.5", "5.0", "+Inf")] == [1, 2, 2, 3, 3]
    assert samples["delay_sum", None] == pytest.approx(3.01)


def test_the_manual_lists_the_metrics_reasons_topic_settings_and_only_real_options():
    page = (ROOT / "docs/worker.md").read_text()
    suffixes = {"counter": "_total", "info": "_info"}
    declared = {family.name + suffixes.get(family.type, "") for family in Metrics().registry.collect()}
    assert set(re.findall(r"^\| `(keyx_\w+)", page, re.MULTILINE)) == {n for n in declared if n.startswith("keyx_")}
    assert all(f"`{name}`" in page for name in TUNABLE)
    assert all(f"| `{reason}` |" in (ROOT / "docs/messages.md").read_text() for reason in REASONS)
    assert all(f"`{key}={value}`" in page for key, value in (*LOG_SETTINGS.items(), *SNAPSHOT_SETTINGS.items()))
    assert set(re.findall(r"`(--[a-z-]+)", page)) <= {name for option in command.params for name in option.opts}
