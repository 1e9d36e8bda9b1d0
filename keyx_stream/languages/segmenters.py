"""Word boundaries and parts of speech for Chinese, Japanese and Thai."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keyx_stream.core.characters import CUT, UNCUT
from keyx_stream.core.kernels import Array, code_points, text_of
from keyx_stream.core.locking import one_at_a_time
from keyx_stream.core.tokens import (
    ADJECTIVE,
    ADVERB,
    FUNCTION,
    GERUND,
    NOUN,
    NUMBER,
    PROPER,
    TIME,
    UNKNOWN,
    VERB,
)
from keyx_stream.files.text import read_text
from keyx_stream.languages.shipped import shipped_array

UNSPACED = re.compile("[\u0e00-\u0eff\u3005-\u30ff\u3400-\u9fff]")
_UNSPACED_RUN = re.compile("[\u0e01-\u0e5b\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uff66-\uff9f]{1,2000}")


# By the first two letters of jieba's tag, or else the first.
_CHINESE_PARTS = {
    **{"nr": PROPER, "ns": PROPER, "nt": PROPER, "nz": PROPER, "vn": GERUND, "an": NOUN, "en": UNKNOWN},
    **{"n": NOUN, "j": NOUN, "s": NOUN, "l": UNKNOWN, "x": UNKNOWN, "v": VERB, "d": ADVERB, "t": TIME, "m": NUMBER},
    **dict.fromkeys("abiz", ADJECTIVE),
}


class MissingExtraError(ImportError):
    """A segmenter's library is optional and not installed: go on without it, and say so."""

    def __init__(self, extra: str) -> None:
        self.extra = extra


class UserWord(NamedTuple):
    word: str
    frequency: int | None
    tag: str


class Segmenter:
    keeps_latin = True  # whether words in Latin letters can be tags
    rewrite: Callable[[str], str] | None = None  # changes a field before it is read

    def cut(self, fields: Sequence[str], cuts: Array) -> None:
        """Mark each place in `cuts` as CUT or UNCUT. It has one for each character, and one after each field."""
        cuts[:] = CUT
        for run in _UNSPACED_RUN.finditer("\n".join(fields)):
            _mark(self._split(run[0]), cuts[run.start() : run.end() + 1])

    def _split(self, text: str) -> list[str]:
        raise NotImplementedError

    def part_of_speech(self, word: str) -> int:
        return UNKNOWN

    def standard(self, text: str) -> str:
        """The text in the script that the dictionaries use, character for character."""
        return text


def _mark(pieces: list[str], cuts: Array) -> Array:
    """Cut after each piece, and return those places."""
    ends = np.fromiter(map(len, pieces), np.int32, len(pieces)).cumsum()
    cuts[1:], cuts[ends] = UNCUT, CUT
    return ends


class Chinese(Segmenter):
    # The characters that spell foreign names by sound. The dictionary splits such names at random.
    _SOUND = (
        "[阿埃艾爱安昂奥澳巴芭拜班邦保鲍贝本比彼毕宾波伯博勃卜布查察茨达戴黛丹当道德登邓迪狄蒂丁东杜顿多厄恩尔法凡范菲费芬"
        "丰冯佛夫弗福伏甫富盖甘冈高戈哥格葛根贡古圭哈海汉豪赫黑亨洪胡华怀惠霍基吉季加佳贾杰捷金喀卡凯坎康考柯科克肯孔库夸奎"
        "昆拉莱赖兰朗劳勒雷蕾黎里利莉丽莲廉列烈林琳隆卢鲁路露伦罗萝洛吕马玛迈麦曼芒梅门蒙孟米密敏明缪摩莫默姆穆拿纳娜奈南内"
        "妮尼涅宁纽努诺欧帕派潘庞培佩彭蓬皮珀泼普齐奇琪契恰乔切钦琴琼丘屈让热茹瑞若撒萨塞赛桑瑟森沙莎珊尚绍舍什圣施诗史士舒"
        "朔丝斯松苏索塔泰坦汤唐陶特滕提廷通图吐托陀瓦娃万旺威韦维薇温文翁沃乌伍武西希锡夏肖谢辛欣兴休逊雅亚娅延扬耶叶伊依因"
        "英尤约泽曾扎詹哲珍芝朱兹祖佐翰力木买妲雯茜璐妃甸堡茅岑柴楚迭奴芮绮缇]"
    )
    _DOTTED_NAME = re.compile(f"(?:{_SOUND}{{1,8}}+[·•・‧](?:[A-Z][·•・‧.])?+){{1,4}}+{_SOUND}{{1,8}}+")
    _ADVERBS = "曾因若让尚"  # that spell sounds too, and often follow a name
    _MOST_SURNAMES = 20

    def __init__(self, user_words: Sequence[UserWord], *, full_mode: bool, keeps_latin: bool) -> None:
        import rjieba

        self.keeps_latin = keeps_latin
        self.rewrite = self._every_word if full_mode else None
        self._simplified = _simplified_characters()
        self._is_small = np.zeros(len(self._simplified), np.bool_)
        self._is_small[code_points("在说称也和与的了是将对为于")] = True
        # The module's own functions share one dictionary, which must not take on a user's words.
        self._jieba = rjieba.Jieba() if user_words else rjieba
        for word, frequency, tag in user_words:
            self._jieba.add_word(self.standard(word), frequency, tag)

    def standard(self, text: str) -> str:
        return text_of(self._simplified.take(code_points(text)))

    def cut(self, fields: Sequence[str], cuts: Array) -> None:
        points = self._simplified.take(code_points("\n".join(fields)))
        text = text_of(points)
        pieces = self._jieba.cut(text)
        ends = _mark(pieces, cuts)
        # Guessing at a new name, the segmenter often takes in the small word that follows it.
        for i in np.flatnonzero(self._is_small[points[ends - 1]] & (cuts[ends - 1] == UNCUT)).tolist():
            if not self._jieba.has_word(pieces[i]):
                cuts[ends[i] - 1] = CUT
        for start, end in pairwise(accumulate([len(field) + 1 for field in fields], initial=0)):
            field = text[start : end - 1]
            if "·" in field or "•" in field or "・" in field or "‧" in field:
                self._join_dotted_names(field, cuts[start:end])

    def _join_dotted_names(self, text: str, cuts: Array) -> None:
        """Make one word of each name such as 维洛娜·塔尔森, and of its surname where that stands alone."""
        spans = [self._name_span(text, cuts, *name.span()) for name in self._DOTTED_NAME.finditer(text)]
        surnames = dict.fromkeys(re.split("[·•・‧]", text[start:end])[-1] for start, end in spans)
        alone = [
            found.span()
            for surname in list(surnames)[: self._MOST_SURNAMES]
            if len(surname) > 2
            for found in re.finditer(re.escape(surname), text)
        ]
        for start, end in alone + spans:
            cuts[start] = CUT
            _mark([text[start:end]], cuts[start : end + 1])

    def _name_span(self, text: str, cuts: Array, start: int, end: int) -> tuple[int, int]:
        """A character at either edge may belong to an ordinary word, and the dictionary may know a longer name."""
        if cuts[start] == UNCUT and start and cuts[start - 1] == CUT and self._is_name(text, start - 1, cuts):
            start -= 1
        else:
            start += start > 0 and self._is_word(text[start - 1 : start + 1])
        is_inside_word = self._is_word(text[end - 1 : end + 1]) and (cuts[end] == UNCUT or cuts[end - 1] == CUT)
        return start, end - (is_inside_word or text[end - 1] in self._ADVERBS)

    def _is_name(self, text: str, start: int, cuts: Array) -> bool:
        word = text[start : start + 1 + int((cuts[start + 1 : start + 8] == CUT).argmax())]
        return len(word) > 2 and self._jieba.has_word(word) and self.part_of_speech(word) == PROPER

    def _is_word(self, pair: str) -> bool:
        return len(pair) == 2 and pair.isalpha() and self._jieba.has_word(pair)

    def _every_word(self, text: str) -> str:
        """Full mode: every dictionary word in the text, overlapping ones too, kept apart by slashes."""
        return "/".join(self._jieba.cut_all(self.standard(text)))

    def part_of_speech(self, word: str) -> int:
        tagged = self._jieba.tag(word, False)
        if len(tagged) > 1:
            # A word that the dictionary lacks is most often a name.
            return PROPER if len(word) > 2 else UNKNOWN
        tag = tagged[0][1]
        return _CHINESE_PARTS.get(tag[:2], _CHINESE_PARTS.get(tag[:1], FUNCTION))


@cache
def _simplified_characters() -> Array:
    """For each code point, its simplified form. Surrogates, which the segmenter refuses, become spaces."""
    traditional, simplified = shipped_array("simplified-chinese")
    table = np.arange(0x110000, dtype=np.uint32)
    table[traditional] = simplified
    table[0xD800:0xE000] = ord(" ")
    return table


def read_user_words(path: str | Path) -> list[UserWord]:
    """Read jieba's format: a word on each line, then optionally its frequency and part of speech."""
    lines, words = read_text(path).splitlines(), []
    for word, *rest in filter(None, (re.sub("[,;]", " ", line).split() for line in lines)):
        frequency = next((int(part[:12]) for part in rest if part.isdecimal()), None)
        words.append(UserWord(word, frequency, next((part.lower() for part in rest if part.isalpha()), "n")))
    return words


class Japanese(Segmenter):
    _PARTS = (
        *(("固有名詞", PROPER), ("数詞", NUMBER), ("副詞可能", ADVERB), ("名詞", NOUN), ("動詞", VERB)),
        *(("形容詞", VERB), ("形状詞", ADJECTIVE), ("接頭辞", ADJECTIVE), ("名詞的", NOUN)),
    )

    def __init__(self) -> None:
        try:
            from sudachipy import Dictionary

            self._tokenize = one_at_a_time(Dictionary(dict="small").tokenizer().tokenize)
        except ImportError as error:
            raise MissingExtraError("ja") from error

    def _split(self, text: str) -> list[str]:
        return [morpheme.raw_surface() for morpheme in self._tokenize(text)]

    def part_of_speech(self, word: str) -> int:
        tags = self._tokenize(word)[0].part_of_speech()
        return next((pos for tag, pos in self._PARTS if tag in tags), FUNCTION)


class Thai(Segmenter):
    def __init__(self) -> None:
        try:
            from icu4py.breakers import WordBreaker
        except ImportError as error:
            raise MissingExtraError("th") from error
        self._breaker = WordBreaker

    def _split(self, text: str) -> list[str]:
        return list(self._breaker(text, "th"))
