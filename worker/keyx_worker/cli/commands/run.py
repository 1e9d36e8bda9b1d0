"""`keyx run`: the worker."""

import gc
import logging
import signal
from contextlib import closing

import click

from keyx_stream.errors import KeyxError, SettingError
from keyx_worker.cli.kafka_options import group_option, kafka_options
from keyx_worker.cli.logs import log_options, start_logging
from keyx_worker.cli.options import PortOption, bundle, message_options, option, tagging_options, threads_option
from keyx_worker.cli.registry_options import open_registry, registry_options
from keyx_worker.cli.state_file import half_life_option
from keyx_worker.messages.reader import MessageReader
from keyx_worker.registry.settings import RegistrySettings
from keyx_worker.service.layout import prepare
from keyx_worker.service.settings import DELIVERIES, WorkerSettings
from keyx_worker.service.tagging import TaggingSettings
from keyx_worker.topics.connection import Connection

log = logging.getLogger(__name__)


def _split_commas(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for value in values for name in value.replace(",", " ").split() or [""]))


worker_options = bundle(
    "settings",
    WorkerSettings,
    option(
        "--input-topic",
        "input_topics",
        multiple=True,
        required=True,
        callback=_split_commas,
        metavar="TOPIC",
        help="Where articles come from. Repeatable, or several with commas.",
    ),
    option("--output-topic", required=True, metavar="TOPIC", help="Where their tags go."),
    option("--dead-letter-topic", required=True, metavar="TOPIC", help="Where messages that cannot be tagged go."),
    option(
        "--shared-ids",
        is_flag=True,
        help="An id or key means the same story in every input topic. Otherwise all but the first get TOPIC:KEY.",
    ),
    group_option,
    option("--move-output-from", metavar="TOPIC", help="Confirm that the group stops publishing to this topic."),
    option(
        "--copy-header",
        "copy_headers",
        multiple=True,
        metavar="NAME",
        help="A header to pass on to the output, in any case. A closing * stands for any ending. Repeatable.",
    ),
    option("--delivery", type=click.Choice(DELIVERIES), default=DELIVERIES[0], help="What a crash may repeat."),
    option(
        "--batch-size",
        type=click.IntRange(1, 100_000),
        default=WorkerSettings.batch_size,
        metavar="N",
        help="The most messages in a batch. The worker never waits to fill one.",
    ),
    option(
        "--commit-interval",
        type=click.FloatRange(0, 1),
        default=WorkerSettings.commit_interval,
        metavar="SECONDS",
        help="The time between commits under steady traffic.",
    ),
    half_life_option,
    option(
        "--snapshot-every",
        type=click.IntRange(min=1),
        default=WorkerSettings.snapshot_every,
        metavar="STORIES",
        help="The most stories between snapshots of the statistics.",
    ),
)


@click.command()
@worker_options
@kafka_options
@registry_options
@option("--metrics-host", default="0.0.0.0", metavar="ADDRESS", help="Where to serve metrics and probes.")
@option("--metrics-port", cls=PortOption, type=click.IntRange(0, 65535), default=9464, help="0 takes any free port.")
@option(
    "--stall-timeout",
    type=click.FloatRange(min=1),
    metavar="SECONDS",
    help="/healthz fails when the loop stands still for this long.  [default: 12 session timeouts, at least 120]",
)
@log_options
@threads_option(1, "1")
@tagging_options
@message_options
def command(
    settings: WorkerSettings,
    connection: Connection | None,
    registry: RegistrySettings,
    tagging: TaggingSettings,
    reader: MessageReader,
    metrics_host: str,
    metrics_port: int,
    stall_timeout: float | None,
    log_level: str,
    log_format: str,
) -> None:
    """Tag the articles of Kafka topics, until SIGTERM or Ctrl-C.

    Run as many replicas as the input has partitions, all with the same --group.
    """
    if connection is None:
        raise SettingError("Missing option '--brokers'.")
    from keyx_worker.service.metrics import Metrics
    from keyx_worker.service.patience import wait_for
    from keyx_worker.service.probes import Status, serving
    from keyx_worker.service.stalls import Stalls

    schemas = open_registry(registry)
    start_logging(log_level, log_format)
    metrics, status = Metrics(), Status(stall_timeout or max(120.0, 12 * connection.session_timeout))

    def stop(*_: object) -> None:
        status.stopping = True
        if not status.ready:
            raise SystemExit(0)  # There is nothing to finish, and a first compile would keep the user waiting.

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    try:
        with serving(metrics_host, metrics_port, metrics, status) as port:
            # Before the slow imports, so that a wrong address or topic is reported at once.
            with closing(wait_for(connection.connect, status, Stalls(metrics.stalled))) as topics:
                prepare(topics, settings, starting=True)
            from keyx_worker.service.loop import Worker

            worker = Worker(connection.connect, settings, tagging, reader, metrics, status, schemas)
            log.info("Starting", extra={"metrics_port": port, "delivery": settings.delivery, "model": worker.model})
            worker.warm()
            # What is loaded by now never dies, and each full collection would visit all of it.
            gc.freeze()
            worker.run()
    except KeyxError as error:
        log.error("%s", error)
        raise SystemExit(2 if isinstance(error, SettingError) else 1) from None
