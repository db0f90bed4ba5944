"""What a column's name says of it. Each test takes a `Column.plain_name`, such as "patient id"."""

import re

ID = re.compile(r"#|(.* )?(id|uu?id|guid|identifier|rowid)|(id|uu?id|guid) .*").fullmatch
COUNTER = re.compile(
    r"(.* )?(no|nr|num|number|code|key|#|phone|mrn)|obs|case|record|serial|sno|sample"
).fullmatch
ROW = re.compile(r"index|idx|row ?(names?)?").fullmatch
SAVED_INDEX = re.compile(r"unnamed 0( \d)?").fullmatch
SUBJECT = re.compile(
    r"(u?subj(ect)?|patient|participant|person|individual|respondent|volunteer|speaker|writer|user|customer"
    r"|client|student|donor|animal|mouse|(p|pt|pat|sub)(?= ?id))( ?(id|no|nr|nbr|num(ber)?|code|name|key|#))?"
).fullmatch
DATE = re.compile(r"\b(date|datetime|dob|datum|timestamp)\b").search
TIME = re.compile(r"\b(time|ts|epoch|created|updated)\b").search
MEASURE = re.compile(
    r" ([mun]?s|sec(ond)?s?|k?g|[cm]m)$|duration|elapsed|reaction|income|salary|price"
).search
TEXT = re.compile(
    r"\b(text|review|message|sentence|tweet|title|headline|description|comment|question)s?$"
).search
PROPER = re.compile(r"(name|address|author|street)s?$").search
NOTES = re.compile(r"(note|comment|remark)s?").fullmatch
# A column that says how somebody split the rows, and one of its values.
PARTITION = re.compile(r"is ?(train(ing)?|test)|train|k? ?fold").fullmatch
PART = re.compile(r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|holdout)( set)?").fullmatch

# Names that always mean the target, that usually do, that often do, and that hardly ever do.
LABEL = re.compile(r"labels?|target|class ?label|target ?class|classes|survived|churn|attrition").fullmatch
OUTCOME = re.compile(r"\b(label|target|outcome|diagnosis|result|response|decision|verdict)( of .*)?$").search
KIND = re.compile(
    r"(.* )?class( .*)?|kind|type|category|status|species|default|fraud|quality|grade"
).fullmatch
TRAIT = re.compile(r"sex|gender|male|female|race|marital status|married").fullmatch
