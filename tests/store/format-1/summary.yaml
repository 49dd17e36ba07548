run_id: format-1
gate:
  verdict: fail
  checks:
  - judge: agent_completed
    rule: min_pass_rate
    limit: 1.0
    value: 0.5
    status: breached
    reason: 2 of 4 trials completed, needs 100%
    condition: plain
  - judge: right
    rule: min_pass_rate
    limit: 1.0
    value: 0.5
    status: breached
    reason: 2 of 4 passed (50%), needs 100%
    condition: plain
  - judge: agent_completed
    rule: min_pass_rate
    limit: 1.0
    value: 1.0
    status: held
    reason: 4 of 4 trials completed, needs 100%
    condition: hinted
  - judge: right
    rule: min_pass_rate
    limit: 1.0
    value: 1.0
    status: held
    reason: 4 of 4 passed (100%), needs 100%
    condition: hinted
trials:
  planned: 8
  completed: 6
  agent_failed: 2
  unmeasured: 0
judges:
  right:
    mean: 0.75
    pass_rate: 0.75
    interval:
    - 0.19786745576231113
    - 0.9733226579910154
    planned_cases: 8
    scored_cases: 8
    skipped_cases: 0
    errored_cases: 0
    unmeasured_cases: 0
    passed_cases: 6
    score_range:
    - 0.0
    - 1.0
  tone:
    mean: 4.0
    pass_rate: null
    interval:
    - 4.0
    - 4.0
    planned_cases: 8
    scored_cases: 8
    skipped_cases: 0
    errored_cases: 0
    unmeasured_cases: 0
    score_range:
    - 1.0
    - 5.0
aggregated:
  right:
    mean: 0.75
    pass_rate: 0.75
    interval:
    - 0.19786745576231113
    - 0.9733226579910154
    planned_cases: 8
    scored_cases: 8
    skipped_cases: 0
    errored_cases: 0
    unmeasured_cases: 0
    passed_cases: 6
    score_range:
    - 0.0
    - 1.0
  tone:
    mean: 4.0
    pass_rate: null
    interval:
    - 4.0
    - 4.0
    planned_cases: 8
    scored_cases: 8
    skipped_cases: 0
    errored_cases: 0
    unmeasured_cases: 0
    score_range:
    - 1.0
    - 5.0
conditions:
  plain:
    gate:
      verdict: fail
      checks:
      - judge: agent_completed
        rule: min_pass_rate
        limit: 1.0
        value: 0.5
        status: breached
        reason: 2 of 4 trials completed, needs 100%
      - judge: right
        rule: min_pass_rate
        limit: 1.0
        value: 0.5
        status: breached
        reason: 2 of 4 passed (50%), needs 100%
    trials:
      planned: 4
      completed: 2
      agent_failed: 2
      unmeasured: 0
    judges:
      right:
        mean: 0.5
        pass_rate: 0.5
        interval:
        - 0.09453120573423074
        - 0.9054687942657693
        planned_cases: 4
        scored_cases: 4
        skipped_cases: 0
        errored_cases: 0
        unmeasured_cases: 0
        passed_cases: 2
        score_range:
        - 0.0
        - 1.0
      tone:
        mean: 4.0
        pass_rate: null
        interval:
        - 4.0
        - 4.0
        planned_cases: 4
        scored_cases: 4
        skipped_cases: 0
        errored_cases: 0
        unmeasured_cases: 0
        score_range:
        - 1.0
        - 5.0
  hinted:
    gate:
      verdict: pass
      checks:
      - judge: agent_completed
        rule: min_pass_rate
        limit: 1.0
        value: 1.0
        status: held
        reason: 4 of 4 trials completed, needs 100%
      - judge: right
        rule: min_pass_rate
        limit: 1.0
        value: 1.0
        status: held
        reason: 4 of 4 passed (100%), needs 100%
    trials:
      planned: 4
      completed: 4
      agent_failed: 0
      unmeasured: 0
    judges:
      right:
        mean: 1.0
        pass_rate: 1.0
        interval:
        - 0.3423802275066532
        - 1.0
        planned_cases: 4
        scored_cases: 4
        skipped_cases: 0
        errored_cases: 0
        unmeasured_cases: 0
        passed_cases: 4
        score_range:
        - 0.0
        - 1.0
      tone:
        mean: 4.0
        pass_rate: null
        interval:
        - 4.0
        - 4.0
        planned_cases: 4
        scored_cases: 4
        skipped_cases: 0
        errored_cases: 0
        unmeasured_cases: 0
        score_range:
        - 1.0
        - 5.0
statistics:
  headline: 'No clear difference between hinted and plain: score 0.75 against 0.38, +0.38 (95% interval -1.00 to +1.00, p
    = 0.65, 2 cases), cost $0.25 a trial for both; about 21 cases would show a difference of that size.'
  winner: null
  cases: 2
  correction: holm
  family: 1
  conditions:
    plain:
      trials: 4
      gaps: 0
      score: 0.375
      score_interval:
      - 0.056095402926652826
      - 0.8583095401966839
      pass_rate: 0.5
      pass_rate_interval:
      - 0.09453120573423074
      - 0.9054687942657693
      by_k:
      - k: 1
        pass_at_k: 0.5
        pass_all_k: 0.5
        cases: 2
      - k: 2
        pass_at_k: 0.5
        pass_all_k: 0.5
        cases: 2
      flaky: []
      is_control: false
      control: null
      cost_usd: 0.25
      tokens: null
      duration_s: 0.0185
      timeout_rate: 0.0
      agent_failure_rate: 0.5
      validation_failure_rate: null
      changed_files: null
      tool_calls: 1.0
      top_paths: {}
    hinted:
      trials: 4
      gaps: 0
      score: 0.75
      score_interval:
      - 0.19786745576231113
      - 0.9733226579910154
      pass_rate: 1.0
      pass_rate_interval:
      - 0.3423802275066532
      - 1.0
      by_k:
      - k: 1
        pass_at_k: 1.0
        pass_all_k: 1.0
        cases: 2
      - k: 2
        pass_at_k: 1.0
        pass_all_k: 1.0
        cases: 2
      flaky: []
      is_control: false
      control: null
      cost_usd: 0.25
      tokens: null
      duration_s: 0.015
      timeout_rate: 0.0
      agent_failure_rate: 0.0
      validation_failure_rate: null
      changed_files: null
      tool_calls: 1.0
      top_paths: {}
  differences:
  - subject: hinted
    reference: plain
    cases: 2
    gaps: 0
    difference: 0.375
    interval:
    - -1
    - 1
    p_value: 0.6545452182480773
    adjusted_p_value: 0.6545452182480773
    finding: no clear difference
    cases_needed: 21
    cost_usd:
      cases: 1
      subject: 0.25
      reference: 0.25
    duration_s:
      cases: 1
      subject: 0.015
      reference: 0.0185
  judge_differences:
  - judge: right
    subject: hinted
    reference: plain
    cases: 2
    gaps: 0
    difference: 0.5
    interval:
    - -1
    - 1
    p_value: 0.6545452182480773
    adjusted_p_value: 1.0
    finding: no clear difference
  - judge: tone
    subject: hinted
    reference: plain
    cases: 2
    gaps: 0
    difference: 0.0
    interval:
    - -4.0
    - 4.0
    p_value: 1.0
    adjusted_p_value: 1.0
    finding: no clear difference
  factors: {}
  factor_effects: []
  front:
    by: cost_usd
    conditions:
    - hinted
  cautions: []
judge_usage:
  calls: 7
  cached_calls: 2
  unpriced_calls: 0
  token_usage:
    input: 721
    output: 91
    cache_read: 7021
    cache_create: 1421
  cost_usd: 0.01096305
total_cost_usd: 2.01096305
per_case:
  a__plain__trial-1:
    right:
      value: true
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
  a__hinted__trial-1:
    right:
      value: true
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
  a__plain__trial-2:
    right:
      value: true
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
  a__hinted__trial-2:
    right:
      value: true
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
  b__plain__trial-1:
    right:
      value: false
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
  b__hinted__trial-1:
    right:
      value: true
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
  b__plain__trial-2:
    right:
      value: false
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
  b__hinted__trial-2:
    right:
      value: true
      rationale: compared
      judge_type: check
    tone:
      value: 4
      rationale: Because.
      judge_type: llm
