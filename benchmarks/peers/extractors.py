"""The other keyword extractors, each built once and then called for each article."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

TOP = 10
_FIGURES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}
# spaCy's class for adjectives such as "British", which are seldom tags.
_GROUPS = "NORP"

Extractor = Callable[[str], list[str]]


def _yake(lang: str) -> Extractor:
    import yake

    extractor = yake.KeywordExtractor(lan=lang, top=TOP)
    return lambda text: [phrase for phrase, _ in extractor.extract_keywords(text)]


def _yake_rust(lang: str, **settings: int) -> Extractor:
    from yake_rust import Yake

    extractor = Yake(language=lang, **settings)
    return lambda text: [phrase for phrase, _ in extractor.get_n_best(text, n=TOP)]


def _rake_nltk(lang: str) -> Extractor:
    import stopwordsiso
    from nltk.tokenize.punkt import PunktSentenceTokenizer
    from rake_nltk import Rake

    # NLTK's own stop words and trained sentence splitter would have to be downloaded.
    rake = Rake(stopwords=stopwordsiso.stopwords(lang), sentence_tokenizer=PunktSentenceTokenizer().tokenize)

    def extract(text: str) -> list[str]:
        rake.extract_keywords_from_text(text)
        return list(dict.fromkeys(rake.get_ranked_phrases()))[:TOP]

    return extract


def _rapid_textrank(variant: str) -> Callable[[str], Extractor]:
    def build(lang: str) -> Extractor:
        import rapid_textrank

        extractor = getattr(rapid_textrank, variant)(top_n=TOP, language=lang)
        return lambda text: [phrase.text for phrase in extractor.extract_keywords(text).phrases]

    return build


def _jieba(_lang: str) -> Extractor:
    import jieba.analyse

    return lambda text: list(jieba.analyse.extract_tags(text, topK=TOP))


def _keybert(_lang: str) -> Extractor:
    from keybert import KeyBERT

    model = KeyBERT("sentence-transformers/all-MiniLM-L6-v2")
    return lambda text: [word for word, _ in model.extract_keywords(text, top_n=TOP, use_mmr=True, diversity=0.3)]


def _spacy(_lang: str) -> Extractor:
    """The commonest entities. A bare surname counts for the first full name that ends in it."""
    import spacy

    pipeline = spacy.load("en_core_web_sm", enable=["ner"])

    def extract(text: str) -> list[str]:
        entities = [
            (re.sub(r"^[Tt]he |['’]s?$", "", entity.text), entity.label_)
            for entity in pipeline(text).ents
            if entity.label_ not in {*_FIGURES, _GROUPS}
        ]
        full = {name.rpartition(" ")[2]: name for name, label in entities[::-1] if label == "PERSON" and " " in name}
        return [name for name, _ in Counter(full.get(name, name) for name, _ in entities).most_common(TOP)]

    return extract


BUILDERS: dict[str, Callable[[str], Extractor]] = {
    "yake": _yake,
    "yake-rust": _yake_rust,
    "rake-nltk": _rake_nltk,
    "rapid-textrank": _rapid_textrank("BaseTextRank"),
    "rapid-textrank SingleRank": _rapid_textrank("SingleRank"),
    "jieba.analyse": _jieba,
    "yake-rust, single words": partial(_yake_rust, ngrams=1),
    "KeyBERT": _keybert,
    "spaCy": _spacy,
}


@cache
def _extractor(name: str, lang: str) -> Extractor:
    return BUILDERS[name](lang)


def tag(name: str, article: dict[str, Any]) -> dict[str, Any]:
    # Without the full stop, the title would run into the first sentence and cost the peers some F1.
    text = ".\n".join(filter(None, (article["title"], article["text"])))
    return {"id": article["id"], "tags": _extractor(name, article["lang"] or "en")(text)}
