"""The words by which typed sentences are compared, and how much each tells."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from dream_tui.memory.stemmer import stem
from dream_tui.text import CJK

Weights = Mapping[str, float]

VERBS = frozenset(
    """add address adjust analyse analyze answer apply ask audit avoid build bump change check checkout clean close
    commit compare confirm continue create debug delete deploy describe discuss document edit ensure explain explore
    find fix follow format generate give go implement include install investigate keep leave link lint list look make
    mark mention merge monitor move open organise organize plan prefer prepare propose publish pull push put read rebase
    refactor release remove rename replace reply report research resolve restart review run save search send set show
    simplify skip split squash start stop suggest summarise summarize switch sync tag take tell test think try update
    use validate verify wait watch write""".split()  # noqa: SIM905
)
"""What a request to a coding agent tends to begin with."""

_FILLER = frozenset(
    """a about actually afterwards again already also am an and another any anything are as at be because been being but
    by can cant could d did didn didnt do does doesn doesnt doing don dont e eg else etc even feel for free from g get
    go going good got great had has have hello here hey hi how i if im in into is isn it its just know let lets like ll
    lot m may maybe me might more much must my need needs never no not now of ok okay on or other our out perfect please
    pls re really s see should so some something still such sure t than thank thanks that thats the their them then
    there these they thing things think this those to too try up us ve very via want was way we well were what whats
    when where whether which while who why will with would yeah yep yes you your""".split()  # noqa: SIM905
)
_CHINESE_FILLER = re.compile(
    "[幫帮]我|一下|可以|[這这那一][個个]|什[麼么]|怎[麼么]|我[們们]|然[後后]|[現现]在|有[沒没]有|是不是|不要|[繼继][續续]"
    "|[謝谢]{2}|[的了嗎吗吧呢啊我你它是在就也都和跟把請请先再好]"
)
_SYNONYMS = {
    "documentation": "doc",
    "repository": "repo",
    "everything": "all",
    "every": "all",
    "configuration": "config",
    "generate": "create",
}
_WORD = re.compile(rf"([{CJK}]+)|([^\W\d_{CJK}][^\W_{CJK}]*)")
_CAMEL_BOUNDARY = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})")
_FOLDERS = re.compile(r"(?<!\S)(?:\S*://)?(?:[^\s/]*/){2,}(?=[^\s/])")
_EXTENSION = re.compile(r"(?<=\w)\.(?:md|txt|json|ya?ml|toml|[jt]sx?|py|go|rs)\b")
_PULL_REQUEST = re.compile(r"(?i)\b(?:pull[ -]requests?|prs)\b")
_END_TO_END = re.compile(r"(?i)\bend[ -]to[ -]end\b")
_LIGHT = 0.4
_CHINESE_PAIR = 0.7


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_COMMON = _stems(
    """add after all always apply before best both change check code complete continue create current done each error
    file find finish first fix generate give implement issue last latest look make new next one only open option
    problem proceed put read ready recent remove retry right run same set show start step take time two update use work
    analyse analyze investigate suggest explain debug bug
    修改 更新 新增 使用 問題 问题 功能 目前 需要"""
)
_RUNNERS = _stems("npm npx pnpm yarn bun uv cargo")
"""They open many commands, so they weigh little. Which one to use is still a lesson."""
_ERRANDS = _stems("commit push pull merge pr main master branch git 提交 推送")
"""With nothing more said, these only tell the agent that their moment has come."""
PROCESS = _stems(
    """agent approve branch build changelog changeset ci comment commit convention coverage deploy discuss doc document
    format lint memory merge note plan pr push readme rebase recommend regression release review squash subagent
    summarize summary test e2e qa tdd ticket todo typecheck verify worktree
    測試 测试 提交 分支 審查 审查 文件 文档 討論 讨论 計畫 计划 規劃 规划 驗證 验证 發布 发布 合併 合并"""
)
"""Words about how work is done, which outlast the feature at hand."""
CHECKS = _stems(
    "changelog changeset coverage doc format lint linter readme review test e2e qa typecheck verify 測試 测试"
)
"""What is done to a change before it counts as finished."""
HANDOVER = _stems("clean close commit delete deploy merge pr publish push rebase release remove tag 提交 推送")
"""What reaches beyond the working copy, or cannot be taken back."""


@lru_cache(maxsize=8192)
def keywords(text: str) -> Weights:
    """Stems with their weights. A path counts by its last part, and Chinese comes as pairs of characters."""
    text = _PULL_REQUEST.sub("PR", _EXTENSION.sub("", _FOLDERS.sub("", text)))
    text = _END_TO_END.sub("E2E", text)
    weights: dict[str, float] = {}
    for characters, word in _WORD.findall(_CHINESE_FILLER.sub(" ", text)):
        weights.update(_word_weights(word) if word else _pair_weights(characters))
    return weights


@lru_cache(maxsize=16384)
def _word_weights(word: str) -> Weights:
    parts = [part.casefold() for part in _CAMEL_BOUNDARY.split(word)]
    stems = [stem(_SYNONYMS.get(part, part)) for part in parts if part not in _FILLER and 1 < len(part) < 30]
    # In any language, most of the shortest words are articles and the like.
    if len(word) <= 3 and not word.isupper() and PROCESS.isdisjoint(stems):
        return dict.fromkeys(stems, _LIGHT)
    return {each: _LIGHT if each in _COMMON or each in _RUNNERS else 1.0 for each in stems}


def _pair_weights(characters: str) -> Weights:
    pairs = [characters[start : start + 2] for start in range(len(characters) - 1)]
    return {pair: _LIGHT if pair in _COMMON else _CHINESE_PAIR for pair in pairs}


def telling(words: Iterable[str]) -> list[str]:
    """Those keywords that say more than talk such as "fix it" or "commit and push" does."""
    return [word for word in words if word not in _COMMON and word not in _ERRANDS]


def is_talk(words: Collection[str]) -> bool:
    return not telling(words) and len(_ERRANDS.intersection(words)) < 3


def unit(weights: Weights) -> Weights:
    length = math.hypot(*weights.values())
    return {word: weight / length for word, weight in weights.items()}


def dot(short: Weights, long: Weights) -> float:
    return sum(weight * long[word] for word, weight in short.items() if word in long)


def share_in(weights: Weights, words: Iterable[str]) -> float:
    """How much of `weights` lies on `words`, from 0 to 1."""
    total = sum(weights.values())
    wanted = set(words)
    return sum(weight for word, weight in weights.items() if word in wanted) / total if total else 0.0
