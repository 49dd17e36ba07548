"""The `agent-eval` command. A subcommand's module is imported only when it is called, so `--help` is quick."""

import gc
import os
import signal
import sys
from importlib import metadata

from cyclopts import App, CycloptsError, Parameter

from agent_eval_core import extensions
from agent_eval_core.errors import UsageError

EXIT_USAGE = 2
EXIT_INCOMPLETE = 3
_COMMANDS = {
    "init": ("init:init", "Write a first config and cases for a skill, a plugin or a repository."),
    "run": ("run:run", "Run the agent on every case, judge the results and give the verdict."),
    "validate": ("checks:validate", "Check a suite without running it."),
    "doctor": ("doctor:doctor", "Check the agents, keys and services, and say how to mend them."),
    "schema": ("checks:schema", "Print the JSON Schema of eval.yaml, for editors."),
    "preflight": ("checks:preflight", "Check for leftovers, a taken run id and a missing baseline."),
    "score": ("run:score", "Judge a stored run again."),
    "report": ("stored:report", "Rebuild a stored run's summary and reports."),
    "list": ("listing:list_", "List the stored runs, newest first."),
    "show": ("stored:show", "Print a stored run, or one of its trials."),
    "compare": ("compare:compare", "Say which is better: among one run's conditions, or among several runs."),
    "review": ("review:review", "Grade a run's trials yourself, and see where the judges disagree."),
    "optimize": ("optimize:optimize", "Have an agent improve a skill or context file, checked on held-out cases."),
    "export": ("export:export", "Write a stored run as CSV, JSON, JUnit XML or ATIF."),
}


def build_app() -> App:
    app = App(
        name="agent-eval",
        help="Tells whether a change to a skill, prompt, context file or model made a coding agent better.",
        help_format="plaintext",
        version=lambda: metadata.version("agent-eval-platform"),
        default_parameter=Parameter(negative=False),
        result_action="return_value",
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
    )
    for order, (name, (target, summary)) in enumerate(_COMMANDS.items()):
        app.command(f"agent_eval_core.cli.{target}", name=name, help=summary, sort_key=order)
    if not set(sys.argv[1:2]).intersection(_COMMANDS):
        for name, entry in extensions.installed("commands").items():
            app.command(entry.load(), name=name)
    return app


def main() -> int:
    gc.set_threshold(50_000)  # most of what start-up and planning allocate lives until the end
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background jobs start with it ignored
    try:
        return int(build_app()() or 0)
    except CycloptsError:
        return EXIT_USAGE
    except UsageError as error:
        from agent_eval_core.cli.output import print_problems

        print_problems(error.problems)
        return EXIT_USAGE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        said = f"{error.filename}: {error.strerror}" if error.filename else error
        advice = "go on with --resume" if sys.argv[1:2] == ["run"] else "repeat the command"
        print(f"error: {said}\nWhat had finished is saved; mend this and {advice}.", file=sys.stderr)
        return EXIT_INCOMPLETE
    finally:
        gc.freeze()  # spares the interpreter a last collection
