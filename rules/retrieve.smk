ENGINE_ENVS = {"embedded": "../envs/text.yaml", "lucene": "../envs/lucene.yaml"}


rule index:
    """Index a direction's memory."""
    input:
        text=layout.train(layout.TEXT),
        words=layout.train(layout.WORDS),
    output:
        index=directory(layout.INDEX),
    log:
        layout.log(layout.INDEX),
    benchmark:
        layout.benchmark(layout.INDEX)
    conda:
        lambda w: ENGINE_ENVS[w.engine]
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000, 10),
        runtime=NEEDS.minutes(10, 0.05),
    params:
        version=1,
        direction=lambda w: as_json(PLAN.directions[w.direction]),
        corpora=lambda w: PLAN.corpora.having(PLAN.directions[w.direction], "train", "memory"),
    shell:
        "cribmt stage index --text {input.text:q} --words {input.words:q} --direction {params.direction:q}"
        " --corpora {params.corpora:q} --engine {wildcards.engine} --index {output.index:q} --log {log:q}"


rule candidates:
    """Find each segment's candidate examples."""
    input:
        index=lambda w: layout.INDEX.format(direction=w.direction, engine=PLAN.retrievals[w.retrieval].engine),
        words=layout.WORDS,
    output:
        candidates=layout.piece(layout.CANDIDATES),
    log:
        layout.log(layout.piece(layout.CANDIDATES)),
    benchmark:
        layout.benchmark(layout.piece(layout.CANDIDATES))
    group:
        small("cribs")
    conda:
        lambda w: ENGINE_ENVS[PLAN.retrievals[w.retrieval].engine]
    threads: CONFIG.threads
    resources:
        mem_mb=NEEDS.memory(2000, 2),
        runtime=NEEDS.minutes(20, 0.5, sharded=True),
    params:
        version=1,
        shard=shard_of,
        direction=lambda w: as_json(PLAN.directions[w.direction]),
        settings=lambda w: as_json(PLAN.retrievals[w.retrieval]),
        training=lambda w: w.set == "train",
    shell:
        "cribmt stage retrieve --index {input.index:q} --words {input.words:q}"
        " --direction {params.direction:q} --settings {params.settings:q} --training {params.training:q}"
        " --threads {threads} --candidates {output.candidates:q}"
        " --shard {params.shard:q} --log {log:q}"


rule vectors:
    """Train fastText's vectors."""
    input:
        words=layout.train(layout.WORDS),
    output:
        vectors=layout.VECTORS,
    log:
        layout.log(layout.VECTORS),
    benchmark:
        layout.benchmark(layout.VECTORS)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(3000, 0.5),
        runtime=NEEDS.minutes(20, 0.3),
    params:
        version=1,
    shell:
        "cribmt stage vectors --words {input.words:q} --language {wildcards.language:q}"
        " --vectors {output.vectors:q} --log {log:q}"


rule rerank:
    """Choose each segment's example."""
    input:
        candidates=layout.CANDIDATES,
        words=layout.WORDS,
        memory_words=layout.train(layout.WORDS),
        vectors=lambda w: PLAN.vectors(w.retrieval, PLAN.directions[w.direction]),
    output:
        matches=layout.piece(layout.MATCHES),
    log:
        layout.log(layout.piece(layout.MATCHES)),
    benchmark:
        layout.benchmark(layout.piece(layout.MATCHES))
    group:
        small("cribs")
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(3000, 0.3),
        runtime=NEEDS.minutes(10, 0.1, sharded=True),
    params:
        version=1,
        shard=shard_of,
        language=lambda w: PLAN.directions[w.direction].source,
    shell:
        "cribmt stage rerank --candidates {input.candidates:q} --words {input.words:q}"
        " --memory-words {input.memory_words:q} --vectors {input.vectors:q} --language {params.language:q}"
        " --matches {output.matches:q}"
        " --shard {params.shard:q} --log {log:q}"
