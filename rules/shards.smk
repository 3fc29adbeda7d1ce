rule join_file:
    """Join the shards of one of the training set's columns."""
    input:
        shards=lambda w: PLAN.pieces(f"work/{w.whole}"),
    output:
        whole="work/{whole}",
    log:
        layout.log("work/{whole}"),
    benchmark:
        layout.benchmark("work/{whole}")
    wildcard_constraints:
        whole=layout.SCATTERED_FILES if PLAN.shards > 1 else one_of([]),
    conda:
        "../envs/text.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(1000, 0.3),
        runtime=NEEDS.minutes(10, 0.01),
    params:
        version=1,
    shell:
        "cribmt stage join-shards --shards {input.shards:q} --whole {output.whole:q} --log {log:q}"


use rule join_file as join_folder with:
    output:
        whole=directory("work/{whole}"),
    wildcard_constraints:
        whole=layout.SCATTERED_FOLDERS if PLAN.shards > 1 else one_of([]),


ruleorder: join_file > join_folder > tokenize > candidates > rerank > mask_examples > mark_cribs
