rule synthesize_shard:
    """Translate a share of a set's sources into the auxiliary languages."""
    input:
        model=layout.MODEL,
        subwords=lambda w: PLAN.models.subwords(w.model),
        text=layout.TEXT,
        pairs=lambda w: PLAN.synthesized_pairs(w.set, w.source),
        learnt=lambda w: [path for feed in PLAN.shortlisted(w.set) for path in feed.files],
    output:
        translations=directory(layout.SHARD),
    log:
        layout.log(layout.SHARD),
    benchmark:
        layout.benchmark(layout.SHARD)
    conda:
        "../envs/torch.yaml"
    threads: max(1, CONFIG.threads // CONFIG.pivot.shards)
    resources:
        mem_mb=NEEDS.decoding_memory(0.3),
        runtime=NEEDS.synthesis_minutes(),
        gpu=NEEDS.decoding_gpus,
    params:
        version=2,
        bulk=lambda w: PLAN.in_bulk(w.set),
        learnt=lambda w: list(map(as_json, PLAN.shortlisted(w.set))),
        languages=lambda w: PLAN.auxiliary_languages(w.source),
        per_segment=lambda w: w.set == "train" and CONFIG.pivot.per_segment or [],
        decoding=lambda w: as_json(CONFIG.pivot.decoding),
    shell:
        "on_gpus {resources.gpu};"
        " cribmt stage synthesize --model {input.model:q} --subwords {input.subwords:q}"
        " --text {input.text:q} --pairs {input.pairs:q} --languages {params.languages:q}"
        " --per-segment {params.per_segment:q} --decoding {params.decoding:q} --bulk {params.bulk}"
        " --learnt {params.learnt:q}"
        " --source {wildcards.source:q} --shard {wildcards.shard} --shards {wildcards.shards} --threads {threads}"
        " --translations {output.translations:q} --log {log:q}"


rule merge_shards:
    """Give each segment its auxiliary sentences."""
    input:
        shards=lambda w: PLAN.synthetic_shards(w.set, w.model, w.source),
        subwords=layout.SUBWORDS,
        text=layout.TEXT,
        pairs=lambda w: PLAN.synthesized_pairs(w.set, w.source),
    output:
        auxiliary=directory(layout.AUXILIARY),
    log:
        layout.log(layout.AUXILIARY),
    benchmark:
        layout.benchmark(layout.AUXILIARY)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000, 0.6),
        runtime=NEEDS.minutes(10, 0.05),
    params:
        version=1,
        languages=lambda w: PLAN.auxiliary_languages(w.source),
    shell:
        "cribmt stage merge-shards --shards {input.shards:q} --subwords {input.subwords:q}"
        " --text {input.text:q} --pairs {input.pairs:q} --languages {params.languages:q}"
        " --source {wildcards.source:q} --auxiliary {output.auxiliary:q} --log {log:q}"
