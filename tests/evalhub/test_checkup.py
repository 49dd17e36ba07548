import json


def test_doctor_reaches_the_real_servers(project, platform):
    project.configure(mlflow={})
    run = project.call("doctor", "--runner", "evalhub", "--json")
    answering = [each["subject"] for each in json.loads(run.stdout)["findings"] if each["detail"].endswith("answers")]
    assert (run.exit_code, sorted(answering)) == (0, ["EvalHub", "MLflow"]), run
