from functools import partial

import numpy as np
import pytest
import torch

from cribmt.config.base import Direction
from cribmt.config.models import Decoding
from cribmt.corpus.store import Ragged
from cribmt.decoding.engine import Engine
from cribmt.decoding.search import beam_search
from cribmt.decoding.vocabulary import Vocabulary
from cribmt.model.inputs import Segments, build_inputs
from cribmt.model.packing import Tokens
from cribmt.model.storage import save_model
from cribmt.model.transformer import Blueprint, Transformer
from cribmt.text.marks import KIND, LINK
from cribmt.text.placeholders import SLOTS
from cribmt.text.subwords import EOS

from toy import MICRO, random_ids

FUSIONS = [
    {},
    {"auxiliary": "concatenated"},
    {"auxiliary": "gated"},
    {"example": "attended"},
    {"example": "masked"},
    {"example": "gated"},
    {"example": "marked", "auxiliary": "concatenated"},
]
WITHOUT_KERNELS = {"norm": "post", "width": 40, "heads": 4}  # so the CPU takes the paths that a GPU does


def restless_model(fusion, vocabulary, **shape):
    """Random weights, scaled so that the output depends on the input and ends at many lengths."""
    torch.manual_seed(1)
    architecture = MICRO | {"decoder_layers": 2} | shape
    model = Transformer(Blueprint(architecture=architecture, fusion=fusion, vocabulary=vocabulary, tagged=False))
    with torch.no_grad():
        for module in model.modules():
            if isinstance(module, torch.nn.Linear):
                module.weight *= 4
        model.output_weight[EOS] *= 2.5
    return model.eval()


@torch.no_grad()
def plain_search(model, inputs, limit, writable, beam):
    """One source, no cache: every hypothesis is decoded from its start at every step."""
    contexts, alive, ended = model.encode(inputs), [(0.0, [])], []
    for length in range(limit + 1):
        options = []
        for score, words in alive:
            states, choice = model.decode(Tokens.of(Ragged.of([[EOS, *words]]), device=model.device), contexts)
            p = (model.output_weight @ states[-1]).masked_fill(~writable, -torch.inf).softmax(0)
            if choice:
                write, copy, ids = (tensor[length] for tensor in choice)
                p = (p * write).index_add(0, ids, copy) * writable
            log_p = p.log().tolist()
            options += [(score + p, [*words, word]) for word, p in enumerate(log_p) if length or word != EOS]
        options.sort(reverse=True)
        considered = options if length == limit else options[:beam]
        ended += [(score / (length + 1), words[:-1]) for score, words in considered if words[-1] == EOS]
        alive = [option for option in options if option[1][-1] != EOS][:beam]
        if len(ended) >= beam and not (choice and alive[0][0] / (length + 1) > max(ended)[0]):
            break
    return max(ended)[1]


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=pytest.mark.cuda)])
@pytest.mark.parametrize(
    ("beam", "shape"), [(1, {}), (3, {}), (3, {"norm": "post", "heads": 4}), (3, WITHOUT_KERNELS)], ids=str
)
@pytest.mark.parametrize("fusion", FUSIONS, ids=str)
def test_cached_batched_search_equals_uncached_search_of_each_source(subwords, device, fusion, beam, shape, gpu):
    model = restless_model(fusion, subwords.size, **shape).to(device)
    segments = Segments(*(Ragged.of(random_ids(7, seed, int(seed == 0), 9)) for seed in range(4)))
    marks = (Ragged(part.values + np.int64(LINK + 5 * KIND), part.offsets) for part in segments[2:4])
    segments = segments._replace(marked=Ragged.join([segments.source, Ragged.repeated([EOS], 7), *marks]))
    limits, writable = np.array([6, 9, 3, 8, 9, 7, 9]), torch.tensor(subwords.writable("de"), device=device)
    vocabulary = Vocabulary(model.output_weight, subwords.writable("de"), torch.float32)

    def inputs(rows):
        return build_inputs(segments.take(np.array(rows)), model.blueprint.fusion, None, device)

    found = beam_search(model, inputs(range(7)), limits, vocabulary, beam, 1.0)
    assert found == [plain_search(model, inputs([i]), int(limits[i]), writable, beam) for i in range(7)]
    assert len({tuple(words) for words in found}) > 3


@pytest.fixture
def engine(tmp_path, subwords, subwords_folder):
    model = restless_model({}, subwords.size)
    save_model(tmp_path / "model", model.blueprint, model.state_dict())
    return lambda threads=1, **settings: Engine(tmp_path / "model", subwords_folder, Decoding(**settings), threads)


@pytest.fixture
def vnni(monkeypatch):
    """int8 then runs on any CPU, if slowly."""
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: True)


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_a_translation_does_not_depend_on_its_batch_or_place(engine, subwords, vnni, precision):
    engine = partial(engine, precision=precision)
    texts = [*map(subwords.decode, random_ids(30, 0, 1, 12)), ""]
    together = engine().translate_texts(texts, Direction("en", "de"))
    assert together == engine(batch_tokens=1).translate_texts(texts[::-1], Direction("en", "de"))[::-1]
    assert together == engine(threads=2).translate_texts(texts, Direction("en", "de"))
    assert len(set(together)) > 20
    assert together[-1] == ""


@pytest.mark.parametrize("fusion", FUSIONS, ids=str)
def test_int8_replaces_every_product_and_stays_near_fp32(
    tmp_path, subwords, subwords_folder, vnni, monkeypatch, fusion
):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    torch.manual_seed(1)
    model = Transformer(Blueprint(architecture=MICRO, fusion=fusion, vocabulary=subwords.size, tagged=False)).eval()
    save_model(tmp_path / "model", model.blueprint, model.state_dict())
    engine = Engine(tmp_path / "model", subwords_folder, Decoding(precision="int8"), 1)
    assert not any(isinstance(module, torch.nn.Linear) for module in engine.model.modules())
    segments = Segments(*(Ragged.of(random_ids(7, seed, 1, 9)) for seed in range(4)))
    inputs, prefix = engine.inputs(segments, "de"), Tokens.of(segments.source, device=model.device)
    with torch.no_grad():
        found, expected = (each.decode(prefix, each.encode(inputs))[0] for each in (engine.model, model))
    assert 0 < (found - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize(("has_vnni", "shape"), [(False, {}), (True, {"width": 24}), (True, {"feed_forward": 40})])
def test_int8_is_auto_where_it_cannot_run(tmp_path, subwords, subwords_folder, monkeypatch, has_vnni, shape):
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: has_vnni)
    model, texts = restless_model({}, subwords.size, **shape), [*map(subwords.decode, random_ids(30, 0, 1, 12))]
    save_model(tmp_path / "model", model.blueprint, model.state_dict())
    asked, auto = (Engine(tmp_path / "model", subwords_folder, Decoding(precision=p), 1) for p in ("int8", "auto"))
    assert asked.translate_texts(texts, Direction("en", "de")) == auto.translate_texts(texts, Direction("en", "de"))


def test_a_long_source_is_translated_whole_sentence_by_sentence(engine):
    sentences, translator = (
        ["Bala nori.", "Kuno tila?", "x" * 600 + "."] + ["Dari 中文."] * 60,
        engine(beam=1),
    )
    parts = translator.translate_texts(
        [*sentences[:2], *["x" * 127] * 4, "x" * 92 + ".", *sentences[3:]], Direction("en", "de")
    )
    assert translator.translate_texts([" ".join(sentences)], Direction("en", "de")) == [" ".join(parts).strip()]


def test_a_model_that_writes_only_slots_still_gives_text(engine, subwords):
    translator = engine(beam=1)
    with torch.no_grad():  # every state is the same, and likes a slot best and then a word
        translator.model.norm.weight[:], translator.model.norm.bias[:] = 0, 1
        translator.model.output_weight[subwords.pieces.index(SLOTS[1])] = 9
        translator.model.output_weight[subwords.pieces.index("ri")] = 5
    words, mixed, bare = translator.translate_texts(["Bala", "Bala {0}", "{0}"], Direction("en", "de"))
    assert (words[:4], mixed[:4], mixed[-3:], bare) == ("riri", "riri", "{0}", "{0}")
