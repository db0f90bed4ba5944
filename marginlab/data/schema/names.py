"""What a column's name says of it. Each test takes a `Column.plain_name`, such as "patient id"."""

import re
from collections.abc import Callable


def _is(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).fullmatch


def _has(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).search


ID = _is(r"#|(.* )?(id|uu?id|guid|identifier|rowid)|(id|uu?id|guid) .*")
COUNTER = _is(r"(.* )?(no|nr|num(ber)?|code|key|#|phone|mrn)|obs|case|record|serial|sno|sample")
ROW = _is(r"index|idx|row ?(names?)?")
SAVED_INDEX = _is(r"unnamed 0( \d)?")
SUBJECT = _is(
    r"(u?subj(ect)?|patient|participant|person|individual|respondent|volunteer|speaker|writer|user|customer"
    r"|client|student|donor|animal|mouse|(p|pt|pat|sub)(?= ?id))( ?(id|no|nr|nbr|num(ber)?|code|name|key|#))?"
)
DATE = _has(r"\b((?<!to )date|datetime|dob|datum|timestamp)\b")
STAMP = _has(r"timestamp(?!.*(diff|delta))")
TIME = _has(r"\b(time|ts|epoch|created|updated)\b")
MEASURE = _has(r" ([mun]?s|sec(ond)?s?|k?g|[cm]m)$|duration|elapsed|reaction|income|salary|price")
TEXT = _has(
    r"\b(text|review|message|sentence|tweet|title|headline|description|comment|question)s?$"
    r"|文本|评论|内容|标题|本文|テキスト|レビュー"
)
PROPER = _has(r"(name|address|author|street|名|名称|名前|地址|住所)s?$")
PROBE = _has(r"^(gene|probe|id ref)")  # The first column of a table with an example in each column.
NOTES = _is(r"(note|comment|remark)s?")
# A column that says how somebody split the rows, and one of its values.
PARTITION = _is(r"is ?(train(ing)?|test)|train|k? ?fold")
PART = _is(r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|holdout)( set)?")

# Names that always mean the target, that usually do, that often do, and that hardly ever do.
LABEL = _is(r"labels?|target|class ?label|target ?class|classes|survived|churn|attrition")
OUTCOME = _has(r"\b(label|target|outcome|diagnosis|result|response|decision|verdict)( of .*)?$")
KIND = _is(r"(.* )?class( .*)?|kind|type|category|status|species|default|fraud|quality|grade")
# A last column with such a name, or with two such values, gives a verdict on its row.
VERDICT = _has(r"\b(risk|recommend(ed|ation)|improve(d|ment)|approv(ed|al)|accepted|admitted|success|spam)$")
VERDICTS = _is(r"\+ -|bad good|benign malignant|fail pass|ham spam|neg(ative)? pos(itive)?")
TRAIT = _is(r"sex|gender|male|female|race|marital status|married")
