rule train_model:
    """Train one model, for the pivot or for the systems that share it."""
    input:
        feeds=lambda w: PLAN.models.inputs(w.model),
        subwords=layout.SUBWORDS,
        initial=lambda w: PLAN.earlier.weights.get(w.model, []),
    output:
        model=layout.MODEL,
        history=layout.HISTORY,
    log:
        layout.log(layout.MODEL),
    benchmark:
        layout.benchmark(layout.MODEL)
    wildcard_constraints:
        model=one_of(PLAN.models.trained_by("cribmt")),
    priority: NEEDS.priority
    conda:
        "../envs/torch.yaml"
    threads: CONFIG.threads
    resources:
        mem_mb=NEEDS.training_memory(),
        runtime=NEEDS.training_minutes,
        gpu=NEEDS.training_gpus,
        # As params, changing them would retrain.
        checkpoint_minutes=CONFIG.checkpoint_minutes,
        checkpoint_updates=CONFIG.checkpoint_updates,
    params:
        version=1,
        recipe=lambda w: as_json(PLAN.models.recipes[w.model]),
        train=lambda w: [as_json(feed) for feed in PLAN.models.feeds(w.model, "train")],
        dev=lambda w: [as_json(feed) for feed in PLAN.models.feeds(w.model, "dev")],
        # Not outputs: Snakemake deletes those when a job fails.
        tensorboard=lambda w: layout.TENSORBOARD.format(model=w.model),
        checkpoints=lambda w: layout.CHECKPOINTS.format(model=w.model),
    shell:
        "on_gpus {resources.gpu};"
        " cribmt stage train --subwords {input.subwords:q} --recipe {params.recipe:q} --initial {input.initial:q}"
        " --train {params.train:q} --dev {params.dev:q} --checkpoints {params.checkpoints:q}"
        " --checkpoint-minutes {resources.checkpoint_minutes} --threads {threads} --model {output.model:q}"
        " --checkpoint-updates {resources.checkpoint_updates} --processes {resources.gpu}"
        " --history {output.history:q} --tensorboard {params.tensorboard:q} --log {log:q}"


rule package:
    """Gather all that a system needs in one folder."""
    input:
        files=lambda w: PLAN.package(w.folder).files,
        table=[layout.train(path) for path in (layout.TEXT, layout.WORDS, layout.IDS)],
    output:
        folder=directory(layout.PACKAGE),
    log:
        layout.log(layout.PACKAGE),
    benchmark:
        layout.benchmark(layout.PACKAGE)
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000, 0.1),
        runtime=NEEDS.minutes(10, 0.01),
    params:
        version=2,
        table=lambda w, input: Path(input.table[0]).parent,
        corpora=[name for name in PLAN.corpora.members("train") if CONFIG.corpora[name].role != "pivot"],
        package=lambda w: as_json(PLAN.package(w.folder)),
    shell:
        "cribmt stage package --table {params.table:q} --corpora {params.corpora:q} --package {params.package:q}"
        " --folder {output.folder:q} --log {log:q}"
