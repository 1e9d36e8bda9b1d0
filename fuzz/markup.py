"""Markup and mojibake, through to tagging. An input is a language, a title and a text, with line feeds between."""

from functools import partial

from fuzz.harness import Parser, check, news
from keyx_stream import Document, Tagger

MARKED_UP = (
    '<!doctype html><head><title>{0}</title></head><p class="a">{1}</p><!-- b --><script>c</script><br/>',
    "&lt;p&gt;{0}&amp;nbsp;&#233;&#xE9;&lt;/p&gt;<![CDATA[{1}]]><aside>a</aside>",
    "# {0}\n![a](b.png) [{1}](https://example.org/(c))",
)
WORDS = "&#0; &#xD800; &#1114112; </p> <b> ]( Ã© â€™ Ð° 's Dr. U.S. (AP) HOST: By © a@b.c ミナトラ น้ำท่วม 삼성은 संकट"


def tag(tagger: Tagger, data: bytes) -> None:
    lang, title, text, *_ = *data.decode(errors="ignore").split("\n", 2), "", ""
    document = Document(title, text, lang or None)
    (result,) = tagger.stream([document])
    check([result])
    for found in result.tags:
        assert found.start is None or 0 <= found.start < found.end <= len(getattr(document, found.field)), found


def parsers() -> list[Parser]:
    seeds = []
    for number, article in enumerate(news()):
        marked_up = MARKED_UP[number % len(MARKED_UP)].format(article.title, article.text)
        garbled = article.text[:100].encode().decode("cp1251" if article.lang == "ru" else "cp1252", "ignore")
        seeds += [f"{article.lang}\n{article.title}\n{marked_up}".encode(), f"\n{article.title}\n{garbled}".encode()]
    return [Parser(partial(tag, Tagger()), seeds, (), WORDS.encode().split())]
