"""The `keyx` command: finds its subcommands and turns faults into one line."""

import io
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Any

import click

from keyx_stream.errors import KeyxError, SettingError
from keyx_worker.allocator import tune_allocator
from keyx_worker.cli import commands
from keyx_worker.cli.terminal import printable

# Tagging needs no BLAS threads. OpenBLAS reads this when numpy loads, or else starts a spinning thread for each core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# What a shell reports for SIGPIPE, which Windows has no name for.
_CLOSED_PIPE_STATUS = 141


class Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(printable(message))
        self.exit_code = exit_code  # type: ignore[misc]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise Failure(error.format_message(), 2) from error
        except KeyxError as error:
            raise Failure(str(error), 2 if isinstance(error, SettingError) else 1) from error
        except BrokenPipeError:
            # The reader has seen enough. Python flushes stdout on exit, which would raise again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_CLOSED_PIPE_STATUS)
        except OSError as error:
            raise Failure(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1) from error
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)


def _show_version(context: click.Context, _parameter: click.Parameter, wanted: bool) -> None:
    if wanted:
        from keyx_worker.version import version

        click.echo(f"keyx {version()}")
        context.exit()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--version", is_flag=True, expose_value=False, callback=_show_version, help="Show the version and exit.")
def main() -> None:
    """Find the keyphrases of news articles, in a Kafka topic or in files.

    Start with `keyx demo`. Every option is also a variable: --min-score is KEYX_MIN_SCORE.
    """
    tune_allocator()
    # A terminal that is not in UTF-8 shows "?" for what it cannot draw. JSON goes out as bytes, whatever the locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
