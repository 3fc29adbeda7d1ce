rule report:
    default_target: True
    input:
        stage_inputs(workflow, "report", STAGES["report"]),
        # What no score rests on, such as the systems' folders, is built too.
        [file for files in STAGES.values() for file in files],


for stage in list(STAGES)[:-1]:

    rule:
        name:
            stage
        input:
            stage_inputs(workflow, stage, STAGES[stage]),
