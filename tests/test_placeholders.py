import pytest
from hypothesis import given
from hypothesis import strategies as st

from cribmt.corpus.markup import placeholders, same_placeholders
from cribmt.text.layout import paragraphs
from cribmt.text.placeholders import SLOTS, protect, restore

KINDS = [
    *"%s %d %-10s %5.2f %lld %zu %.*s %% %1$s %2$d %(name)s %<PRIu64> %@ %1 %PRODUCTNAME %{user}".split(),  # noqa: SIM905
    *"{} {0} {name} {0:.2f} {{name}} $VAR ${VAR} $(ARG1) $1 $name$ <b> </b> <br/> &amp; &#160;".split(),  # noqa: SIM905
    '<a href="/x?a=1" target=_blank>',
    "{{ count }}",
    SLOTS[3],
]
segments = st.lists(st.sampled_from([*KINDS, "Open", "die", "中文", "100", "(x)"]), min_size=1, max_size=14).map(
    " ".join
)
noise = st.lists(st.sampled_from([*SLOTS, *KINDS, " ", " ", "wort", "s", "%", "{", "$", "<", ">", "."])).map("".join)


@pytest.mark.parametrize("text", KINDS)
def test_each_kind_is_one_placeholder(text):
    assert placeholders(f"Save {text} now") == [text]


@pytest.mark.parametrize("text", ["100% sure", "a < b > c", "5 $ or $12.50", "R&D; more", "{ not code }", "< Auto >"])
def test_ordinary_text_has_none(text):
    assert placeholders(text) == []


@given(segments)
def test_a_segment_survives_the_round_trip_through_subwords(subwords, text):
    seen = subwords.decode(subwords.encode([text], "en").values)
    assert seen == protect(text)
    assert {*placeholders(seen)} <= {*SLOTS}
    assert restore(text, seen) == text


@given(segments.filter(placeholders), noise)
def test_whatever_a_model_writes_each_placeholder_comes_back_as_often(text, output):
    assert sorted(placeholders(restore(text, output))) == sorted(placeholders(text))
    assert same_placeholders(text, restore(text, output))


def test_a_translation_orders_named_placeholders_as_it_needs():
    source, target = "{user} sent %(n)d to <b>$1</b>", "An <b>$1</b> hat %(n)d {user} gesandt"
    assert restore(source, protect(target)) == target


def test_unnumbered_placeholders_keep_their_order_and_tags_their_nesting():
    assert restore("%s has %d", "%d hat %s") == "%s hat %d"
    assert restore("<b><i>x</i></b> y", protect("y </b><b><i>x</i>")) == "y <b><i></i>x</b>"


def test_a_lost_placeholder_goes_back_near_its_place_and_an_invented_one_goes():
    assert restore("%s: a <b>new</b> file %d", "eine neue Datei") == "%s eine <b>neue</b> Datei %d"
    assert restore("Open it", f"Öffne {SLOTS[1]} es") == "Öffne es"
    assert restore("Zoom to 5%", "%5 yakınlaştır") == "%5 yakınlaştır"


def test_numbered_arguments_count_as_the_same():
    assert same_placeholders("%s has %d", "%2$d hat %1$s")
    assert not same_placeholders("%s has %d", "%d hat %s")
    assert not same_placeholders("{0} of {1}", "{0}")


def test_only_wrapped_lines_are_joined():
    wrapped = "This line was long, and so it had to be\tbroken\nin the middle."
    found = paragraphs(f"Usage:\n  go on\n\n{wrapped}")
    assert [(part.before, part.text) for part in found] == [
        ("", "Usage:"),
        ("\n  ", "go on"),
        ("\n\n", wrapped.replace("\n", " ")),
    ]
    assert found[2].laid_out("wort " * 12).count("\n") == 3
