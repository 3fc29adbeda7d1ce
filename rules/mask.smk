rule align:
    """Train the word aligner."""
    input:
        words=layout.train(layout.WORDS),
        pairs=layout.PAIRS.replace("{use}", "train"),
    output:
        aligner=layout.ALIGNER,
    log:
        layout.log(layout.ALIGNER),
    benchmark:
        layout.benchmark(layout.ALIGNER)
    conda:
        "../envs/text.yaml"
    threads: min(2, CONFIG.threads)
    resources:
        mem_mb=NEEDS.memory(2000, 20),
        runtime=NEEDS.minutes(10, 0.1),
    params:
        version=1,
        direction=lambda w: as_json(PLAN.directions[w.direction]),
    shell:
        "cribmt stage align --words {input.words:q} --pairs {input.pairs:q}"
        " --direction {params.direction:q} --threads {threads} --aligner {output.aligner:q} --log {log:q}"


rule mask_examples:
    """Mask the noise in each example, and what it lacks in each reference."""
    input:
        matches=layout.MATCHES,
        aligner=layout.ALIGNER,
        subwords=layout.SUBWORDS,
        words=layout.WORDS,
        memory_text=layout.train(layout.TEXT),
        memory_words=layout.train(layout.WORDS),
        memory_ids=layout.train(layout.IDS),
    output:
        examples=directory(layout.piece(layout.EXAMPLES)),
    log:
        layout.log(layout.piece(layout.EXAMPLES)),
    benchmark:
        layout.benchmark(layout.piece(layout.EXAMPLES))
    group:
        small("cribs")
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000, 3),
        runtime=NEEDS.minutes(10, 0.05, sharded=True),
    params:
        version=1,
        shard=shard_of,
        direction=lambda w: as_json(PLAN.directions[w.direction]),
        training=lambda w: w.set == "train",
    shell:
        "cribmt stage mask --matches {input.matches:q} --aligner {input.aligner:q}"
        " --subwords {input.subwords:q} --words {input.words:q} --memory-text {input.memory_text:q}"
        " --memory-words {input.memory_words:q} --memory-ids {input.memory_ids:q}"
        " --direction {params.direction:q} --training {params.training:q} --examples {output.examples:q}"
        " --shard {params.shard:q} --log {log:q}"


rule phrases:
    """Align a direction's memory, and index its phrases."""
    input:
        text=layout.train(layout.TEXT),
        words=layout.train(layout.WORDS),
        ids=layout.train(layout.IDS),
        subwords=layout.SUBWORDS,
    output:
        phrases=directory(layout.PHRASES),
    log:
        layout.log(layout.PHRASES),
    benchmark:
        layout.benchmark(layout.PHRASES)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000, 40),
        runtime=NEEDS.minutes(10, 0.1),
    params:
        version=1,
        direction=lambda w: as_json(PLAN.directions[w.direction]),
        corpora=lambda w: PLAN.corpora.having(PLAN.directions[w.direction], "train", "memory"),
    shell:
        "cribmt stage phrases --text {input.text:q} --words {input.words:q} --ids {input.ids:q}"
        " --subwords {input.subwords:q} --direction {params.direction:q} --corpora {params.corpora:q}"
        " --phrases {output.phrases:q} --log {log:q}"


rule mark_cribs:
    """Join each segment with its example and its phrases, and mark how they fit it."""
    input:
        matches=layout.MATCHES,
        phrases=layout.PHRASES,
        subwords=layout.SUBWORDS,
        text=layout.TEXT,
        words=layout.WORDS,
        ids=layout.IDS,
    output:
        examples=directory(layout.piece(layout.MARKED)),
    log:
        layout.log(layout.piece(layout.MARKED)),
    benchmark:
        layout.benchmark(layout.piece(layout.MARKED))
    group:
        small("cribs")
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000, 3),
        runtime=NEEDS.minutes(10, 0.05, sharded=True),
    params:
        version=1,
        shard=shard_of,
        direction=lambda w: as_json(PLAN.directions[w.direction]),
        training=lambda w: w.set == "train",
    shell:
        "cribmt stage mark --matches {input.matches:q} --phrases {input.phrases:q} --subwords {input.subwords:q}"
        " --text {input.text:q} --words {input.words:q} --ids {input.ids:q} --direction {params.direction:q}"
        " --training {params.training:q} --examples {output.examples:q}"
        " --shard {params.shard:q} --log {log:q}"
