"""Check the models, and describe how clusters differ."""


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
