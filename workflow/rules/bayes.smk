"""Sample the models that `bayes` lists, and cross-validate and check their posteriors."""


rule sample:
    input: unpack(RULES.inputs("sample"))
    output: RULES.outputs("sample")
    log: RULES.log("sample")
    threads: RULES.threads("sample")
    resources: **RULES.resources("sample")
    localrule: RULES.is_small("sample")
    message: RULES.message("sample")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule fold:
    input: unpack(RULES.inputs("fold"))
    output: RULES.outputs("fold")
    log: RULES.log("fold")
    threads: RULES.threads("fold")
    resources: **RULES.resources("fold")
    localrule: RULES.is_small("fold")
    message: RULES.message("fold")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule compare_bayes:
    input: unpack(RULES.inputs("compare_bayes"))
    output: RULES.outputs("compare_bayes")
    log: RULES.log("compare_bayes")
    resources: **RULES.resources("compare_bayes")
    localrule: RULES.is_small("compare_bayes")
    message: RULES.message("compare_bayes")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule answer_bayes:
    input: unpack(RULES.inputs("answer_bayes"))
    output: RULES.outputs("answer_bayes")
    log: RULES.log("answer_bayes")
    resources: **RULES.resources("answer_bayes")
    localrule: RULES.is_small("answer_bayes")
    message: RULES.message("answer_bayes")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"


rule check_bayes:
    input: unpack(RULES.inputs("check_bayes"))
    output: RULES.outputs("check_bayes")
    log: RULES.log("check_bayes")
    resources: **RULES.resources("check_bayes")
    localrule: RULES.is_small("check_bayes")
    message: RULES.message("check_bayes")
    conda: LAUNCHER
    params: job=RULES.job
    shell: "{params.job:q} {input.settings:q} {log:q}"
