"""What a column's name suggests. Each test takes a `Column.plain_name`, such as "patient id"."""

import re
from collections.abc import Callable


def _is(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).fullmatch


def _has(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).search


_SUBJECT = (
    r"u?subj(ect)?|patient|participant|person|individual|respondent|volunteer|speaker|writer|user|customer"
    r"|client|student|donor|animal|mouse|employee|account"
)
ID = _is(
    r"#|(.* )?((uu?|gu|row|p|pt|pat|sub)?id|identifier|no|nr|code( number)?|key|#|phone|serial)|id .*"
    r"|obs|case|record|sno|sample|index|idx|row ?(names?|number)?|unnamed 0( \d)?"
    rf"|({_SUBJECT})( ?(id|nbr|num(ber)?|name))?"
)
TIME = _has(r"\b(date|datetime|dob|datum|timestamp|time|ts|epoch|created|updated)\b")
TEXT = _has(
    r"\b(text|review|message|sentence|tweet|title|headline|description|comment|question)s?$"
    r"|文本|评论|内容|标题|本文|テキスト|レビュー"
)
PROBE = _has(r"^(gene|probe|id ref)")  # The first column of a table with an example in each column.
# A column that says how somebody split the rows, and one of its values.
PARTITION = _is(r"is ?(train(ing)?|test)|train|test|k? ?fold")
PART = _is(r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|holdout)( set)?")

# Names that always mean the target, that usually, often or sometimes do, and that hardly ever do.
LABEL = _is(r"labels?|target|class ?label|target ?class|classes|survived|churn|attrition")
OUTCOME = _has(r"^target |\b(label|target|outcome|diagnosis|result|response|decision|verdict)( of .*)?$")
STATE = _is(r"(.* )?(status|species|fraud)|default( .*)?")
KIND = _is(r"(.* )?class( .*)?|kind|type|category|quality|grade")
# A last column with such a name, or with two such values, gives a verdict on its row.
VERDICT = _has(r"\b(risk|recommend(ed|ation)|improve(d|ment)|approv(ed|al)|accepted|admitted|success|spam)$")
VERDICTS = _is(r"\+ -|bad good|benign malignant|fail pass|ham spam|neg(ative)? pos(itive)?")
TRAIT = _is(r"sex|gender|male|female|race|marital status|married")
