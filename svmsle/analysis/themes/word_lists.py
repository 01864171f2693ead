"""The words of each language that cannot name a theme by themselves: function words, verdicts and negations."""

from functools import cache
from typing import NamedTuple

import snowballstemmer
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from svmsle.text.tokens import words_of

LANGUAGES = sorted(stopwordsiso.langs())

# They say that something was good or bad, or how much so, but not what it was. One form stands for its stem.
_VERDICTS = {
    "en": """amazing awesome awful bad beautiful best better brilliant decent disappointed dissapointed dislike dreadful
        enjoy enjoyable excellent exceptional fabulous fantastic favorite favourite fine glad good great happily happy
        hate horrible impressed incredible letdown like love mediocre nice ok okay outstanding perfect pleasant pleased
        poor recommend regret satisfied star sucks super superb terrible terrific thank unhappy wonderful wow worse
        worst avoid experience overall problem issue complaint average absolutely actually definitely especially
        extremely deeply honestly pretty quite really sadly simply totally truly unfortunately""",
    "ar": """ممتاز ممتازة جيد جيدة رائع رائعة جميل جميلة سيء سيئ سيئة سئ سىء أسوأ اسوأ أفضل افضل حلو أنصح انصح شكرا
        مقبول جدا جداً للغاية تجربة""",
    "da": "god godt bedste dårlig fantastisk fremragende perfekt forfærdelig skuffet anbefale tilfreds super dejlig",
    "de": """gut beste besser schlecht toll super prima klasse top perfekt hervorragend ausgezeichnet wunderbar schön
        schrecklich furchtbar katastrophe katastrophal enttäuscht enttäuschend enttäuschung empfehlen empfehlenswert
        zufrieden unzufrieden begeistert leider absolut wirklich sterne danke ok okay problem""",
    "es": """bueno buen bien mejor malo mal peor excelente genial perfecto fantástico maravilloso estupendo horrible
        terrible pésimo fatal decepción decepcionante decepcionado recomiendo recomendable encanta encantó gusta
        satisfecho estrellas gracias experiencia problema""",
    "fr": """bon bonne bien meilleur mauvais pire excellent parfait super génial magnifique formidable agréable horrible
        terrible nul nulle déçu déçue décevant déception recommande satisfait ravi adore étoiles merci vraiment
        expérience problème""",
    "it": """buono buon bene migliore ottimo eccellente perfetto fantastico bello bellissimo cattivo male pessimo
        peggiore orribile terribile deluso deludente delusione consiglio consigliato sconsiglio soddisfatto stelle
        grazie esperienza problema""",
    "ja": "最高 最悪 最低 満足 不満 残念 良 悪 素晴 普通 問題",
    "nl": """goed beste beter slecht prima geweldig uitstekend perfect fantastisch super top mooi leuk vreselijk
        verschrikkelijk teleurgesteld teleurstellend aanrader tevreden helaas sterren probleem""",
    "no": "god godt bra beste dårlig fantastisk utmerket perfekt forferdelig skuffet anbefale fornøyd super flott",
    "pl": """dobry dobra dobre dobrze zły zła złe źle świetny świetna świetne świetnie super doskonały idealny okropny
        okropnie fatalny fatalnie tragedia polecam zadowolony zadowolona rozczarowanie problem""",
    "pt": """bom boa bem melhor mau ruim pior ótimo excelente perfeito maravilhoso fantástico horrível terrível péssimo
        decepção decepcionado recomendo adorei gostei amei satisfeito estrelas obrigado experiência problema""",
    "ru": """хороший лучший плохой худший отличный прекрасный замечательный супер ужас ужасный отвратительный
        разочарован разочарование рекомендую советую доволен довольна понравилось нравится спасибо проблема""",
    "sv": "bra bästa dålig fantastisk utmärkt perfekt hemsk besviken rekommendera nöjd super toppen underbar",
    "tr": "iyi güzel harika mükemmel süper kötü berbat rezalet tavsiye memnun teşekkürler sorun",
    "zh": "好 差 错 棒 烂 糟 赞 满意 失望 推荐 喜欢 一般 非常 总体 感觉 谢谢 问题 可以 比较 特别",
}
_NEGATIONS = {
    "en": """no not none never without nor cannot nobody hardly barely dont didnt doesnt cant wont isnt wasnt couldnt
        don't didn't doesn't can't won't isn't wasn't aren't weren't couldn't wouldn't haven't hasn't hadn't""",
    "ar": "لا ليس ليست لم لن غير بدون عدم ولا مش",
    "da": "ikke ingen intet aldrig uden",
    "de": "nicht kein keine keinen keinem keiner nie ohne kaum",
    "es": "no nunca sin ni ningún ninguna",
    "fi": "ei en eivät ilman",
    "fr": "pas jamais sans aucun aucune ni",
    "hi": "नहीं न बिना",
    "id": "tidak bukan tanpa belum kurang",
    "it": "non mai senza nessun nessuna niente",
    "nl": "niet geen nooit zonder",
    "no": "ikke ingen aldri uten",
    "pl": "nie bez brak nigdy",
    "pt": "não nunca sem nem nenhum nenhuma",
    "ru": "не нет без никогда ни",
    "sv": "inte ingen inget inga aldrig utan",
    "tr": "değil yok",
    "zh": "不 没 无 未",
}
# scikit-learn's list lacks the first of these, and the second can be reasons.
_ENGLISH_FILLER = """
    able ask asked bit came come comes coming did does doing far feel feels feeling feelings felt gave gets getting
    given goes going got know let little look looked looking looks lot lots make makes making need needed needs new said
    say says sure tell thing things think thought time times told took tried try trying use used using want wanted way
    went buy buying bought day days having item place product purchase purchased just highly im ive"""
_ENGLISH_KEPT = "alone bill call empty fire front full interest side system thick thin"
# English titles bring these into every language.
_BORROWED = frozenset({"the", "of", "and"})
# The lists of stopwordsiso are of the written standard.
_SPOKEN = {"ar": "بس انا اللي عشان شوي مره يعني عندهم كمان وايد", "zh": "简直 真是 实在"}

_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
    "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip


class WordLists(NamedTuple):
    function_words: frozenset[str]
    verdict_stems: frozenset[str]
    negations: frozenset[str]


@cache
def word_lists(language: str) -> WordLists:
    if language == "en":  # The list of stopwordsiso has words such as "room", "small" and "value".
        function_words = ENGLISH_STOP_WORDS.union(_ENGLISH_FILLER.split()).difference(_ENGLISH_KEPT.split())
    else:
        function_words = frozenset(_as_read(word) for word in stopwordsiso.stopwords(language) if " " not in word)
        function_words = function_words.union(_BORROWED, map(_as_read, _SPOKEN.get(language, "").split()))
    verdicts = list(map(_as_read, _VERDICTS.get(language, "").split()))
    negations = map(_as_read, _NEGATIONS.get(language, "").split())
    return WordLists(function_words, frozenset(stems_of(verdicts, language)), frozenset(negations))


def stems_of(words: list[str], language: str) -> list[str]:
    if language not in _STEMMERS:
        return words
    return snowballstemmer.stemmer(_STEMMERS[language]).stemWords(words)


def _as_read(word: str) -> str:
    return "".join(words_of(word))
