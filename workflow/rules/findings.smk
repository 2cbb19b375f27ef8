"""Answer the study's questions, across its outcomes and variations too, and say what is doubtful."""


rule findings:
    input: unpack(RULES.inputs("findings"))
    output: RULES.outputs("findings")
    log: RULES.log("findings")
    resources: **RULES.resources("findings")
    localrule: RULES.is_small("findings")
    message: RULES.message("findings")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule interpret:
    input: unpack(RULES.inputs("interpret"))
    output: RULES.outputs("interpret")
    log: RULES.log("interpret")
    resources: **RULES.resources("interpret")
    localrule: RULES.is_small("interpret")
    message: RULES.message("interpret")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule probe:
    input: unpack(RULES.inputs("probe"))
    output: RULES.outputs("probe")
    log: RULES.log("probe")
    resources: **RULES.resources("probe")
    localrule: RULES.is_small("probe")
    message: RULES.message("probe")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule compare_imputed:
    input: unpack(RULES.inputs("compare_imputed"))
    output: RULES.outputs("compare_imputed")
    log: RULES.log("compare_imputed")
    resources: **RULES.resources("compare_imputed")
    localrule: RULES.is_small("compare_imputed")
    message: RULES.message("compare_imputed")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule outcomes:
    input: unpack(RULES.inputs("outcomes"))
    output: RULES.outputs("outcomes")
    log: RULES.log("outcomes")
    resources: **RULES.resources("outcomes")
    localrule: RULES.is_small("outcomes")
    message: RULES.message("outcomes")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule sensitivity:
    input: unpack(RULES.inputs("sensitivity"))
    output: RULES.outputs("sensitivity")
    log: RULES.log("sensitivity")
    resources: **RULES.resources("sensitivity")
    localrule: RULES.is_small("sensitivity")
    message: RULES.message("sensitivity")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule fragility:
    input: unpack(RULES.inputs("fragility"))
    output: RULES.outputs("fragility")
    log: RULES.log("fragility")
    resources: **RULES.resources("fragility")
    localrule: RULES.is_small("fragility")
    message: RULES.message("fragility")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule concerns:
    input: unpack(RULES.inputs("concerns"))
    output: RULES.outputs("concerns")
    log: RULES.log("concerns")
    resources: **RULES.resources("concerns")
    localrule: RULES.is_small("concerns")
    message: RULES.message("concerns")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule not_done:
    input: unpack(RULES.inputs("not_done"))
    output: RULES.outputs("not_done")
    log: RULES.log("not_done")
    resources: **RULES.resources("not_done")
    localrule: RULES.is_small("not_done")
    message: RULES.message("not_done")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
