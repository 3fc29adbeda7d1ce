rule translate_test_set:
    """Translate a test set with a model, in each of its system's modes."""
    input:
        model=lambda w: layout.MODEL.format(model=PLAN.runs.of(w.folder, w.trial)[0].model),
        subwords=layout.SUBWORDS,
        text=lambda w: PLAN.runs.trials[w.trial].text,
        feeds=lambda w: sorted({path for run in PLAN.runs.of(w.folder, w.trial) for path in run.feed.files}),
    output:
        translations=directory(layout.TRANSLATIONS),
    log:
        layout.log(layout.TRANSLATIONS),
    benchmark:
        layout.benchmark(layout.TRANSLATIONS)
    wildcard_constraints:
        folder=one_of(name for name, (system, _) in PLAN.folders.items() if system.trains != "nothing"),
    conda:
        "../envs/torch.yaml"
    threads: min(2, CONFIG.threads)
    resources:
        mem_mb=NEEDS.decoding_memory(),
        runtime=NEEDS.minutes(60),
        gpu=NEEDS.decoding_gpus,
    params:
        version=1,
        jobs=lambda w: list(map(as_json, PLAN.runs.jobs(w.folder, w.trial))),
        decoding=lambda w: as_json(PLAN.runs.of(w.folder, w.trial)[0].decoding),
    shell:
        "on_gpus {resources.gpu};"
        " cribmt stage translate --model {input.model:q} --subwords {input.subwords:q} --text {input.text:q}"
        " --jobs {params.jobs:q} --decoding {params.decoding:q} --threads {threads} --log {log:q}"


rule copy_examples:
    """Answer each segment with its example's translation."""
    input:
        matches=lambda w: PLAN.runs.of(w.folder, w.trial)[0].matches,
        memory_text=layout.train(layout.TEXT),
    output:
        translations=directory(layout.TRANSLATIONS),
    log:
        layout.log(layout.TRANSLATIONS),
    benchmark:
        layout.benchmark(layout.TRANSLATIONS)
    wildcard_constraints:
        folder=one_of(system.name for system in CONFIG.systems if system.trains == "nothing"),
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
        target=lambda w: PLAN.runs.of(w.folder, w.trial)[0].feed.direction.target,
        translation=lambda w: str(PLAN.runs.of(w.folder, w.trial)[0].output.path),
    shell:
        "cribmt stage copy-examples --matches {input.matches:q} --memory-text {input.memory_text:q}"
        " --target {params.target:q} --translation {params.translation:q} --log {log:q}"
