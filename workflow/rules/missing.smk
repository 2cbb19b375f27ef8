"""Impute missing predictors, and ask what follows if those who left were different."""


rule plan_imputation:
    input: unpack(RULES.inputs("plan_imputation"))
    output: RULES.outputs("plan_imputation")
    log: RULES.log("plan_imputation")
    resources: **RULES.resources("plan_imputation")
    localrule: RULES.is_small("plan_imputation")
    message: RULES.message("plan_imputation")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule impute:
    input: unpack(RULES.inputs("impute"))
    output: RULES.outputs("impute")
    log: RULES.log("impute")
    resources: **RULES.resources("impute")
    localrule: RULES.is_small("impute")
    message: RULES.message("impute")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule describe_imputation:
    input: unpack(RULES.inputs("describe_imputation"))
    output: RULES.outputs("describe_imputation")
    log: RULES.log("describe_imputation")
    resources: **RULES.resources("describe_imputation")
    localrule: RULES.is_small("describe_imputation")
    message: RULES.message("describe_imputation")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule pool:
    input: unpack(RULES.inputs("pool"))
    output: RULES.outputs("pool")
    log: RULES.log("pool")
    resources: **RULES.resources("pool")
    localrule: RULES.is_small("pool")
    message: RULES.message("pool")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule export_imputed:
    input: unpack(RULES.inputs("export_imputed"))
    output: RULES.outputs("export_imputed")
    log: RULES.log("export_imputed")
    resources: **RULES.resources("export_imputed")
    localrule: RULES.is_small("export_imputed")
    message: RULES.message("export_imputed")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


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
