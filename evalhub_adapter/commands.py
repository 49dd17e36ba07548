"""`agent-eval evalhub`. `--help` imports this module, so it only names the commands."""

from cyclopts import App

app = App(help="Work with EvalHub jobs, or try the platform on this machine.")
for _name, _summary in {
    "provider": "Print the provider definition.",
    "serve": "Run EvalHub and MLflow on loopback, with the provider registered.",
    "status": "Print how a job stands.",
    "logs": "Print the end of a job's logs.",
    "cancel": "Cancel a job.",
    "fetch": "Wait for a job, bring its run home and give its verdict.",
}.items():
    app.command(f"evalhub_adapter.actions:{_name}", name=_name, help=_summary)
