"""`keyx replay`: dead letters, back to where they came from."""

from collections import Counter
from contextlib import closing

import click

from keyx_stream.errors import SettingError
from keyx_worker.cli.kafka_options import kafka_options
from keyx_worker.cli.options import json_option, option
from keyx_worker.cli.replay import EARLIER, IMPOSSIBLE, OUTCOMES, SENT, SUPERSEDED, Replay
from keyx_worker.cli.terminal import counted, print_json, printable, say
from keyx_worker.messages.dead_letters import REASONS
from keyx_worker.messages.records import Message
from keyx_worker.topics.connection import Connection


@click.command()
@option("--dead-letter-topic", required=True, metavar="TOPIC", help="The topic with the dead letters.")
@option("--reason", "reasons", type=click.Choice(REASONS), multiple=True, help="Send only these. Repeatable.")
@option("--superseded", is_flag=True, help="Also send a letter whose key has a later message in its topic.")
@option("--dry-run", is_flag=True, help="Say what would be sent, and write nothing.")
@json_option
@kafka_options
def command(
    connection: Connection | None,
    dead_letter_topic: str,
    reasons: tuple[str, ...],
    superseded: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Send dead letters back to their source topics, once their cause is mended.

    Each is sent once, however often this runs: topic TOPIC-replayed remembers them. A letter that cannot be sent is
    reported, the rest are sent, and the exit status is 1.
    """
    if connection is None:
        raise SettingError("Missing option '--brokers'.")
    with closing(connection.connect()) as topics:
        replay = Replay(topics, dead_letter_topic, reasons, _report, superseded)
        if dry_run:
            replay.dry_run()
        else:
            replay.run()
    totals: Counter[str] = Counter()
    groups: dict[tuple[str, str], dict[str, int]] = {}
    for (reason, topic, outcome), count in sorted(replay.counts.items()):
        totals[outcome] += count
        groups.setdefault((reason, topic), dict.fromkeys(OUTCOMES, 0))[outcome] = count
    if as_json:
        reports = [{"reason": reason, "topic": topic, **counts} for (reason, topic), counts in groups.items()]
        print_json({"dry_run": dry_run, SENT: totals[SENT], "letters": reports})
    else:
        _print_groups(groups, "to send" if dry_run else "sent")
        click.echo(f"{'Would send' if dry_run else 'Sent'} {counted(totals[SENT], 'dead letter')}.")
    if totals[IMPOSSIBLE]:
        raise click.ClickException(f"{counted(totals[IMPOSSIBLE], 'dead letter')} cannot be sent, as listed above")


def _report(message: Message, problem: str) -> None:
    say(f"{message.topic}/{message.partition}, offset {message.offset}: {problem}")


def _print_groups(groups: dict[tuple[str, str], dict[str, int]], sent: str) -> None:
    words = {
        SENT: sent,
        EARLIER: "sent before",
        SUPERSEDED: "superseded by a later message",
        IMPOSSIBLE: "cannot be sent",
    }
    for (reason, topic), counts in groups.items():
        outcomes = ", ".join(f"{count:,} {words[outcome]}" for outcome, count in counts.items() if count)
        click.echo(printable(f"{reason:<17} {topic}: {outcomes}"))
