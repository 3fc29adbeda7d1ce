rule fairseq_text:
    """Write a model's pairs and options for fairseq."""
    input:
        feeds=lambda w: PLAN.models.inputs(w.model),
        subwords=layout.SUBWORDS,
    output:
        data=directory(layout.FAIRSEQ_TEXT),
    log:
        layout.log(layout.FAIRSEQ_TEXT),
    benchmark:
        layout.benchmark(layout.FAIRSEQ_TEXT)
    wildcard_constraints:
        model=one_of(PLAN.models.trained_by("fairseq")),
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000, 0.5),
        runtime=NEEDS.minutes(10, 0.02),
    params:
        version=1,
        recipe=lambda w: as_json(PLAN.models.recipes[w.model]),
        train=lambda w: [as_json(feed) for feed in PLAN.models.feeds(w.model, "train")],
        dev=lambda w: [as_json(feed) for feed in PLAN.models.feeds(w.model, "dev")],
    shell:
        "cribmt stage fairseq-data --subwords {input.subwords:q} --recipe {params.recipe:q}"
        " --train {params.train:q} --dev {params.dev:q} --data {output.data:q} --log {log:q}"


rule fairseq_preprocess:
    """Binarise the pairs."""
    input:
        text=layout.FAIRSEQ_TEXT,
    output:
        data=directory(layout.FAIRSEQ_DATA),
    log:
        layout.log(layout.FAIRSEQ_DATA),
    benchmark:
        layout.benchmark(layout.FAIRSEQ_DATA)
    wildcard_constraints:
        model=one_of(PLAN.models.trained_by("fairseq")),
    conda:
        "../envs/fairseq.yaml"
    threads: CONFIG.threads
    resources:
        mem_mb=NEEDS.memory(2000, 0.5),
        runtime=NEEDS.minutes(10, 0.05),
    params:
        version=1,
    shell:
        "fairseq-preprocess --source-lang source --target-lang target --joined-dictionary"
        " --srcdict {input.text:q}/dict.txt --trainpref {input.text:q}/train"
        " --validpref {input.text:q}/valid --workers {threads} --destdir {output.data:q} >{log:q} 2>&1"


rule fairseq_train:
    """Train with fairseq. To resume, it unpickles the checkpoint that it wrote itself."""
    input:
        text=layout.FAIRSEQ_TEXT,
        data=layout.FAIRSEQ_DATA,
    output:
        trained=directory(layout.FAIRSEQ_TRAINED),
    log:
        layout.log(layout.FAIRSEQ_TRAINED),
    benchmark:
        layout.benchmark(layout.FAIRSEQ_TRAINED)
    wildcard_constraints:
        model=one_of(PLAN.models.trained_by("fairseq")),
    conda:
        "../envs/fairseq.yaml"
    threads: CONFIG.threads
    resources:
        mem_mb=NEEDS.training_memory(),
        runtime=NEEDS.training_minutes,
        gpu=NEEDS.decoding_gpus,
    params:
        version=1,
        checkpoints=lambda w: layout.CHECKPOINTS.format(model=w.model),
    shell:
        "on_gpus {resources.gpu}; run={params.checkpoints:q}/$(cat {input.text:q}/key); mkdir -p $run;"
        " exec 9>>{params.checkpoints:q}.lock; locked 9 || {{ echo 'another job is training this model' >&2; exit 1; }};"
        " TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1 xargs fairseq-train {input.data:q} --save-dir $run"
        " --log-file $run/log <{input.text:q}/options >{log:q} 2>&1;"
        " mv $run {output.trained:q}; rm -r {params.checkpoints:q}"


rule fairseq_import:
    """Import the model that fairseq trained."""
    input:
        trained=layout.FAIRSEQ_TRAINED,
        subwords=layout.SUBWORDS,
    output:
        model=layout.MODEL,
        history=layout.HISTORY,
    log:
        layout.log(layout.MODEL),
    benchmark:
        layout.benchmark(layout.MODEL)
    wildcard_constraints:
        model=one_of(PLAN.models.trained_by("fairseq")),
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.decoding_memory(),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
        recipe=lambda w: as_json(PLAN.models.recipes[w.model]),
    shell:
        "cribmt stage fairseq-import --trained {input.trained:q} --subwords {input.subwords:q}"
        " --recipe {params.recipe:q} --model {output.model:q} --history {output.history:q} --log {log:q}"


rule import_checkpoint:
    """Import a user's fairseq checkpoint as the pivot."""
    input:
        **PLAN.checkpoint_files,
    output:
        model=layout.MODEL.format(model=layout.IMPORTED),
        subwords=directory(layout.IMPORTED_SUBWORDS),
    log:
        layout.log(layout.MODEL.format(model=layout.IMPORTED)),
    benchmark:
        layout.benchmark(layout.MODEL.format(model=layout.IMPORTED))
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.decoding_memory(),
        runtime=NEEDS.minutes(10),
    params:
        version=1,
        direction=lambda w: as_json(CONFIG.pivot_directions[0]),
    shell:
        "cribmt stage import-checkpoint --direction {params.direction:q}"
        " --checkpoint {input.checkpoint:q} --models {input.models:q} --dictionaries {input.dictionaries:q}"
        " --model {output.model:q} --subwords {output.subwords:q} --log {log:q}"
