"""What a plugin's command may use of the engine. Import it when the command runs, since it loads NumPy."""

from marginlab.commands.check.judging import Judge
from marginlab.commands.check.run import (
    ALGORITHM,
    CHECK_MODULES,
    CHECK_SECONDS,
    Finding,
    findings_blocks,
    judge_algorithms,
    run_checks,
    tally,
)
from marginlab.commands.compare.headline import caveats, learner_notes, title
from marginlab.commands.compare.margins import margin_panel
from marginlab.data.dataset import Dataset, Feature
from marginlab.data.readers.text import decode
from marginlab.engine.comparison import run_comparison
from marginlab.engine.experiment import Experiment, make_experiment
from marginlab.engine.record import DatasetRecord, LearnerRecord
from marginlab.engine.recording import describe_dataset, make_fold, versions
from marginlab.engine.results import DatasetSummary, Result
from marginlab.engine.session import Session, conduct, reopen
from marginlab.engine.splits import Splits
from marginlab.engine.splitting import make_splits
from marginlab.engine.summary import overview, scored, summarise
from marginlab.engine.trials import Case, Trial, split_cases
from marginlab.evaluation.fitting import prepare
from marginlab.evaluation.folds import TRAIN_ONLY, cut_periods, past_and_future, without_kin
from marginlab.evaluation.job import Answer, measure, run_fold, train
from marginlab.evaluation.training import Problem, Training
from marginlab.execution.child import explain
from marginlab.execution.jobs import Job
from marginlab.execution.pool import Pool, open_pool
from marginlab.execution.resources import Resources
from marginlab.plugin.capabilities import (
    Bounds,
    LargestMargin,
    MarginBand,
    StagedMargins,
    Support,
    TrainingBounds,
    member,
    offers,
)
from marginlab.plugin.checks import CHECKS
from marginlab.plugin.contract import Fact, Plain, plain
from marginlab.plugin.definitions import load_definitions
from marginlab.plugin.files import (
    ADAPTER,
    ENDINGS,
    LearnerFile,
    imported_names,
    parse_source,
)
from marginlab.plugin.learners import Learner, modules_to_preload, unregistered
from marginlab.plugin.metrics import RARE_SHARE, make_metric
from marginlab.plugin.models import load_learner, seed_everything
from marginlab.plugin.naming import parse, without_params
from marginlab.plugin.notebooks import notebook_sources
from marginlab.plugin.registry import installed
from marginlab.plugin.signatures import FIT, matching
from marginlab.report.formats.spreadsheet import inert
from marginlab.report.formats.terminal import plain_text, show
from marginlab.settings import Settings
from marginlab.storage import check_writable, write_whole
