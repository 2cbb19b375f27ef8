"""The truth behind simulated data, and power."""


rule truth:
    input: unpack(RULES.inputs("truth"))
    output: RULES.outputs("truth")
    log: RULES.log("truth")
    resources: **RULES.resources("truth")
    localrule: RULES.is_small("truth")
    message: RULES.message("truth")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule power_replicates:
    input: unpack(RULES.inputs("power_replicates"))
    output: RULES.outputs("power_replicates")
    log: RULES.log("power_replicates")
    resources: **RULES.resources("power_replicates")
    localrule: RULES.is_small("power_replicates")
    message: RULES.message("power_replicates")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule power:
    input: unpack(RULES.inputs("power"))
    output: RULES.outputs("power")
    log: RULES.log("power")
    resources: **RULES.resources("power")
    localrule: RULES.is_small("power")
    message: RULES.message("power")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
