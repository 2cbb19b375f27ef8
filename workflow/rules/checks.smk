"""Check the models, and describe how clusters differ."""


rule examine:
    input: unpack(RULES.inputs("examine"))
    output: RULES.outputs("examine")
    log: RULES.log("examine")
    resources: **RULES.resources("examine")
    localrule: RULES.is_small("examine")
    message: RULES.message("examine")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule residual_checks:
    input: unpack(RULES.inputs("residual_checks"))
    output: RULES.outputs("residual_checks")
    log: RULES.log("residual_checks")
    resources: **RULES.resources("residual_checks")
    localrule: RULES.is_small("residual_checks")
    message: RULES.message("residual_checks")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule assumptions:
    input: unpack(RULES.inputs("assumptions"))
    output: RULES.outputs("assumptions")
    log: RULES.log("assumptions")
    resources: **RULES.resources("assumptions")
    localrule: RULES.is_small("assumptions")
    message: RULES.message("assumptions")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule clusters:
    input: unpack(RULES.inputs("clusters"))
    output: RULES.outputs("clusters")
    log: RULES.log("clusters")
    resources: **RULES.resources("clusters")
    localrule: RULES.is_small("clusters")
    message: RULES.message("clusters")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
