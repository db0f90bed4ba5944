"""The report of `explain`: a sentence or two and a command, and then the evidence."""

from collections.abc import Iterator, Sequence
from functools import partial

from marginlab.commands.compare.headline import caveats, how_tested, learner_notes, metric_name, title
from marginlab.commands.compare.margins import margin_blocks
from marginlab.commands.compare.rows import labels_to_check, surest_rows
from marginlab.commands.explain.causes import Cause
from marginlab.commands.explain.findings import ExplainedDataset, ranking, trailing
from marginlab.commands.explain.probe import MOST_COLUMNS, SHORTLIST
from marginlab.commands.explain.symptoms import Symptom
from marginlab.engine.record import DatasetRecord, Record
from marginlab.report import numbers
from marginlab.report.document import (
    Bars,
    Block,
    Document,
    Heading,
    Intervals,
    Notes,
    Section,
    Table,
    Text,
    Verdict,
)
from marginlab.words import listed

_MOSTLY = 2 / 3  # A step that closes less of a gap is only part of its cause.
_METHOD = (
    "Each step was put before each learner that the verdict found worse, which was then tuned and tested on "
    "the same splits. A cause is confirmed if the verdict's own test backs the improvement, with Holm's "
    "correction for all that were tried. It shows what mends the learner that trails, which need not be all "
    "that sets the two apart. Rules were found on half of the held-out rows, and tested and measured on the "
    "other half. A column was shuffled by giving held-out rows the values of random training rows. Fits on "
    "half of the rows kept the parameters that were chosen on all."
)


def explanation_document(record: Record, datasets: Sequence[ExplainedDataset], detailed: bool) -> Document:
    """Make the report. With `detailed`, its lists are longer and it ends with the method."""
    blocks: list[Block] = []
    for found, data in zip(datasets, record.datasets, strict=True):
        blocks += [Heading(title(found)), *how_tested(found, data, record.protocol)]
        limits, most = [*caveats(found), *_other_gaps(found)], 10 if detailed else 6
        if record.protocol.scale == "none" and any(cause.confirmed for cause in found.causes):
            limits.append("The features were not scaled, so a step may help merely by evening their scales.")
        blocks.append(Verdict(_answer(found), [*map(partial(_symptom, found), found.symptoms), *limits]))
        blocks += [Text(f"Try: {found.next_command}", "command")] if found.next_command else []
        blocks += [
            _scores(found),
            *_causes(found),
            *_margins(found, data),
            *_slices(found),
            *_importance(found, data, most),
        ]
        blocks += [*surest_rows(found), *labels_to_check(found, data, most)]
        blocks += [Notes(notes)] if (notes := [*found.notes, *learner_notes(found)]) else []
    blocks += [Section("Methods", [Text(_METHOD)], folded=True)] if detailed else []
    names = listed((found.name for found in datasets), 3)
    return Document(f"Why the learners differ on {names}", blocks, [r.learner for r in datasets[0].results])


def _answer(found: ExplainedDataset) -> str:
    ranked, behind = ranking(found), trailing(found)
    if len(ranked) < 2:
        who = f"only {ranked[0].learner}" if ranked else "no learner"
        return f"There is no gap to explain: {who} has a score."
    if found.no_verdict:
        return f"No gap can be confirmed, so none is explained: {found.no_verdict}."
    if not behind:
        if not any(each.beats_baseline for each in ranked):
            return "There is no gap to explain: nothing clearly beats the baseline."
        if ranked[0].score == ranked[-1].score:
            return "There is no gap to explain: the learners score alike."
        lead = _lead(found, ranked[-1].learner)
        return (
            f"No learner is clearly worse, so there is no gap to explain. {lead}, but that could be chance."
        )
    cause = found.causes[0] if found.causes else None
    if cause is None or not (cause.confirmed or _is_likely(cause)):
        return f"{_lead(found, behind[0].learner)}, but no step that was tried explains why."
    before, after = (numbers.score(value or 0, found.percent) for value in (cause.before, cause.after))
    lead = _lead(found, cause.learner)
    effect = f"With {cause.summary}, {cause.learner} goes from {before} to {after}"
    if cause.confirmed:
        return f"{lead}{_because(cause)}. {effect}."
    return f"{lead}, but no step clearly explains why. {effect}, which could be chance."


def _symptom(found: ExplainedDataset, each: Symptom) -> str:
    first, second = map(numbers.percent, each.errors)
    best = ranking(found)[0].learner
    if each.kind == "overfits":
        return (
            f"{each.learner} overfits: it errs on {first} of its training rows, and on {second} of new ones."
        )
    if each.kind == "unsure":
        return (
            f"{each.learner} is unsure near the boundary. On the half of the rows nearest to it, it errs "
            f"{first} against {second} for {best}, and on the rest it is not clearly worse."
        )
    return (
        f"{each.learner} is confidently wrong on class {each.label}. Of that class's rows that it is surest "
        f"of, it errs on {first}, against {second} for {best}."
    )


def _margins(found: ExplainedDataset, data: DatasetRecord) -> Iterator[Block]:
    if blocks := list(margin_blocks(found, data)):
        if not found.label_noise and (ranking(found) and ranking(found)[0].error):
            blocks.append(
                Text("The errors thin out away from the boundary, as they do where classes overlap.")
            )
        yield Section("Margins", blocks)


def _is_likely(cause: Cause) -> bool:
    return cause.gap_closed >= 0.5 and not cause.stopped_after


def _lead(found: ExplainedDataset, rival: str) -> str:
    best, scores = ranking(found)[0].learner, {each.learner: each.score or 0 for each in found.results}
    gap = numbers.gap(abs(scores[rival] - scores[best]), found.percent)
    if found.metric == "error":
        return f"{best} errs {gap} less than {rival}"
    return f"{best} leads {rival} by {gap} in {found.metric_title}"


def _because(cause: Cause) -> str:
    return f"{'' if cause.gap_closed >= _MOSTLY else ', partly'} because {cause.cause}"


def _other_gaps(found: ExplainedDataset) -> Iterator[str]:
    """Say a few words of each learner that the answer leaves out."""
    behind = [each.learner for each in trailing(found)]
    named = [cause for cause in found.causes if cause.confirmed or _is_likely(cause)]
    answered = named[0].learner if named else behind[0] if behind else ""
    for name in (name for name in behind if name != answered):
        cause = next((each for each in named if each.learner == name), None)
        if cause is None:
            if name not in [each.learner for each in found.symptoms]:
                yield f"No step explains why {name} trails."
        elif not cause.confirmed:
            yield f"{name} trails too. {cause.step} narrows its gap, but that could be chance."
        else:
            same = cause.step == named[0].step and cause.gap_closed >= _MOSTLY
            yield f"{name} trails{' for the same reason' if same else _because(cause)}."
    if behind and (close := [each.learner for each in ranking(found)[1:] if each.learner not in behind]):
        yield f"{ranking(found)[0].learner} is not clearly ahead of {listed(close)}."


def _scores(found: ExplainedDataset) -> Table:
    rows: list[list[str | Text]] = []
    for each in found.results:
        if each.score is None:
            why = (
                f"no {found.metric_title}: {each.no_score}"
                if each.no_score
                else f"{each.status}: {each.message}"
            )
            rows.append([each.learner, Text(why, "bad")])
            continue
        growth: list[str | Text] = ["", ""]
        if gain := found.more_rows.get(each.learner):
            helps = Text("still help", "strong") if gain.helping else "no clear gain"
            growth = [numbers.score(gain.half, found.percent), helps]
        rows.append([each.learner, numbers.score(each.score, found.percent), *growth])
    columns = ["learner", metric_name(found), "from half the rows", "more rows"]
    return Table(columns, "lrrl", rows, f"{title(found)}. {_answer(found)}")


def _causes(found: ExplainedDataset) -> Iterator[Block]:
    """Tabulate the steps tried on each learner. The picture has every learner, each before its steps."""
    tables: list[Block] = []
    for name in dict.fromkeys(cause.learner for cause in found.causes):
        rows = [_trial(found, cause) for cause in found.causes if cause.learner == name]
        caption = f"Steps tried on {name}, and the share of its gap that each closes."
        tables.append(
            Table([f"tried on {name}", found.metric_title, "change", "closes", ""], "lrrrl", rows, caption)
        )
    drawn, owners = [], []
    for each in ranking(found):
        steps = [
            (f"{c.step}+{c.learner}", c.after, c.interval) for c in found.causes if c.learner == each.learner
        ]
        for name, score, interval in [(each.learner, each.score, each.score_interval), *steps]:
            if score is not None and interval:
                drawn.append((name, score, *interval))
                owners.append(each.learner)
    heading = "What closes the gap" if tables else "The learners"
    label = f"{metric_name(found)}, with its 95% interval"
    pictures = [Intervals(heading, label, drawn, found.percent, colours_of=owners)] if drawn else []
    if tables:
        yield Section(heading, [tables[0], *pictures, *tables[1:]])
    else:
        yield from pictures


def _trial(found: ExplainedDataset, cause: Cause) -> list[str | Text]:
    name = f"{cause.step}: {cause.summary}"
    if cause.after is None:
        return [name, Text(f"failed: {cause.failure}", "bad")]
    change = cause.after - cause.before
    written = f"{100 * change:+z.1f}" if found.percent else f"{change:+z.3f}"
    if cause.stopped_after:
        return [name, "", written, "", Text("stopped early", "faint", f"after {cause.stopped_after} folds")]
    closed = f"{min(cause.gap_closed, 1):.0%}" if cause.gap_closed >= 0.05 or cause.confirmed else ""
    verdict = "confirmed" if cause.confirmed else "could be chance" if closed else "no help"
    judged = Text(verdict, "strong" if cause.confirmed else "", numbers.p_value(cause.p) if closed else "")
    return [name, numbers.score(cause.after, found.percent), written, closed, judged]


def _slices(found: ExplainedDataset) -> Iterator[Block]:
    rows: list[list[str | Text]] = [
        [
            Text(each.rule, detail=numbers.p_value(each.p)),
            f"{each.rows:,}",
            *(
                Text(f"{name} {numbers.percent(inside)}", detail=f"elsewhere {numbers.percent(outside)}")
                for name, inside, outside in zip(
                    (each.better, each.worse), each.errors, each.elsewhere, strict=True
                )
            ),
        ]
        for each in found.slices
    ]
    caption = "Rows on which one learner beats another by more than it does elsewhere."
    table = Table(["where", "rows", "errs less", "errs more"], "lrll", rows, caption)
    if rows:
        yield Section("Where they differ", [table])
    elif len(ranking(found)) > 1:
        yield Text("No short rule was confirmed for the rows on which one learner beats another.")


def _importance(found: ExplainedDataset, data: DatasetRecord, most: int) -> Iterator[Block]:
    largest: dict[str, float] = {}
    for values in found.importance.values():
        largest |= {name: max(value, largest.get(name, 0)) for name, value in values.items()}
    names, columns = sorted(filter(largest.get, largest), key=lambda name: -largest[name]), set(data.features)
    caption = f"Of so many columns, each fit shuffled only the {SHORTLIST} that best tell its classes apart."
    label = f"{'rise' if found.lower_is_better else 'fall'} in {found.metric_title} when shuffled"
    words = [name for name in names if name not in columns][:most]
    shown = [] if words and len(columns) == 1 else [name for name in names if name in columns][:most]
    blocks: list[Block] = []
    for kind, chosen in {"Columns": shown, "Words": words}.items():
        # A learner that reads raw text has no importances for words.
        measured = {k: v for k, v in found.importance.items() if kind == "Columns" or v.keys() - columns}
        bars = {learner: [values.get(name, 0) for name in chosen] for learner, values in measured.items()}
        note, form = caption if len(columns) > MOST_COLUMNS else "", ".1%" if found.percent else ".3f"
        blocks += [Bars(f"{kind} that each relies on", label, chosen, bars, note, form)] if chosen else []
    if blocks:
        yield Section("What each relies on", blocks)
