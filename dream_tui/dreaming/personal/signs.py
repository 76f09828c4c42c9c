"""Words that plainly show a lesson to be about the person, or to hold only in one project."""

from dream_tui.memory.entry import Entry
from dream_tui.text import compiled

_EVERYWHERE = (
    r"\b(?:all|every|any|each)(?: of)?(?: my| our)?(?: other)? (?:project|repo|repositor(?:y|ie)|codebase)s?\b"
    r"|\bacross (?:my |all )?(?:projects|repos)\b|所有(?:的)?(?:项目|專案)|每[个個](?:项目|專案)"
    r"|todos (?:mis|los) proyectos"
)
_ABOUT_ONESELF = (
    r"\b(?:I|the user) (?:personally |really |generally |always |usually )?(?:prefers?|likes?|dislikes?|hates?)\b"
    r"|\bI(?:'m| am) (?:an? |new to |colou?r.?blind|dyslexic)|\bmy (?:name|time ?zone|native language|pronouns)\b"
    r"|\b(?:call|address) me\b|我(?:[个個]人)?(?:不?喜[欢歡]|偏好|[习習][惯慣])|叫我|\bprefiero\b|\bllámame\b"
)
_LANGUAGES = (
    r"(?:british |american |plain |simple |simplified |traditional |brazilian )?"
    r"(?:english|spanish|german|french|italian|portuguese|dutch|polish|czech|swedish|danish|norwegian|finnish|russian"
    r"|ukrainian|turkish|greek|hebrew|arabic|hindi|chinese|mandarin|japanese|korean|vietnamese|thai|indonesian)\b"
)
_AN_ORDER = r"(?:^|[,.:;] |\b(?:always|please|only|just|you(?: should| must)?) )"
_LANGUAGE_OF_REPLIES = (
    rf"{_AN_ORDER}(?:answer|reply|respond|talk|speak|communicate|explain)(?: \w+){{0,3}}? (?:in )?{_LANGUAGES}"
    rf"|\b(?:to|with) me in {_LANGUAGES}|\bI (?:only |don't |do not )?(?:speak|read) {_LANGUAGES}"
    r"|[用以][繁简簡]?[体體]?(?:中|英|日)[文语語](?:[跟和与與]我)?(?:回[答复覆]|交流|[沟溝]通|[对對][话話])|日本語で(?:回答|答え|返)"
    r"|\b(?:responde|contesta|háblame|respóndeme|responda)(?:me)? (?:siempre |sempre )?e[nm]\b"
    r"|\b(?:antworte|sprich)\b.{0,20}\bdeutsch|\bréponds\b.{0,20}\bfrançais"
)
_TONE = (
    rf"{_AN_ORDER}(?:answer|reply|respond|talk|speak)(?: to)?(?: me)? (?:briefly|concisely|tersely|plainly)"
    r"|\byour (?:answers|replies|responses|explanations|summaries|tone)\b"
    r"|\b(?:keep|give me) (?:\w+ )?(?:answers|replies|explanations|summaries)\b"
    r"|\bbe (?:more |less |brutally )?(?:brief|concise|terse|blunt|direct|honest|verbose|chatty|critical)\b"
    r"|\b(?:don't|do not|never|stop|no) (?:be |being )?(?:apologi[sze]|flatter|hallucinat|sugar.?coat|sycophan|prais)"
    r"|\b(?:no|skip the|without) (?:preambles?|pleasantries|small talk|fluff)\b|\babsolutely right\b"
    r"|\b(?:emojis?|em.?dash(?:es)?) (?:in (?:your )?(?:answers|replies|chat)|when you)|\b(?:no|use|using) emojis?\.?$"
)
_OWN_MACHINE = (
    r"\bmy (?:own |login |default )?(?:machine|laptop|computer|mac|macbook|pc|workstation|shell|terminal|editor|os)\b"
    r"|\b(?:this|the user's) (?:machine|laptop|computer|mac|workstation)\b"
    r"|\bI(?:'m| am| work| run| use|'m using| am using)(?: on| in)? (?:the )?"
    r"(?:windows|macos|mac|linux|ubuntu|debian|fedora|arch|nixos|wsl2?|fish|zsh|bash|nushell|powershell|n?vim|emacs)\b"
    r"|我的(?:[电電][脑腦]|[机機]器|[终終]端)|\bmi (?:máquina|portátil|ordenador|terminal)\b"
)
_SIGNS = "(?i)" + "|".join([_EVERYWHERE, _ABOUT_ONESELF, _LANGUAGE_OF_REPLIES, _TONE, _OWN_MACHINE])
_ONLY_HERE = (
    r"(?i)\b(?:this|the) (?:project|repo|repository|codebase)\b|\bhere\b|(?<![\w~/.])[\w.-]+/[\w./-]+\.\w+"
    r"|[这這][个個](?:项目|專案)|本(?:项目|專案)|\beste (?:proyecto|repo)"
)


def sounds_personal(entry: Entry) -> bool:
    """By its own words, or by those that it quotes. One such step does not make a procedure personal."""
    if entry.kind == "procedure":
        return compiled(f"(?i){_EVERYWHERE}").search(entry.text) is not None
    texts = [entry.text, *(each.quote for each in entry.evidence if each.speaker == "user")]
    return any(compiled(_SIGNS).search(text.replace("’", "'")) for text in texts)


def holds_only_here(entry: Entry) -> bool:
    return compiled(_ONLY_HERE).search(entry.text) is not None
