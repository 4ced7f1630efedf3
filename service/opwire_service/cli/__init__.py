"""The `opwire` command. Each subcommand imports what it needs, so that help comes at once."""

import argparse
import os
import sys
from importlib import metadata
from typing import Any, NoReturn

_EXAMPLES = """examples:
  opwire serve
  opwire ops ClipByValue
  opwire call InvertPermutation x=[3,4,0,2,1]"""

_CALL_HELP = """values:
  a JSON literal    x=[3,4,0,2,1]  clip_value_max=0.5
  a word            DstT=float32  padding=SAME
  a file            t=@data.npy  t=@arrays.npz:name  a=@a.mtx
  a list of files   inputs=@a.mtx,@b.mtx
  a whole request   @request.json
  Files are .npy, .npz, .safetensors, .mtx, .mtx.gz, .json, .csv or .tsv.
  A sparse tensor goes by its name in the Python method; see `opwire ops OP`.

examples:
  opwire call InvertPermutation x=[3,4,0,2,1]
  opwire call ClipByValue t=@readings.csv clip_value_min=0 clip_value_max=1 -o clipped.npy
  opwire call SparseSparseMinimum a=@a.mtx b=@b.mtx -o min.mtx
  opwire call models/ranker x=@x.npy
  opwire call @graph.json x=@x.npy --url http://127.0.0.1:8000

exit status: 0 on success, 1 if the call fails, 2 for a bad command line or file"""


class UsageError(Exception):
    """The command line, or a file that it names, cannot be used."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def main() -> None:
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except UsageError as error:
        _fail(error, 2)
    except BrokenPipeError:  # The reader has seen enough; Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from opwire import OpwireError

        if not isinstance(error, OpwireError | OSError | MemoryError):
            raise
        _fail(error, 1)


def _fail(error: Exception, status: int) -> NoReturn:
    print("opwire:", " ".join(str(error).split()), file=sys.stderr)
    sys.exit(status)


def _add_plugin_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin", action="append", metavar="MODULE", help="a module that declares more ops (default: OPWIRE_PLUGIN)"
    )


def use_plugins(given: list[str] | None) -> None:
    from opwire_service.plugin_loading import PluginError, load_plugins

    names = ",".join(given) if given else os.environ.get("OPWIRE_PLUGIN", "")
    try:
        load_plugins(names.replace(",", " ").split())
    except PluginError as error:
        raise UsageError(str(error)) from None


def _run(words: list[str]) -> None:
    parser = _Parser(prog="opwire", description="TensorFlow's raw ops over HTTP, without TensorFlow.", epilog=_EXAMPLES)
    parser.add_argument("--version", action="version", version=f"opwire {metadata.version('opwire')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    serve = commands.add_parser(
        "serve",
        help="run the server",
        description="Runs the server. Each option is also an environment variable: --max-body-bytes is\n"
        "OPWIRE_MAX_BODY_BYTES. Sizes may have units, such as 512MiB.",
        epilog="examples:\n  opwire serve --port 9000\n  opwire serve --host 0.0.0.0 --api-key-file keys.txt",
    )
    if words[:1] == ["serve"]:
        from opwire_service.cli import serving

        serving.add_options(serve)

    ops = commands.add_parser(
        "ops", help="list the ops, or describe one", epilog="examples:\n  opwire ops\n  opwire ops ClipByValue"
    )
    ops.add_argument("op", nargs="?")
    _add_plugin_option(ops)

    models = commands.add_parser(
        "models",
        help="show models' signatures, or what stops them from loading",
        epilog="examples:\n  opwire models models/\n  opwire models models/ranker/3",
    )
    models.add_argument("path", metavar="PATH", help="a model's folder, or a folder of models")
    _add_plugin_option(models)

    summary = "run an op, a graph file or a model"
    call = commands.add_parser("call", help=summary, description=f"{summary.capitalize()}.", epilog=_CALL_HELP)
    call.add_argument("op", metavar="OP", help="an op's name, @FILE for a graph, or a model's folder")
    call.add_argument("--signature", help="a model's signature (default: serving_default)")
    call.add_argument("values", nargs="*", metavar="NAME=VALUE", help="the inputs and attrs")
    call.add_argument("-o", "--output", metavar="FILE", help="write the result in the format of this file's extension")
    call.add_argument(
        "--url", default=os.environ.get("OPWIRE_URL"), help="a server (default: OPWIRE_URL, or this process)"
    )
    if words[:1] == ["call"]:
        from opwire.devices import DEVICES

        call.add_argument("--device", choices=DEVICES, default="auto")
    _add_plugin_option(call)
    tables = call.add_argument_group(
        "tables", "For every CSV or TSV file in the call. An error says when one is needed."
    )
    tables.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether the first row is a header")
    tables.add_argument(
        "--row-labels", action=argparse.BooleanOptionalAction, help="whether the first column is labels, not values"
    )
    tables.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark; the other one marks thousands")
    tables.add_argument(
        "--missing", choices=("nan", "skip"), help="read missing values as NaN, or skip the rows that have no value"
    )

    # Values may stand on either side of the options.
    options = call.parse_intermixed_args(words[1:]) if words[:1] == ["call"] else parser.parse_args(words)
    match words[:1]:
        case ["serve"]:
            serving.serve(options)
        case ["ops"]:
            from opwire_service.cli import display

            use_plugins(options.plugin)
            display.show_ops(options.op)
        case ["models"]:
            from opwire_service.cli.models import show_models

            use_plugins(options.plugin)
            show_models(options.path)
        case ["call"]:
            from opwire_service.cli import calling

            use_plugins(options.plugin)
            calling.call(options)
        case _:
            parser.print_help()
