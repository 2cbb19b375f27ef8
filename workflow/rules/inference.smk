"""Tests, marginal means, robust errors and the bootstrap."""


rule means:
    input: unpack(RULES.inputs("means"))
    output: RULES.outputs("means")
    log: RULES.log("means")
    resources: **RULES.resources("means")
    localrule: RULES.is_small("means")
    message: RULES.message("means")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule infer:
    input: unpack(RULES.inputs("infer"))
    output: RULES.outputs("infer")
    log: RULES.log("infer")
    resources: **RULES.resources("infer")
    localrule: RULES.is_small("infer")
    message: RULES.message("infer")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule robust:
    input: unpack(RULES.inputs("robust"))
    output: RULES.outputs("robust")
    log: RULES.log("robust")
    resources: **RULES.resources("robust")
    localrule: RULES.is_small("robust")
    message: RULES.message("robust")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule resample:
    input: unpack(RULES.inputs("resample"))
    output: RULES.outputs("resample")
    log: RULES.log("resample")
    resources: **RULES.resources("resample")
    localrule: RULES.is_small("resample")
    message: RULES.message("resample")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule bootstrap:
    input: unpack(RULES.inputs("bootstrap"))
    output: RULES.outputs("bootstrap")
    log: RULES.log("bootstrap")
    resources: **RULES.resources("bootstrap")
    localrule: RULES.is_small("bootstrap")
    message: RULES.message("bootstrap")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
