# One tiny suite through the proxy, EvalHub, a job pod and MLflow.
set -eu
mkdir -p /tmp/suite/cases/hello
cd /tmp/suite
echo 'word: hello' > cases/hello/input.yaml
cat > eval.yaml <<'CONFIG'
name: helm-test
runner: {type: cli, command: "echo {word}"}
dataset: {path: cases}
judges: [{name: echoes, check: "return outputs['stdout'].strip() == 'hello', outputs['stdout']"}]
thresholds: {echoes: {min_pass_rate: 1}}
evalhub: {deadline: 240}
CONFIG
exec agent-eval run --runner evalhub
