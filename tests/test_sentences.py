import csv
import textwrap
from pathlib import Path

import pytest
from helpers import read_csv, split_sentences
from hypothesis import given
from hypothesis import strategies as st

from svmsle.text.sentences import split

INPUTS = Path(__file__).parent / "data" / "inputs" / "text"


def column(name):
    with open(INPUTS / name, encoding="utf-8", newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


# A ¦ stands where a sentence ends.
@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Dr. Lee is fun.¦ Mrs. J. A. Smith is not.¦ So am I.¦ Go!¦ why?¦ no idea"),
        ("en", "I give it an A.¦ The U.S. Army came at 5 p.m.¦ Nobody else did, e.g. Tom."),
        ("en", "It is on Main St.¦ We saw St. Louis, No. 5 and fig. 3.¦ I said no.¦ Bad."),
        ("en", "Pens, ink, etc. were there.¦ Pens etc.¦ Nothing else.¦ Take 10 mg. daily."),
        ("en", "It cost $3.50 in v1.2.3.¦ I gave it 5.¦ 10 friends agreed.¦ A .5 rise."),
        ("en", "See https://a.example/B.Html?Id=1 or John.Smith@example.org.¦ Hotels.com and Hotels.Com use ASP.NET."),
        ("en", "It was bad.¦The lid broke!¦Why?¦it leaks.¦the end.¦I left"),
        ("en", 'it was good .¦ then mr . smith left ( ! ) early .¦ why ?¦ " go . "¦ ( he went . )¦ fine'),
        ("en", "Well... maybe not…¦ It broke . . . twice...¦Awful!!!¦ Really?!¦ Yes"),
        ("en", '"Why?" he asked.¦ "It broke.¦ It leaks."¦ (It was cheap.)¦ Buy it (really!) today.'),
        ("en", "Très bad :( I left.¦ Dull plot. :-(¦ Good music! 😍❤️¦ Go. <3¦ #happy"),
        ("en", "Flaws: 1. Slow.¦ 2. Loud.¦ 3) Big.¦ • Red¦ • Cheap"),
        ("en", "Odd ( one.¦ Odd “ two.¦ Odd [ three.¦ Odd ' four.¦ Odd ] five."),
        ("en", "A\ud800 b.¦ C\0 d."),
        ("en", "**Great kettle.**¦ The lid is awful.¦ *It leaks!*¦ _Bad._¦ **Never** again.¦ 2*3 is_six"),
        ("en", "Loved it 😍¦ The finish is awful ❤️😡¦ We left.¦ We all ❤ Rome 😍 and ❤️ The Beatles and Acme™ The best"),
        ("hi", "बहुत अच्छा है |¦ ठीक है|¦ a | b"),
        ("de", "Am 3. Mai kam er z.B. mit ca. 5 Mio. Euro.¦ Es stand 2:1.¦ Zimmer 12.¦ Das war gut."),
        ("en", "1) Slow¦ 2) Loud as sh!t (I was warned.) and red.¦ Plan b.¦ Worse"),
        ("en", "the u . s . army met j . k . rowling .¦ it was , e . g . , bad .¦ i left"),
        ("en", "it ran 1 . 5 hours ( why ? ) in all .¦ `` never . ''¦ fine"),
        ("zh", "缺点；2.房间小。¦3。早餐很差很差很差很差……¦不来了"),
        ("de", "das war gut.¦ dann kam der 2. gang bzw. das eis.¦ nie wieder"),
        ("de", "Ich gebe 5 von 5.¦ Würde wieder kaufen.¦ ich gebe 5.¦ das reicht"),
        ("fi", "se oli hyvä.¦ tulin 3. päivänä esim. junalla.¦ kiitos"),
        ("da", "det var godt.¦ vi kom d. 3. maj, bl.a. med tog.¦ tak"),
        ("ca", "El Sr. Puig ve.¦ És bo."),
        ("fr", "M. Dupont a dit : « Non ! »¦ C'est nul !¦ Pourquoi ?"),
        ("es", "La Sra. Ruiz vino.¦ ¿Por qué?¦ ¡No sé!"),
        ("ru", "А. С. Пушкин жил на ул. Мойки.¦ Книги и т.д.¦ Всё."),
        ("el", "Είναι καλό;¦ Ναι."),
        ("zh", "很好。¦不好！¦他说：“差。”¦“真的？”¦得了4.5分.¦不错!¦再来"),
        ("ja", "「すごい！」と言った。¦また行く。"),
        ("ko", "좋아요.¦배송도 빨라요.¦ 네.¦ 또 살게요"),
        ("ar", "هل هو جيد؟¦ قال د. أحمد نعم.¦ شكرا"),
        ("hi", "डॉ. शर्मा आए।¦ बहुत अच्छा।¦ठीक है"),
        ("th", "อาหารอร่อยมาก ๆ¦ ราคาประมาณ 200 บาทต่อคน¦ พนักงานน่ารัก"),
    ],
)
def test_punctuation_ends_sentences(language, marked):
    assert split_sentences(marked.replace("¦", ""), language) == [part.strip() for part in marked.split("¦")]


def test_a_no_break_space_before_a_full_stop():
    assert len(split_sentences((INPUTS / "no_break_space.txt").read_text("utf-8"), "en")) == 2


@pytest.mark.parametrize("text", column("unsplit.csv") + column("stray_marks.csv"))
def test_no_stray_mark_stops_the_splitting(text):
    assert "The finish is awful." in split_sentences(text, "en")


@pytest.mark.parametrize(("name", "language"), [("quoted.csv", "en"), ("thai.csv", "th")])
def test_quoted_and_thai_texts_have_three_sentences(name, language):
    assert {len(split_sentences(text, language)) for text in column(name)} == {3}


PROSE = [
    "The kettle came on Monday.",
    "Whatever the advert may claim, it is not good at all, and neither is the lid that goes with it.",
    "The box was brown.",
    "I wrote to Dr. Lee in New York (twice), and I heard nothing for 12 days.",
]


def test_the_wrapped_sample_is_unwrapped():
    assert split_sentences((INPUTS / "wrapped.txt").read_text("utf-8"), "en") == PROSE[:3]


@pytest.mark.parametrize("newline", ["\n\n", "<br>\n"])
def test_double_spaced_text_is_unwrapped(newline):
    for width in range(45, 80):
        wrapped = newline.join(["Kettle", *textwrap.wrap(" ".join(PROSE * 3), width)])
        assert split_sentences(wrapped, "en") == ["Kettle", *PROSE * 3], width


@pytest.mark.parametrize(("word", "stop"), [("جيدة", "."), ("טובה", "."), ("अच्छा", "।")])
def test_a_script_without_capitals_is_unwrapped(word, stop):
    sentence = " ".join([word] * 20) + stop
    assert split_sentences(textwrap.fill(sentence, 72), "xx") == [sentence]


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n  ", "\r"])
def test_text_is_unwrapped_at_any_width(newline):
    for width in range(24, 140):
        wrapped = newline.join(["Kettle", *textwrap.wrap(" ".join(PROSE), width)])
        assert split_sentences(wrapped, "en") == ["Kettle", *PROSE], width


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("It is not\ngood at all.", ["It is not good at all."]),
        (
            "The only thing I dislike is that it shuts\noff by itself",
            ["The only thing I dislike is that it shuts off by itself"],
        ),
        (
            "It came on Monday. The new lid is loose\n- as others say - and the box is wet.",
            ["It came on Monday.", "The new lid is loose - as others say - and the box is wet."],
        ),
        (
            "- The lid is loose and the handle gets very\n  hot after a minute.\n"
            "- The box was brown and a little damp\n- Cheap",
            [
                "- The lid is loose and the handle gets very hot after a minute.",
                "- The box was brown and a little damp",
                "- Cheap",
            ],
        ),
        (
            "The finish on this kettle is really excel-\nlent. Buy it.",
            ["The finish on this kettle is really excel-lent.", "Buy it."],
        ),
        (
            "房间很大。酒店的位置很好但是服务员的态度不\n好，下次不来了。",
            ["房间很大。", "酒店的位置很好但是服务员的态度不好，下次不来了。"],
        ),
        (
            "Whatever the advert may claim, it is not\n\ngood at all.",
            ["Whatever the advert may claim, it is not", "good at all."],
        ),
    ],
)
def test_other_wrapped_text(text, sentences):
    assert split_sentences(text, "en") == sentences


@pytest.mark.parametrize(
    "text",
    [
        "Pros:\ncheap\nlight\nCons:\nloud",
        "the battery lasts long and charges quickly\nthe screen is too dim for outdoor use\nfast shipping",
        "The staff were lovely and the room was clean\nBreakfast was cold on both of the mornings\nWe will be back.",
        "it was good , i think .\nthen it broke\nwe sent it back to the shop on the next day , by post .",
        "Great hotel\nnice staff, and the rooms are clean.",
        "Flaws\n1. The lid is loose and the handle gets hot\n2. the box was brown and a little bit damp.\na) bad",
        "Dear Sir,\nThe kettle leaks, and I would like my money back.\nRegards,\nThe buyer",
    ],
)
def test_lists_and_a_sentence_to_a_line_keep_their_breaks(text):
    assert split_sentences(text, "en") == text.split("\n")


def test_notes_in_lower_case_are_not_double_spaced_prose():
    notes = [
        "Lovely view from the balcony and a very comfortable bed",
        "breakfast was cold and the coffee was undrinkable",
    ]
    notes += ["rude staff at the front desk on both of the days", "would not return."]
    assert split_sentences("\n\n".join(notes), "en") == notes


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (column("markup.csv")[0], ["The fan came on Monday.", "It isn't good at all."]),
        (column("markup.csv")[1], ["Brown box", "The finish is awful", "Came on Monday"]),
        ("Nice box&lt;br /&gt;It&amp;#39;s &amp;quot;bad&amp;quot;", ["Nice box", 'It\'s "bad"']),
        (r"Nice box.\nIt is in C:\new or .\node\n\nBye", ["Nice box.", r"It is in C:\new or .\node", "Bye"]),
        ("A <video src='a.mp4'>film", ["A film"]),
        ("Really<br /><BR>Yes< br >no", ["Really", "Yes", "no"]),
        ('<div class="a>b">It is <b>not</b>\ngo<i>od</i></div>Fine', ["It is not good", "Fine"]),
        ("<!DOCTYPE html><style>p {a: b}</style><!-- <p>x --><script>a<b</script><o:p>Hi</o:p>", ["Hi"]),
        ("Fish &amp; chips&nbsp;&lt;b&gt; &#x1F600;", ["Fish & chips\xa0<b> 😀"]),
        ("Nice.<script>track(1)</script> Bye.", ["Nice.", "Bye."]),
        ("<style>\np {a: b}\n</style>\n<!-- Describe it -->\nIt broke.", ["It broke."]),
        ("<p>It is <!-- a note --> fine <script>a = b\n</script></p>", ["It is  fine"]),
        ('<p><my-icon name="a"/><svg><path d="M0"/></svg><time datetime="1">Today</time></p>', ["Today"]),
        ('<p>It says <error message="Too hot"/></p>', ['It says <error message="Too hot"/>']),
        ("<p>The <script> tag broke. So did </script>.</p>", ["The <script> tag broke.", "So did </script>."]),
        ('<html><widget size="2">Fine.</widget></html>', ["Fine."]),
        ("<review>Fine.</review>", ["Fine."]),
        ("<p>a < b, a<b and c>d <grin> &amp;lt;</p>", ["a < b, a<b and c>d <grin> &lt;"]),
    ],
)
def test_markup_is_dropped(text, sentences):
    assert split_sentences(text, "en") == sentences


@pytest.mark.parametrize(
    "text", ["a < b > c", "I <3 it <me@example.org>", "AT&T at a.example/?a=1&copy=2", "I typed <script> there", "<![x"]
)
def test_text_that_looks_like_markup_stays(text):
    assert split_sentences(text, "en") == [text]


@pytest.mark.parametrize(
    "text",
    [
        *(row["text"] for row in read_csv(INPUTS.parent / "labels" / "tags_in_prose.csv")),
        "<style> tags break it. The fan is loud. Even with </style> it fails.",
        "Use `<script>` first. The fan is loud. Then `</script>`.",
        "I pasted <script>alert(1)</script> and it ran.",
        "It opens with <!-- and then stops. The fan is loud. It ends with --> as well.",
        '<error message="The fan stopped">See the log</error>',
        '<soap:Fault reason="The fan stopped"/>',
        "The <button> and the <textarea> are both broken.",
    ],
)
def test_tags_that_a_text_speaks_of_lose_nothing(text):
    assert " ".join(split_sentences(text, "en")) == text


FRAGMENTS = [*".!?…。\"'“”()»:;,-•*>1aAIé好ก😍 \n\r\t\0\xa0\x1c\x85\u2029\u200b\u0301\ud800", "Dr", "The ", "word " * 5]
CHARACTERS = st.sampled_from(FRAGMENTS) | st.characters(exclude_characters="<&")
# A backslash with an n can be an escaped line break, which is dropped as markup is.
PLAIN = st.lists(CHARACTERS, max_size=60).map("".join).filter(lambda text: "\\n" not in text)
LANGUAGES = st.sampled_from(["en", "de", "fi", "th", "xx"])


@given(st.lists(PLAIN, max_size=4), LANGUAGES)
def test_splitting_loses_no_text_and_ignores_other_documents(texts, language):
    for text, sentences in zip(texts, split(texts, language).sentences, strict=True):
        assert "".join("".join(sentences).split()) == "".join(text.split())
        assert all(sentence and sentence == sentence.strip() for sentence in sentences)
        assert sentences == split_sentences(text, language)


@given(st.lists(st.sampled_from([*"<>/&#;=\"' \n\0\ud800![]?-9", "<p>", "</p>", "<a ", "b", "<!--", "-->", "&#"])))
def test_broken_markup_does_not_swallow_the_text_after_it(fragments):
    assert split_sentences("".join(fragments) + "<br>The end", "en")[-1] == "The end"


@pytest.mark.parametrize(
    "unit",
    [
        " ",
        "\n",
        ".",
        ". ",
        "a.",
        "a!",
        "(",
        ".(",
        '"',
        "<",
        "<a ",
        "<div>",
        "<!--",
        "<script>",
        "<a b",
        "&#1",
        "a\n",
        ">\n",
        "ก ",
        "• ",
        ".*",
        "\\n",
        "😍 ",
    ],
)
def test_long_runs_are_split_in_one_pass(unit):
    """Quadratic time would take minutes at this length."""
    assert split_sentences(f"<i>A line that is long enough\n<{unit * 100_000}\n\nThe end", "en")[-1] == "The end"
