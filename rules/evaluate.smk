rule score:
    """Score the systems on one test set in one direction."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        training_text=layout.train(layout.TEXT),
    output:
        scores=layout.TRIAL_TABLE.replace("{table}", "scores"),
        overlap=layout.TRIAL_TABLE.replace("{table}", "overlap"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "scores")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "scores"))
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(3000, 0.2),
        runtime=NEEDS.minutes(20, 0.01),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
        settings=lambda w: as_json(CONFIG.scoring),
    shell:
        "cribmt stage score --training-text {input.training_text:q} --trial {params.trial:q}"
        " --settings {params.settings:q} --scores {output.scores:q} --overlap {output.overlap:q}"
        " --log {log:q}"


rule scores_table:
    """Gather the scores."""
    input:
        parts=expand(layout.TRIAL_TABLE, trial=PLAN.runs.trials, table="scores"),
    output:
        table=report(layout.SCORES, category="Results"),
    log:
        layout.log(layout.SCORES),
    benchmark:
        layout.benchmark(layout.SCORES)
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(500),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
    shell:
        "cribmt stage join --parts {input.parts:q} --table {output.table:q} --log {log:q}"


rule trials_table:
    """Gather one table from all test sets and directions."""
    input:
        parts=lambda w: PLAN.analyses.parts(w.table),
    output:
        table=layout.TABLE,
    log:
        layout.log(layout.TABLE),
    benchmark:
        layout.benchmark(layout.TABLE)
    wildcard_constraints:
        table=one_of(PLAN.analyses.trials),
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(500),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
    shell:
        "cribmt stage join --parts {input.parts:q} --table {output.table:q} --log {log:q}"
