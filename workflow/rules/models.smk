"""Fit each model, and compare the fits."""


rule fit:
    input: unpack(RULES.inputs("fit"))
    output: RULES.outputs("fit")
    log: RULES.log("fit")
    resources: **RULES.resources("fit")
    localrule: RULES.is_small("fit")
    message: RULES.message("fit")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule compare:
    input: unpack(RULES.inputs("compare"))
    output: RULES.outputs("compare")
    log: RULES.log("compare")
    resources: **RULES.resources("compare")
    localrule: RULES.is_small("compare")
    message: RULES.message("compare")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
