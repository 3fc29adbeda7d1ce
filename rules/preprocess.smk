rule download:
    """Fetch LibreOffice's help in one language."""
    output:
        pack=layout.PACK,
    log:
        layout.log(layout.PACK),
    benchmark:
        layout.benchmark(layout.PACK)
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
        "cribmt stage download --language {wildcards.language:q} --pack {output.pack:q} --log {log:q}"


rule extract:
    """Align the help packs into a table."""
    input:
        packs=lambda w: PLAN.corpora.packs(w.corpus).values(),
    output:
        table=layout.DOWNLOAD,
    log:
        layout.log(layout.DOWNLOAD),
    benchmark:
        layout.benchmark(layout.DOWNLOAD)
    localrule: True
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
        packs=lambda w: as_json(PLAN.corpora.packs(w.corpus)),
        max_words=lambda w: CONFIG.corpora[w.corpus].download.max_words or [],
    shell:
        "cribmt stage extract --packs {params.packs:q} --max-words {params.max_words:q}"
        " --table {output.table:q} --log {log:q}"


rule read:
    """Read a corpus's files."""
    input:
        files=lambda w: PLAN.corpora.parts[w.corpus, w.part].files,
    output:
        text=directory(layout.PART),
    log:
        layout.log(layout.PART),
    benchmark:
        layout.benchmark(layout.PART)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000, 0.5),
        runtime=NEEDS.minutes(10, 0.01),
    params:
        version=2,
        sizes=lambda w: PLAN.corpora.parts[w.corpus, w.part].sizes,
        patterns=lambda w: as_json(PLAN.corpora.parts[w.corpus, w.part].patterns),
        languages=lambda w: PLAN.corpora.parts[w.corpus, w.part].languages,
    shell:
        "cribmt stage read --patterns {params.patterns:q} --languages {params.languages:q}"
        " --text {output.text:q} --log {log:q}"


rule hold_out:
    """Split off a dev or a test set."""
    input:
        corpus=layout.PART.replace("{part}", "body"),
    output:
        text=directory(layout.HELD_OUT),
    log:
        layout.log(layout.HELD_OUT),
    benchmark:
        layout.benchmark(layout.HELD_OUT)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000, 0.3),
        runtime=NEEDS.minutes(10, 0.01),
    params:
        version=1,
        size=lambda w: getattr(CONFIG.split, w.part),
        sources=list(CONFIG.sources),
        targets=lambda w: sorted(PLAN.corpora.split_targets(w.corpus)),
    shell:
        "cribmt stage hold-out --corpus {input.corpus:q} --size {params.size:q}"
        " --sources {params.sources:q} --targets {params.targets:q} --part {wildcards.part}"
        " --text {output.text:q} --log {log:q}"


rule merge:
    """Join the corpora of a set, less what was split off."""
    input:
        corpora=lambda w: PLAN.corpora.members(w.set).values(),
        held_out=lambda w: PLAN.corpora.held_out(w.set),
    output:
        text=directory(layout.TEXT),
    log:
        layout.log(layout.TEXT),
    benchmark:
        layout.benchmark(layout.TEXT)
    group:
        small("words")
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000, 0.3),
        runtime=NEEDS.minutes(10, 0.01),
    params:
        version=1,
        corpora=lambda w: as_json(PLAN.corpora.members(w.set)),
        languages=list(CONFIG.languages),
        limit=lambda w: PLAN.corpora.limit(w.set) or [],
    shell:
        "cribmt stage merge --held-out {input.held_out:q} --corpora {params.corpora:q}"
        " --languages {params.languages:q} --limit {params.limit} --text {output.text:q} --log {log:q}"


rule export_test_set:
    """Write a test set as plain text, line for line with its translations."""
    input:
        text=layout.TEXT.format(set="test.{corpus}"),
    output:
        folder=directory(layout.TEST_SET),
    log:
        layout.log(layout.TEST_SET),
    benchmark:
        layout.benchmark(layout.TEST_SET)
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
        "cribmt stage export --text {input.text:q} --folder {output.folder:q} --log {log:q}"


rule tokenize:
    """Find a set's words."""
    input:
        text=layout.TEXT,
    output:
        words=directory(layout.piece(layout.WORDS)),
    log:
        layout.log(layout.piece(layout.WORDS)),
    benchmark:
        layout.benchmark(layout.piece(layout.WORDS))
    group:
        small("words")
    conda:
        "../envs/text.yaml"
    threads: CONFIG.threads
    resources:
        mem_mb=NEEDS.memory(3000, 0.3),
        runtime=NEEDS.minutes(10, 0.1, sharded=True),
    params:
        version=1,
        shard=shard_of,
        identify=lambda w: w.set == "train" and PLAN.identifies_languages,
    shell:
        "cribmt stage tokenize --text {input.text:q} --identify {params.identify:q} --threads {threads}"
        " --words {output.words:q}"
        " --shard {params.shard:q} --log {log:q}"


rule clean:
    """Choose a direction's training pairs."""
    input:
        text=layout.train(layout.TEXT),
        words=layout.train(layout.WORDS),
    output:
        pairs=layout.PAIRS,
        counts=layout.CLEANING,
    log:
        layout.log(layout.PAIRS),
    benchmark:
        layout.benchmark(layout.PAIRS)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000, 1),
        runtime=NEEDS.minutes(10, 0.01),
    params:
        version=1,
        direction=lambda w: as_json(PLAN.directions[w.direction]),
        corpora=lambda w: as_json(PLAN.selections(w.use, w.direction)),
    shell:
        "cribmt stage clean --text {input.text:q} --words {input.words:q} --direction {params.direction:q}"
        " --corpora {params.corpora:q} --pairs {output.pairs:q} --counts {output.counts:q} --log {log:q}"


rule cleaning_table:
    """Gather what each filter removed."""
    input:
        parts=[layout.CLEANING.format(**names) for names in stages.cleaned(PLAN)],
    output:
        table=layout.TABLE.format(table="cleaning"),
    log:
        layout.log(layout.TABLE.format(table="cleaning")),
    benchmark:
        layout.benchmark(layout.TABLE.format(table="cleaning"))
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


rule subwords:
    """Learn the subwords."""
    input:
        text=layout.train(layout.TEXT),
        earlier=PLAN.earlier.subwords,
    output:
        subwords=directory(layout.SUBWORDS),
    log:
        layout.log(layout.SUBWORDS),
    benchmark:
        layout.benchmark(layout.SUBWORDS)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(4000, 1),
        runtime=NEEDS.minutes(30, 0.02),
    params:
        version=2,
        settings=lambda w: as_json(CONFIG.subwords),
        earlier_content=PLAN.earlier.subwords_digest,
    shell:
        "cribmt stage subwords --text {input.text:q} --settings {params.settings:q}"
        " --earlier {input.earlier:q} --subwords {output.subwords:q} --log {log:q}"


rule encode:
    """Turn a set into subword ids."""
    input:
        text=layout.TEXT,
        subwords=layout.SUBWORDS,
    output:
        ids=directory(layout.IDS),
    log:
        layout.log(layout.IDS),
    benchmark:
        layout.benchmark(layout.IDS)
    group:
        small("words")
    conda:
        "../envs/text.yaml"
    threads: min(2, CONFIG.threads)
    resources:
        mem_mb=NEEDS.memory(1000, 0.2),
        runtime=NEEDS.minutes(10, 0.02),
    params:
        version=1,
    shell:
        "cribmt stage encode --text {input.text:q} --subwords {input.subwords:q} --threads {threads}"
        " --ids {output.ids:q} --log {log:q}"
