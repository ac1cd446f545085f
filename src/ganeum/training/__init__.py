"""`train`: networks with chosen settings on one split, with diagnoses of what went wrong.

`pipeline.train` does everything in one call. A server keeps the steps apart:

    problem = prepare_problem(source, options)  # once for each `options.problem_options`
    plan = build_plan(problem, options)         # validated; see `run_count`, `estimated_seconds`
    result = run_plan(plan)                     # or `run_single(plan)`, `run_sweep(plan)`
"""
