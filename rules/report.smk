rule write_report:
    """Write the report."""
    input:
        study=lambda w: stages.study(PLAN).files,
    output:
        page=report(layout.REPORT, category="Results"),
        summary=layout.SUMMARY,
        figures=report(directory(layout.FIGURES), patterns=["{figure}.svg"], category="Figures"),
        latex=directory(layout.LATEX),
    log:
        layout.log(layout.REPORT),
    benchmark:
        layout.benchmark(layout.REPORT)
    localrule: True
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=NEEDS.memory(2000),
        runtime=NEEDS.minutes(20, 0.01),
    params:
        version=1,
        study=lambda w: as_json(stages.study(PLAN)),
    shell:
        "cribmt stage report --study - --page {output.page:q} --summary {output.summary:q}"
        " --figures {output.figures:q} --latex {output.latex:q} --log {log:q} <<<{params.study:q}"
