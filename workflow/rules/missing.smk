"""Impute missing predictors, and ask what follows if those who left were different."""


rule dropout:
    input: unpack(RULES.inputs("dropout"))
    output: RULES.outputs("dropout")
    log: RULES.log("dropout")
    resources: **RULES.resources("dropout")
    localrule: RULES.is_small("dropout")
    message: RULES.message("dropout")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
