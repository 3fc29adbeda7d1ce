"""Where the workflow keeps its files. A set is `train`, `dev` or `test.NAME`."""

PACK = "work/downloads/libreoffice-help-{language}.deb"
DOWNLOAD = "work/corpora/{corpus}/downloaded.tsv"
PART = "work/corpora/{corpus}/{part}"
HELD_OUT = "work/corpora/{corpus}/held-out.{part}"

TEXT = "work/sets/{set}/text"
WORDS = "work/sets/{set}/words"
IDS = "work/sets/{set}/ids"
SUBWORDS = "work/subwords"
PAIRS = "work/pairs/{use}.{direction}.npy"
CLEANING = "work/pairs/{use}.{direction}.tsv"

MODEL = "work/models/{model}/model.safetensors"
HISTORY = "work/models/{model}/history.tsv"
CHECKPOINTS = "work/checkpoints/{model}"
FAIRSEQ_TEXT = "work/fairseq/{model}/text"
FAIRSEQ_DATA = "work/fairseq/{model}/data"
FAIRSEQ_TRAINED = "work/fairseq/{model}/trained"
IMPORTED = "imported"
IMPORTED_SUBWORDS = f"work/models/{IMPORTED}/subwords"

SHARD = "work/sets/{set}/shards/{model}/{source}.{shard}-of-{shards}"
AUXILIARY = "work/sets/{set}/auxiliary/{model}/{source}"

INDEX = "work/memory/{direction}/{engine}"
ALIGNER = "work/memory/{direction}/aligner.npz"
PHRASES = "work/memory/{direction}/phrases"
VECTORS = "work/vectors/{language}.bin"
CANDIDATES = "work/sets/{set}/retrieval/{retrieval}/{direction}.candidates"
MATCHES = "work/sets/{set}/retrieval/{retrieval}/{direction}.matches.npy"
EXAMPLES = "work/sets/{set}/retrieval/{retrieval}/{direction}.examples"
MARKED = "work/sets/{set}/retrieval/{retrieval}/{direction}.marked"

# What is made in pieces for a large training set. A piece's name is the whole's, with a suffix such as .0-of-8.
PIECE = r"(\.\d+-of-\d+)?"
SCATTERED_FOLDERS = r"sets/train/(words|retrieval/[^/]+/[^/]+\.(examples|marked))"
SCATTERED_FILES = r"sets/train/retrieval/[^/]+/[^/]+\.(candidates|matches\.npy)"

TRIAL_TABLE = "work/evaluation/{trial}/{table}.tsv"
MASKED_TRANSLATIONS = "work/evaluation/{trial}/masked"

TEST_SET = "results/test_sets/{corpus}"
PACKAGE = "results/models/{folder}"
TENSORBOARD = "results/tensorboard/{model}"
TRANSLATIONS = "results/translations/{folder}/{trial}"
SCORES = "results/scores.tsv"
TABLE = "results/tables/{table}.tsv"
REPORT = "results/report.html"
SUMMARY = "results/summary.txt"
FIGURES = "results/figures"
LATEX = "results/latex"


def train(pattern: str) -> str:
    """The training set's file of this kind."""
    return pattern.replace("{set}", "train")


def piece(pattern: str) -> str:
    """A file of this kind, or one of its pieces."""
    return f"{pattern}{{piece}}"


def log(output: str) -> str:
    """A job's log is named after its first output."""
    return f"logs/{output.partition('/')[2]}.log"


def benchmark(output: str) -> str:
    return f"logs/{output.partition('/')[2]}.time.tsv"
