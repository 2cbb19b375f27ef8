"""Draw the figures, write the report and the manuscript, and record the provenance."""


rule draw_imputation:
    input: unpack(RULES.inputs("draw_imputation"))
    output: shown(RULES.outputs("draw_imputation"))
    log: RULES.log("draw_imputation")
    resources: **RULES.resources("draw_imputation")
    localrule: RULES.is_small("draw_imputation")
    message: RULES.message("draw_imputation")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_exploration:
    input: unpack(RULES.inputs("draw_exploration"))
    output: shown(RULES.outputs("draw_exploration"))
    log: RULES.log("draw_exploration")
    resources: **RULES.resources("draw_exploration")
    localrule: RULES.is_small("draw_exploration")
    message: RULES.message("draw_exploration")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_clusters:
    input: unpack(RULES.inputs("draw_clusters"))
    output: shown(RULES.outputs("draw_clusters"))
    log: RULES.log("draw_clusters")
    resources: **RULES.resources("draw_clusters")
    localrule: RULES.is_small("draw_clusters")
    message: RULES.message("draw_clusters")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_power:
    input: unpack(RULES.inputs("draw_power"))
    output: shown(RULES.outputs("draw_power"))
    log: RULES.log("draw_power")
    resources: **RULES.resources("draw_power")
    localrule: RULES.is_small("draw_power")
    message: RULES.message("draw_power")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_bayes:
    input: unpack(RULES.inputs("draw_bayes"))
    output: shown(RULES.outputs("draw_bayes"))
    log: RULES.log("draw_bayes")
    resources: **RULES.resources("draw_bayes")
    localrule: RULES.is_small("draw_bayes")
    message: RULES.message("draw_bayes")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_dropout:
    input: unpack(RULES.inputs("draw_dropout"))
    output: shown(RULES.outputs("draw_dropout"))
    log: RULES.log("draw_dropout")
    resources: **RULES.resources("draw_dropout")
    localrule: RULES.is_small("draw_dropout")
    message: RULES.message("draw_dropout")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_probe:
    input: unpack(RULES.inputs("draw_probe"))
    output: shown(RULES.outputs("draw_probe"))
    log: RULES.log("draw_probe")
    resources: **RULES.resources("draw_probe")
    localrule: RULES.is_small("draw_probe")
    message: RULES.message("draw_probe")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_classes:
    input: unpack(RULES.inputs("draw_classes"))
    output: shown(RULES.outputs("draw_classes"))
    log: RULES.log("draw_classes")
    resources: **RULES.resources("draw_classes")
    localrule: RULES.is_small("draw_classes")
    message: RULES.message("draw_classes")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_parallel:
    input: unpack(RULES.inputs("draw_parallel"))
    output: shown(RULES.outputs("draw_parallel"))
    log: RULES.log("draw_parallel")
    resources: **RULES.resources("draw_parallel")
    localrule: RULES.is_small("draw_parallel")
    message: RULES.message("draw_parallel")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_variations:
    input: unpack(RULES.inputs("draw_variations"))
    output: shown(RULES.outputs("draw_variations"))
    log: RULES.log("draw_variations")
    resources: **RULES.resources("draw_variations")
    localrule: RULES.is_small("draw_variations")
    message: RULES.message("draw_variations")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_checks:
    input: unpack(RULES.inputs("draw_checks"))
    output: shown(RULES.outputs("draw_checks"))
    log: RULES.log("draw_checks")
    resources: **RULES.resources("draw_checks")
    localrule: RULES.is_small("draw_checks")
    message: RULES.message("draw_checks")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule draw_report:
    input: unpack(RULES.inputs("draw_report"))
    output: shown(RULES.outputs("draw_report"))
    log: RULES.log("draw_report")
    resources: **RULES.resources("draw_report")
    localrule: RULES.is_small("draw_report")
    message: RULES.message("draw_report")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule report:
    input: unpack(RULES.inputs("report"))
    output: shown(RULES.outputs("report"))
    log: RULES.log("report")
    resources: **RULES.resources("report")
    localrule: RULES.is_small("report")
    message: RULES.message("report")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule overview:
    input: unpack(RULES.inputs("overview"))
    output: shown(RULES.outputs("overview"))
    log: RULES.log("overview")
    resources: **RULES.resources("overview")
    localrule: RULES.is_small("overview")
    message: RULES.message("overview")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule provenance:
    input: unpack(RULES.inputs("provenance"))
    output: RULES.outputs("provenance")
    log: RULES.log("provenance")
    resources: **RULES.resources("provenance")
    localrule: RULES.is_small("provenance")
    message: RULES.message("provenance")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
