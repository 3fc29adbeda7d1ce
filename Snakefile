from snakemake.utils import min_version

min_version("9.27")

from cribmt.workflow import layout, stages, wiring
from cribmt.workflow.needs import Needs, small
from cribmt.workflow.wiring import as_json, one_of, shard_of, stage_inputs

PLAN = wiring.load_plan(workflow)
CONFIG = PLAN.config
NEEDS = Needs(PLAN)
STAGES = stages.stage_files(PLAN)

shell.prefix(wiring.shell_prefix(workflow, PLAN))


onstart:
    wiring.require_tools(workflow)


onsuccess:
    wiring.clear_checkpoints(workflow, PLAN)


wildcard_constraints:
    **dict.fromkeys(["set", "language", "source", "model", "retrieval", "folder", "trial"], "[^/]+"),
    corpus=one_of(CONFIG.corpora),
    direction=one_of(PLAN.directions),
    piece=layout.PIECE,
    part="body|dev|test",
    use="train|pivot",
    engine="embedded|lucene",


include: "rules/preprocess.smk"
include: "rules/fairseq.smk"
include: "rules/synthesize.smk"
include: "rules/retrieve.smk"
include: "rules/mask.smk"
include: "rules/shards.smk"


# What training waits for goes first, so that the longest model starts early.
for early in workflow.rules:
    early.priority = 10


include: "rules/train.smk"
include: "rules/translate.smk"
include: "rules/evaluate.smk"
include: "rules/analyses.smk"
include: "rules/report.smk"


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
