"""Draw the figures, write the report and the manuscript, and record the provenance."""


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
