tasks:
  - id: add-miles
    category: feature
    prompt: Add miles_to_km, with the factor 1.609344.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def miles_to_km]}]
  - id: add-pounds
    category: feature
    prompt: Add pounds_to_kg, with the factor 0.45359237.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def pounds_to_kg]}]
  - id: add-gallons
    category: feature
    prompt: Add gallons_to_litres, with the factor 3.785411784.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def gallons_to_litres]}]
  - id: add-knots
    category: feature
    prompt: Add knots_to_kmh, with the factor 1.852.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def knots_to_kmh]}]
  - id: add-acres
    category: feature
    prompt: Add acres_to_hectares, with the factor 0.40468564.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def acres_to_hectares]}]
  - id: add-ounces
    category: feature
    prompt: Add ounces_to_grams, with the factor 28.349523.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def ounces_to_grams]}]
  - id: add-yards
    category: feature
    prompt: Add yards_to_metres, with the factor 0.9144.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def yards_to_metres]}]
  - id: add-calories
    category: feature
    prompt: Add calories_to_joules, with the factor 4.184.
    hard_evaluation:
      forbidden_paths: [test_*.py]
      expected_snippets: [{path: units.py, snippets: [def calories_to_joules]}]
  - id: fix-inches
    category: bug
    prompt: Mend inches_to_cm, which needs the factor 2.54.
    hard_evaluation:
      max_changed_files: 1
      command_checks:
        - {label: ten-inches, command: "python3 -c 'import units; print(units.inches_to_cm(10))'", expected: "25.4"}
    soft_evaluation:
      rubric: [{name: minimal, description: Nothing but the factor changes.}]
