"""Latent classes of trajectory, and outcomes that grow in parallel."""


rule classes:
    input: unpack(RULES.inputs("classes"))
    output: RULES.outputs("classes")
    log: RULES.log("classes")
    resources: **RULES.resources("classes")
    localrule: RULES.is_small("classes")
    message: RULES.message("classes")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule parallel:
    input: unpack(RULES.inputs("parallel"))
    output: RULES.outputs("parallel")
    log: RULES.log("parallel")
    resources: **RULES.resources("parallel")
    localrule: RULES.is_small("parallel")
    message: RULES.message("parallel")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
