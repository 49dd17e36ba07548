"""`agent-eval harbor`. `--help` imports this module, so it only names the commands."""

from cyclopts import App

app = App(help="Write task packages for Harbor.")
app.command("harbor_adapter.packages:tasks", name="tasks", help="Write a package for each case and condition.")
app.command("harbor_adapter.verifier:verify", name="verify", help="Judge a trial. A package's test script calls this.")
