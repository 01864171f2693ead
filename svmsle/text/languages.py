"""The words that tell whether a full stop or a line break ends a sentence.

Each is written in lower case without its last dot, and stands for its capitalised forms too. Initials and
dotted forms such as U.S. are known by their shape, so a language that is not listed still splits well.
"""

LEADS = 1  # An abbreviation that more of its sentence follows: Dr. Lee
COUNTS = 2  # An abbreviation only before a number: No. 5
TRAILS = 4  # An abbreviation that ends its sentence if a capital follows: etc.
BEGINS = 8  # A word that often begins a sentence, and is no name.
LINKS = 16  # A word that hardly ever ends a sentence.
DOMAIN = 32  # Hotels.Com
EITHER = 64  # An abbreviation that may lead or trail, like an initial: St. Louis, Main St.

ORDINAL_DOT = 1  # A language's habit of writing 3rd as "3.".
CAPITAL_NOUNS = 2
_HABITS = {ORDINAL_DOT: "bs cs da de et fi fo hr hu is lb lv nb nn no pl sk sl sr tr", CAPITAL_NOUNS: "de lb"}

_SHARED = {
    LEADS: "mr mrs prof vs e.g i.e cf",
    COUNTS: "no nos nr vol fig figs p pp art ca tel jan feb mar apr jun jul aug sep sept oct okt nov dec",
    TRAILS: "etc inc ltd co corp jr a.m p.m",
    EITHER: "dr",
    DOMAIN: "com net org gov edu co io uk js txt pdf exe html jpg",
}
_ENGLISH = {
    LEADS: "messrs mt viz capt lt sgt gov pres esp incl",
    COUNTS: "ch sec eq ref ex ext est pt rm apt op max min ver ep",
    EITHER: "v ms st rev sen gen col ft bros dept univ",
    TRAILS: """sr assn ave blvd rd hwy approx appt avg misc govt al
        oz lb lbs mg mgs mcg ml hr hrs mins yr yrs wk wks mo mos tsp tbsp sq ph.d ie eg tues thurs fri""",
    BEGINS: """the a an this that these those there it it's its i i'm i've i'd i'll we he she they you my our his her
        their but and so however then when if what why how after also very not all as at in for overall""",
    LINKS: "the a an of to and or but nor with from by for at than that as is are was were not my our their very",
}
_GERMAN = {
    LEADS: "bzw z.b d.h u.a v.a z.t ca vgl ggf evtl inkl exkl zzgl bzgl bspw sog hr fr st mag dipl ing geb lt gem",
    COUNTS: "abs abb bd kap max min mind dez",
    TRAILS: "usw mio mrd std str jh jhd tsd stk chr bsp allg eigtl co",
    BEGINS: """der die das ein eine es er sie wir ich man aber und doch dann danach da im in am bei mit für auch
        leider dies diese dieser mein meine wenn als so nach sehr alles nicht kein keine nur jetzt nun hier was wer wie
        vor aus auf zum ist war hat habe kann würde werde super gut""",
    LINKS: "der die das den dem des eine einen einem einer und oder von für im am zum zur dass sehr",
}
_DANISH_NORWEGIAN = {
    LEADS: "f.eks bl.a dvs pga hhv jf evt inkl ekskl ca hr fr vedr iflg ang mht",
    COUNTS: "kl stk",
    TRAILS: "osv mv m.m kr mio mia min",
    BEGINS: "det den der jeg vi han hun men og en et",
}
_WORDS = {
    "en": _ENGLISH,
    "de": _GERMAN,
    "da": _DANISH_NORWEGIAN,
    "nb": _DANISH_NORWEGIAN,
    "nn": _DANISH_NORWEGIAN,
    "no": _DANISH_NORWEGIAN,
    "ca": {LEADS: "sr sra dra av p.ex aprox", COUNTS: "núm pàg", BEGINS: "el la els les un una però és no"},
    "cs": {LEADS: "např tzv tj resp ing mgr mudr sv", COUNTS: "str č", TRAILS: "atd apod"},
    "es": {
        LEADS: "sr sra srta sres dra ud uds av avda ej p.ej aprox dña lic ee",
        COUNTS: "núm pág cap",
        TRAILS: "uu",
        BEGINS: "el la los las un una pero es no me lo en muy",
        LINKS: "el la los las un una de del en y que con por para",
    },
    "fi": {LEADS: "esim mm ns ks vrt", COUNTS: "klo", TRAILS: "jne ym yms tms ts", BEGINS: "se hän mutta"},
    "fr": {
        LEADS: "mm mme mlle st ste av bd ex p.ex env",
        COUNTS: "chap janv févr déc",
        BEGINS: "le la les un une il elle je nous on ce c'est mais très",
        LINKS: "le la les un une de du des à et que pour dans",
    },
    "hi": {LEADS: "डॉ डा प्रो श्री पं", COUNTS: "रु"},
    "hu": {LEADS: "pl kb ill ún", TRAILS: "stb"},
    "it": {LEADS: "sig dott ing avv es", COUNTS: "pag", TRAILS: "ecc", BEGINS: "il lo la un una ma non"},
    "nl": {
        LEADS: "dhr mevr drs ir ing bijv bv o.a d.w.z i.p.v m.b.t t.o.v incl excl ca",
        COUNTS: "blz",
        TRAILS: "enz",
        BEGINS: "het een ik we wij maar",
    },
    "pl": {LEADS: "np tzn tzw tj m.in ul św mgr inż", COUNTS: "ok str godz", TRAILS: "itd itp tys zł"},
    "pt": {LEADS: "sr sra dra av ex aprox", COUNTS: "pág cap", BEGINS: "o os as um uma mas não"},
    "ru": {
        LEADS: "т.е т.к т.н ул проф напр",
        COUNTS: "стр рис кв",
        TRAILS: "т.д т.п др пр руб коп тыс млн млрд гг см шт мин",
        BEGINS: "я мы он она они это но в на не очень",
    },
    "sv": {LEADS: "t.ex bl.a dvs pga s.k ca inkl", COUNTS: "kl", TRAILS: "osv m.m mm kr", BEGINS: "det den jag vi men"},
    "tr": {LEADS: "doç sn av örn", TRAILS: "vb"},
    "uk": {LEADS: "вул проф напр", TRAILS: "т.д грн тис млн ін"},
}


def roles_of_words(language: str) -> dict[str, int]:
    """Each spelling of a language's words, with the sum of its roles. An unlisted language gets the English ones."""
    roles: dict[str, int] = {}
    for role, words in [*_SHARED.items(), *_WORDS.get(language, _ENGLISH).items()]:
        for word in words.split():
            for spelling in word, word.capitalize(), word.title(), word.upper():
                roles[spelling] = roles.get(spelling, 0) | role
    return roles


def habits_of(language: str) -> int:
    return sum(habit for habit, languages in _HABITS.items() if language in languages.split())
