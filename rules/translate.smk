rule translate_test_set:
    """Translate a test set with a model."""
    input:
        model=lambda w: layout.MODEL.format(model=PLAN.runs.named(w.folder, w.name).model),
        subwords=layout.SUBWORDS,
        feed=lambda w: PLAN.runs.named(w.folder, w.name).feed.files,
    output:
        translation=layout.TRANSLATION,
    log:
        layout.log(layout.TRANSLATION),
    benchmark:
        layout.benchmark(layout.TRANSLATION)
    wildcard_constraints:
        folder=one_of(name for name, (system, _) in PLAN.folders.items() if system.trains != "nothing"),
    conda:
        "../envs/torch.yaml"
    threads: min(2, CONFIG.threads)
    resources:
        mem_mb=scaled(PLAN, 6000, 0),
        runtime=scaled(PLAN, 60, 0),
    params:
        version=1,
        feed=lambda w: as_json(PLAN.runs.named(w.folder, w.name).feed),
        auxiliary=lambda w: PLAN.runs.named(w.folder, w.name).output.auxiliary or [],
        through_pivot=lambda w: PLAN.runs.named(w.folder, w.name).output.mode == "pivot",
        decoding=lambda w: as_json(PLAN.runs.named(w.folder, w.name).decoding),
    shell:
        "cribmt stage translate --model {input.model:q} --subwords {input.subwords:q}"
        " --feed {params.feed:q} --auxiliary {params.auxiliary:q} --through-pivot {params.through_pivot:q}"
        " --decoding {params.decoding:q} --threads {threads} --translation {output.translation:q}"
        " --log {log:q}"


rule copy_examples:
    """Answer each segment with its example's translation."""
    input:
        matches=lambda w: PLAN.runs.named(w.folder, w.name).matches,
        memory_text=layout.train(layout.TEXT),
    output:
        translation=layout.TRANSLATION,
    log:
        layout.log(layout.TRANSLATION),
    benchmark:
        layout.benchmark(layout.TRANSLATION)
    wildcard_constraints:
        folder=one_of(system.name for system in CONFIG.systems if system.trains == "nothing"),
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=scaled(PLAN, 1000, 0),
        runtime=scaled(PLAN, 10, 0),
    params:
        version=1,
        target=lambda w: PLAN.runs.named(w.folder, w.name).feed.direction.target,
    shell:
        "cribmt stage copy-examples --matches {input.matches:q} --memory-text {input.memory_text:q}"
        " --target {params.target:q} --translation {output.translation:q} --log {log:q}"
