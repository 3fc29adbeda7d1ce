rule standings:
    """Find the best system and its ties."""
    input:
        trials=[path for trial in PLAN.runs.trials.values() for path in trial.files],
    output:
        table=layout.TABLE.format(table="standings"),
    log:
        layout.log(layout.TABLE.format(table="standings")),
    benchmark:
        layout.benchmark(layout.TABLE.format(table="standings"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(3000),
        runtime=NEEDS.minutes(60),
    params:
        version=1,
        trials=lambda w: list(map(as_json, PLAN.runs.trials.values())),
        settings=lambda w: as_json(CONFIG.scoring),
    shell:
        "cribmt stage standings --trials {params.trials:q} --settings {params.settings:q}"
        " --table {output.table:q} --log {log:q}"


rule word_f1:
    """Word F1 by training frequency."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        training_words=layout.train(layout.WORDS),
        pairs=lambda w: layout.PAIRS.format(use="train", direction=PLAN.runs.trials[w.trial].direction),
    output:
        table=layout.TRIAL_TABLE.replace("{table}", "word_f1"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "word_f1")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "word_f1"))
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000, 0.3),
        runtime=NEEDS.minutes(20, 0.01),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
    shell:
        "cribmt stage word-f1 --training-words {input.training_words:q} --pairs {input.pairs:q}"
        " --trial {params.trial:q} --table {output.table:q} --log {log:q}"


rule senses:
    """MuCoW's coverage and precision."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        key=lambda w: CONFIG.corpora[PLAN.runs.trials[w.trial].test_set].senses,
    output:
        table=layout.TRIAL_TABLE.replace("{table}", "senses"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "senses")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "senses"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(20),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
    shell:
        "cribmt stage senses --key {input.key:q} --trial {params.trial:q} --table {output.table:q}" " --log {log:q}"


rule auxiliary_gain:
    """The gain from each auxiliary language."""
    input:
        scores=layout.SCORES,
    output:
        table=layout.TABLE.format(table="auxiliary_gain"),
    log:
        layout.log(layout.TABLE.format(table="auxiliary_gain")),
    benchmark:
        layout.benchmark(layout.TABLE.format(table="auxiliary_gain"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
    shell:
        "cribmt stage auxiliary-gain --scores {input.scores:q} --table {output.table:q} --log {log:q}"


rule correlations:
    """What that gain goes with."""
    input:
        gains=layout.TABLE.format(table="auxiliary_gain"),
        cleaning=expand(layout.CLEANING, use="train", direction=map(str, CONFIG.directions)),
    output:
        table=layout.TABLE.format(table="correlations"),
    log:
        layout.log(layout.TABLE.format(table="correlations")),
    benchmark:
        layout.benchmark(layout.TABLE.format(table="correlations"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
    shell:
        "cribmt stage correlations --gains {input.gains:q} --cleaning {input.cleaning:q}"
        " --table {output.table:q} --log {log:q}"


rule translate_masked:
    """Translate a test set with some of its words masked."""
    input:
        probes=lambda w: [path for probe in PLAN.analyses.masking_probes(w.trial) for path in probe.files],
        text=lambda w: PLAN.runs.trials[w.trial].text,
        words=lambda w: layout.WORDS.format(set=f"test.{PLAN.runs.trials[w.trial].test_set}"),
    output:
        translations=directory(layout.MASKED_TRANSLATIONS),
    log:
        layout.log(layout.MASKED_TRANSLATIONS),
    benchmark:
        layout.benchmark(layout.MASKED_TRANSLATIONS)
    conda:
        "../envs/torch.yaml"
    threads: min(2, CONFIG.threads)
    resources:
        mem_mb=NEEDS.decoding_memory(),
        runtime=NEEDS.minutes(120),
        gpu=NEEDS.decoding_gpus,
    params:
        version=1,
        probes=lambda w: list(map(as_json, PLAN.analyses.masking_probes(w.trial))),
        settings=lambda w: as_json(CONFIG.source_masking),
    shell:
        "on_gpus {resources.gpu};"
        " cribmt stage translate-masked --text {input.text:q} --words {input.words:q}"
        " --probes {params.probes:q} --settings {params.settings:q} --threads {threads}"
        " --translations {output.translations:q} --log {log:q}"


rule robustness:
    """What masking the source costs."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        translations=layout.MASKED_TRANSLATIONS,
    output:
        table=layout.TRIAL_TABLE.replace("{table}", "robustness"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "robustness")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "robustness"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(20),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
        settings=lambda w: as_json(CONFIG.scoring),
    shell:
        "cribmt stage robustness --translations {input.translations:q} --trial {params.trial:q}"
        " --settings {params.settings:q} --table {output.table:q} --log {log:q}"


rule fms_bleu:
    """BLEU by fuzzy match score."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        matches=lambda w: PLAN.analyses.matches(w.trial),
    output:
        table=layout.TRIAL_TABLE.replace("{table}", "fms_bleu"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "fms_bleu")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "fms_bleu"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(20),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
        settings=lambda w: as_json(CONFIG.scoring),
    shell:
        "cribmt stage fms-bleu --matches {input.matches:q} --trial {params.trial:q}"
        " --settings {params.settings:q} --table {output.table:q} --log {log:q}"


rule noise:
    """Matched and noisy words, before and after masking."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        matches=lambda w: PLAN.analyses.masked(w.trial).matches,
        examples=lambda w: PLAN.analyses.masked(w.trial).feed.examples,
        training_words=layout.train(layout.WORDS),
    output:
        table=layout.TRIAL_TABLE.replace("{table}", "noise"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "noise")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "noise"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(20),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
    shell:
        "cribmt stage noise --matches {input.matches:q} --examples {input.examples:q}"
        " --training-words {input.training_words:q} --trial {params.trial:q} --table {output.table:q}"
        " --log {log:q}"


rule reuse:
    """F1 of the words reused from examples."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        matches=lambda w: PLAN.analyses.matches(w.trial),
        training_words=layout.train(layout.WORDS),
    output:
        table=layout.TRIAL_TABLE.replace("{table}", "reuse"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "reuse")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "reuse"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(20),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
    shell:
        "cribmt stage reuse --matches {input.matches:q} --training-words {input.training_words:q}"
        " --trial {params.trial:q} --table {output.table:q} --log {log:q}"


rule attention:
    """Attention over the source and the crib."""
    input:
        probes=[path for probe in PLAN.analyses.attention_probes for path in probe.files],
    output:
        table=layout.TABLE.format(table="attention"),
    log:
        layout.log(layout.TABLE.format(table="attention")),
    benchmark:
        layout.benchmark(layout.TABLE.format(table="attention"))
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.decoding_memory(),
        runtime=NEEDS.minutes(20),
        gpu=NEEDS.decoding_gpus,
    params:
        version=1,
        probes=lambda w: list(map(as_json, PLAN.analyses.attention_probes)),
    shell:
        "on_gpus {resources.gpu};"
        " cribmt stage attention --probes {params.probes:q} --table {output.table:q} --log {log:q}"


rule samples:
    """A few segments with their cribs and translations."""
    input:
        trial=lambda w: PLAN.runs.trials[w.trial].files,
        training_text=layout.train(layout.TEXT),
        matches=lambda w: PLAN.analyses.matches(w.trial),
        auxiliary=lambda w: PLAN.analyses.auxiliary(w.trial),
    output:
        table=layout.TRIAL_TABLE.replace("{table}", "samples"),
    log:
        layout.log(layout.TRIAL_TABLE.replace("{table}", "samples")),
    benchmark:
        layout.benchmark(layout.TRIAL_TABLE.replace("{table}", "samples"))
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(20),
    params:
        version=1,
        trial=lambda w: as_json(PLAN.runs.trials[w.trial]),
    shell:
        "cribmt stage samples --training-text {input.training_text:q} --matches {input.matches:q}"
        " --auxiliary {input.auxiliary:q} --trial {params.trial:q} --table {output.table:q} --log {log:q}"
