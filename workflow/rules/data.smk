"""Check the study, read or simulate the data, take the sample and describe it."""


rule check:
    """Replaces no result. It writes the settings of the jobs that are due, and so comes before them all."""
    input: RULES.sources
    output: mark=RULES.mark, settings=RULES.settings
    log: RULES.check_log
    resources: **RULES.resources("check")
    localrule: RULES.is_small("check")
    message: "Checking the study"
    conda: LAUNCHER
    params: gate=RULES.gate
    shell: "{params.gate:q} {output.mark:q} {log:q}"


if rules.check.log[0] != RULES.check_log:
    sys.exit('mixladder takes no module "prefix". Set "output" in its config instead.')


rule ingest:
    input: unpack(RULES.inputs("ingest"))
    output: RULES.outputs("ingest")
    log: RULES.log("ingest")
    resources: **RULES.resources("ingest")
    localrule: RULES.is_small("ingest")
    message: RULES.message("ingest")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule prepare:
    input: unpack(RULES.inputs("prepare"))
    output: RULES.outputs("prepare")
    log: RULES.log("prepare")
    resources: **RULES.resources("prepare")
    localrule: RULES.is_small("prepare")
    message: RULES.message("prepare")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule explore:
    input: unpack(RULES.inputs("explore"))
    output: RULES.outputs("explore")
    log: RULES.log("explore")
    resources: **RULES.resources("explore")
    localrule: RULES.is_small("explore")
    message: RULES.message("explore")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
