name: shouting
runner: {type: shouter}
execution: {prompt: "{text}"}
dataset: {path: cases}
judges:
  - {name: loud, builtin: is_loud, arguments: {least: 1.0}}
thresholds:
  loud: {min_pass_rate: 1.0}
