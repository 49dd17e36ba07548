prompts: ["{{prompt}}"]
providers: [file://promptfoo_provider.cjs]
tests: file://tests.jsonl
defaultTest:
  assert:
    - {type: javascript, value: output.length > 1000}
    - {type: starts-with, value: "# Result"}
    - {type: contains, value: "{{mentions}}"}
