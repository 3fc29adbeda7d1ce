for stage, files in STAGES.items():

    rule:
        name:
            stage
        input:
            stage_inputs(workflow, stage, files),
