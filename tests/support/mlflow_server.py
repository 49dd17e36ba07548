"""A real MLflow server, and ways to look into a store."""

from mlflow import MlflowClient

from mlflow_plugin.server import free_port, mlflow_server


def real_server(folder, *flags, store=None, **variables):
    folder.mkdir(parents=True, exist_ok=True)
    return mlflow_server(store or f"sqlite:///{folder}/mlflow.db", str(folder), free_port(), flags, **variables)


class Experiment:
    def __init__(self, uri, name):
        self.uri, self.name = uri, name

    @property
    def client(self):
        return MlflowClient(self.uri)

    @property
    def id(self):
        return self.client.get_experiment_by_name(self.name).experiment_id

    @property
    def runs(self):
        """By name."""
        # EvalHub in local mode adds a run of its own for each job.
        found = [run for run in self.client.search_runs([self.id]) if "evaluation_job_id" not in run.data.tags]
        assert len({run.info.run_name for run in found}) == len(found)
        return {run.info.run_name: run for run in found}

    def traces(self, run):
        """By trial."""
        found = self.client.search_traces(locations=[self.id], run_id=self.runs[run].info.run_id, max_results=500)
        assert len({trace.info.tags["agent_eval.trial"] for trace in found}) == len(found)
        return {trace.info.tags["agent_eval.trial"]: trace for trace in found}

    def verdicts(self, run, trial):
        assessments = self.traces(run)[trial].info.assessments
        assert len({each.name for each in assessments}) == len(assessments)
        return {
            each.name: each.feedback.error.error_message if each.feedback.error else each.value for each in assessments
        }

    def annotate(self, run, trial, assessment):
        """As the UI does it."""
        assessment.trace_id = self.traces(run)[trial].info.trace_id
        return self.client._tracing_client.store.create_assessment(assessment)

    @property
    def records(self):
        """By case."""
        [dataset] = self.client.search_datasets([self.id])
        found = self.client._tracing_client.store._load_dataset_records(dataset.dataset_id)[0]
        assert len({record.inputs["case"] for record in found}) == len(found)
        return {record.inputs["case"]: record for record in found}

    def counts(self):
        traces = [trace for run in self.runs for trace in self.traces(run).values()]
        runs = [self.client.get_run(run.info.run_id) for run in self.runs.values()]
        return {
            "runs": len(runs),
            "traces": len(traces),
            "spans": sum(len(trace.data.spans) for trace in traces),
            "assessments": sum(len(trace.info.assessments) for trace in traces),
            "records": len(self.records),
            "inputs": sum(len(run.inputs.dataset_inputs) for run in runs),
            "points": sum(len(self.client.get_metric_history(run.info.run_id, "gate_passed")) for run in runs),
        }
