"""Vocabularies as tables, workbooks and SKOS, and block lists, through to matching."""

import io
import json
import zipfile
from functools import partial

import openpyxl

from fuzz.harness import Parser, as_file, check, news
from keyx_stream import Document, Tagger, Vocabulary
from keyx_stream.vocabulary_file import read_vocabulary

SKOS, RDF = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
ROWS = [
    ["id", "label", "label@de", "Name (zh)", "type", "broader", "aliases"],
    ["1", "Bank of Valdoria", "Stahlwerk", "地铁", "organization", "2", "BoV|central bank"],
    ["2", "interest rates", "", "", "", "medtop:04000000", "C++"],
]
LEVELS = "NewsCode-QCode,Level1/NewsCode,Level2/NewsCode,Name (en-GB),RetiredDate\na,a,,economy\nb,,b,inflation\n"
TURTLE = f"""@prefix s: <{SKOS}> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
<urn:a> xl:prefLabel [ xl:literalForm "inflation"@en ] ; s:narrower <urn:b> .
<urn:b> a <https://schema.org/Place> ; s:prefLabel "Valdoria"@en, "Rheinfelde"@de ; s:altLabel "VA" ."""
XML = f"""<!DOCTYPE r:RDF [<!ENTITY h "urn:">]><r:RDF xmlns:r="{RDF}" xmlns="{SKOS}">
<Concept r:about="&h;a"><prefLabel xml:lang="en">inflation</prefLabel><broader r:resource="urn:b"/></Concept></r:RDF>"""
JSON_LD = {
    "@context": ["https://www.iptc.org/std/IKOS/IKOS.jsonld", {"alt": f"{SKOS}altLabel"}],
    "conceptSet": [{"uri": "urn:a", "prefLabel": {"en": "inflation"}, "alt": "prices", "broader": ["urn:b"]}],
}
_SHEET = "xl/worksheets/sheet1.xml"


def match(tagger: Tagger, vocabulary: Vocabulary) -> None:
    """In news, and in a text of the vocabulary's own phrases, which the news would seldom hold."""
    phrases = [*(phrase for entry in vocabulary.entries[:20] for phrase in entry.phrases_in("en")), *vocabulary.block]
    tagger.vocabulary = vocabulary
    own = Document("", " and anti-".join(phrases)[:2000], "en")
    check(tagger.results([own, *(article for article in news() if article.lang in ("en", "de", "zh"))]))


def use_entries(tagger: Tagger, data: bytes) -> None:
    match(tagger, read_vocabulary(as_file("house", data), only=len(data) % 2 == 0))


def use_block_list(tagger: Tagger, name: str, data: bytes) -> None:
    match(tagger, read_vocabulary(None, block=as_file(name, data)))


def use_sheet(tagger: Tagger, parts: dict[str, bytes], sheet: bytes) -> None:
    with zipfile.ZipFile(book := io.BytesIO(), "w") as archive:
        for name, content in (parts | {_SHEET: sheet}).items():
            archive.writestr(name, content)
    use_entries(tagger, book.getvalue())


def _workbook_parts() -> dict[str, bytes]:
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def parsers() -> list[Parser]:
    tagger, parts = Tagger(), _workbook_parts()
    comma, tab = ("\n".join(map(delimiter.join, ROWS)) for delimiter in ",\t")
    texts = [text.encode() for text in (comma, LEVELS, "1;inflation;prices", TURTLE, XML, json.dumps(JSON_LD))]
    return [
        Parser(partial(use_entries, tagger), [*texts, tab.encode("utf-16")]),
        Parser(partial(use_sheet, tagger, parts), [parts[_SHEET]]),
        Parser(partial(use_block_list, tagger, "block.txt"), ["# Ours\nValdoria\ninterest rates\n地铁\n".encode()]),
        Parser(partial(use_block_list, tagger, "block.csv"), [b"phrase,why\ncentral bank,legal\n"]),
    ]
