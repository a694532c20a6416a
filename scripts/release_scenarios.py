"""The command lines whose exit codes and JSON keys a release records."""

FILE = "rows.csv --label fraud --score score"
LOGITS = "rows.csv --label fraud --score logit"
COSTS = "--fn-cost amount --fp-cost 15"
FOUR_COSTS = "--fn-cost amount --fp-cost amount*0.2 --tp-cost amount*0.1 --tn-cost amount*-0.01"
FLOORS = "--min-precision 0.3 --min-recall 0.6"
BY_LOSS = "--rank-by expected-loss"
DAILY = "--time day --capacity 4"
TRIAGE = f"triage {FILE} --actions actions.csv"
STATES = "rows.csv --label state --score well=well --score ill=ill --score urgent=urgent"
LATE = "--time day --label-time reported"
WEEKLY = "--time day --every week"
FIELDS = "--show clinic --show lending --show budget"
RANGES = "--fn-cost 20..200 --fp-cost 10..20"
LOG = "--observed observed --propensity propensity"
JOINED = "payments.csv --outcomes chargebacks.csv --key id"
VOLUME = "--volume 200000/month"
DIALECTS = [
    *("duckdb", "postgres", "sqlite", "spark", "bigquery", "databricks", "mysql", "redshift"),
    *("snowflake", "trino", "tsql"),
]

#: Groups of command lines that between them fill every key. Each group runs in order, in a folder
#: of its own. Only the groups on usage are refused, and only for what the manual calls bad input.
SCENARIOS = {
    "evaluate": [
        f"evaluate {FILE} --json",
        f"evaluate {FILE} {COSTS} {FLOORS} --threshold 0.5 --top-k 30 --intervals --json",
        f"evaluate {FILE} {COSTS} --min-recall 0.99 --threshold 0.5 --by region --json",
        "evaluate many.parquet --label fraud --score score --fn-cost 1 --fp-cost 9 --coarse --json",
    ],
    "decide": [
        f"decide {FILE} --maximize recall --min-precision 0.5 --exact --json",
        f"decide {FILE} {COSTS} --min-recall 0.9 --by region --json",
        f"decide {FILE} {COSTS} --min-precision 0.6 --json",
        f"decide {FILE} {COSTS} --max-fpr 0.1 --json",
        f"decide {FILE} {COSTS} --max-alerts 50 --json",
        f"decide {FILE} {COSTS} --min-recall 80% --confidence 95% --json",
        f"decide {FILE} {COSTS} {BY_LOSS} --json",
        f"decide {LOGITS} {COSTS} {BY_LOSS} --json",
    ],
    "decide, not feasible": [
        f"decide {FILE} {COSTS} --min-precision 0.6 --min-recall 0.9 --json",
        f"decide {FILE} {COSTS} --max-fpr 0.05 --min-recall 0.9 --json",
        f"decide {FILE} {COSTS} --max-alerts 20 --min-recall 0.9 --json",
        f"decide {FILE} {COSTS} --min-recall 0.999 --confidence 0.99 --json",
    ],
    "compare": [
        f"compare {FILE} --score old_score --json",
        f"compare {FILE} --score old_score {COSTS} --top-k 50 --json",
    ],
    "queue": [
        f"queue {FILE} {DAILY} --json",
        f"queue {FILE} {DAILY} {COSTS} {FLOORS} --by region --threshold 0.2 --json",
        f"queue {FILE} --time day --capacity mon-fri=4,sat-sun=1 {COSTS} {BY_LOSS} --json",
        f"queue {LOGITS} {DAILY} {COSTS} {BY_LOSS} --per week --entity card --skip-caught --json",
    ],
    "apply": [
        f"decide {FILE} {COSTS} --save threshold.json --review-by 2020-01-01",
        f"queue {FILE} {DAILY} --entity card --save queue.json",
        "apply threshold.json rows.csv --output threshold.csv --json",
        "apply queue.json rows.csv --output queue.csv --json",
    ],
    "review of a threshold": [
        f"decide {FILE} {COSTS} {FLOORS} --max-fpr 0.5 --max-alerts 400 --save costs.json",
        f"decide {FILE} --maximize recall --min-precision 0.5 --save recall.json",
        "review costs.json rows.csv --time day --per week --json",
        "review costs.json drifted.csv --json",
        "review costs.json broken.csv --json",
        "review recall.json rows.csv --json",
    ],
    "review of a queue": [
        f"queue {FILE} {DAILY} {COSTS} --save costs.json",
        f"queue {FILE} {DAILY} --save plain.json",
        "review costs.json rows.csv --json",
        "review costs.json rows.csv --capacity 2 --json",
        "review plain.json rows.csv --json",
    ],
    "demo": ["demo --json"],
    "policies": [
        f"decide {FILE} {COSTS} {FLOORS} --max-fpr 0.5 --max-alerts 400 --save a.json --note ok",
        f"decide {FILE} --maximize precision --min-recall 0.7 --confidence 0.9 --save b.json",
        f"decide {LOGITS} {FOUR_COSTS} {BY_LOSS} --weight weight --save c.json",
        "decide rows.csv --label status --score score --fn-cost 60 --fp-cost 15 --save d.json"
        " --positive fraud --positive chargeback --negative ok --negative refund",
        f"queue {FILE} --time day --capacity mon-fri=4,sat-sun=1 --entity card --save e.json",
        f"queue {FILE} --time at --capacity 4 --timezone Asia/Tokyo --threshold 0.2 --save f.json",
        "review a.json rows.csv --save g.json",
    ],
    "tables for a field": [
        f"evaluate {FILE} {COSTS} {FIELDS} --threshold 0.3 --by region --currency EUR --json",
        f"decide {FILE} {COSTS} {FIELDS} --by region --cluster card --json",
        "evaluate rows.csv --label fraud --score credit --lower-is-positive --count count --json",
    ],
    "decide, beside other thresholds": [
        f"decide {FILE} {COSTS} --threshold 0.5 --current 0.3 --min-recall 0.8 --time day --json",
        f"decide {FILE} {COSTS} --per-segment region --json",
        f"decide {FILE} {COSTS} --min-npv 0.9 --max-alert-rate 0.5 --min-value-recall 0.7 --json",
        f"decide {FILE} --maximize specificity --min-recall 0.7 --json",
    ],
    "compare, under a goal": [
        f"compare {FILE} --score old_score {COSTS} --folds fold --min-recall 0.7 --json",
        f"compare {FILE} --score old_score --maximize recall --min-precision 0.4 --json",
        f"compare {FILE} --score old_score --maximize precision --min-recall 0.6 --json",
        f"compare {FILE} --score old_score {COSTS} {DAILY} --entity card --json",
    ],
    "triage": [
        f"{TRIAGE} --by region --capacity review=60 --json",
        f"{TRIAGE} {BY_LOSS} --capacity review=2 --time day --save triage.json --json",
        f"triage {STATES} --actions care.csv --no-calibrate --json",
        "apply triage.json rows.csv --output decided.csv --json",
    ],
    "review of other rules": [
        f"{TRIAGE} --exact --save bands.json",
        f"decide {FILE} {COSTS} --per-segment region --save segments.json",
        "review bands.json rows.csv --by region --json",
        "review segments.json rows.csv --segment region --labels-complete --json",
        "review segments.json drifted.csv --fail-on-alarm --json",
    ],
    "backtest": [
        f"backtest {FILE} {WEEKLY} {COSTS} --window 2 --min-recall 0.5 --json",
        f"backtest {FILE} {WEEKLY} --maximize recall --min-precision 0.4 --json",
        f"backtest {FILE} {WEEKLY} {COSTS} --capacity 4 --json",
        f"backtest {FILE} {WEEKLY} --actions actions.csv --json",
    ],
    "incomplete labels": [
        f"decide {FILE} {COSTS} {LATE} --as-of 2024-04-14 --save late.json --json",
        f"decide {FILE} {COSTS} --time day --label-delay 10d --json",
        f"decide {FILE} {COSTS} --blocked blocked --json",
        f"compare {FILE} --score old_score {LATE} --json",
        f"queue {FILE} {LATE} --capacity 4 --json",
        f"{TRIAGE} {LATE} --json",
        "review late.json rows.csv --per week --json",
    ],
    "waiting for labels": [
        f"decide {FILE} {COSTS} --save policy.json",
        f"decide {FILE} {COSTS} {LATE} --as-of 2024-03-06 --json",
        f"review policy.json rows.csv {LATE} --as-of 2024-03-06 --json",
    ],
    "export and live use": [
        f"queue {FILE} {DAILY} {COSTS} --save queue.json",
        f"queue {FILE} {DAILY} {COSTS} --live --save live.json",
        "apply queue.json rows.csv --live --output live.csv --json",
        "export queue.json --live --dialect duckdb --table rows --output live.sql",
        "export queue.json --test-rows boundaries.csv",
        *(f"export queue.json --dialect {name} --table rows --tie-break id" for name in DIALECTS),
    ],
    "holdouts and logs": [
        f"decide {FILE} {COSTS} --holdout 50% --audit 50% --key id --override forced"
        " --save policy.json --json",
        "apply policy.json rows.csv --output log.csv --json",
        "review policy.json log.csv --json",
        f"decide log.csv --label fraud --score old_score {COSTS} {LOG} --taken flagged --json",
        f"queue {FILE} {DAILY} {COSTS} --audit 0.2 --key id --json",
        f"{TRIAGE} --holdout decline=20% --key id --override forced_action --json",
    ],
    "ranges": [
        f"decide {FILE} {RANGES} --json",
        f"compare {FILE} --score old_score {RANGES} --json",
        f"compare {FILE} --score old_score --fn-cost 100..120 --fp-cost 15 --json",
        f"queue {FILE} {DAILY} {RANGES} --json",
    ],
    "carry": [
        f"decide {FILE} {COSTS} --save policy.json",
        "carry policy.json rows.csv --score credit --lower-is-positive --save credit.json",
        "carry credit.json rows.csv --score logit --old-score credit --higher-is-positive"
        " --save logit.json",
    ],
    "triage with limits": [
        f"{TRIAGE} --max-rate decline=3% --min-recall 0.8 --cost-factor decline=2 --json",
        f"{TRIAGE} --per-segment region --json",
        f"{TRIAGE} --capacity review:mon-fri=3,sat-sun=1 --time day --live --json",
        f"compare {FILE} --score old_score --actions actions.csv --json",
    ],
    "settings and groups": [
        "decide rows.csv --settings team.toml --by region --reference north --json",
    ],
    "details and documents": [
        f"evaluate {FILE} {COSTS} --details",
        f"decide {FILE} {COSTS} --details --save policy.json",
        f"decide {FILE} {COSTS} --details --json",
        "review policy.json rows.csv --details",
        *(f"decide {FILE} {COSTS} --report report.{kind}" for kind in ("docx", "xlsx", "md")),
        f"decide {FILE} {COSTS} --report report.html --every-score",
    ],
    "real traffic": [
        f"evaluate {FILE} {COSTS} {VOLUME} --json",
        f"decide {FILE} {COSTS} {VOLUME} --current 0.5 --json",
        f"compare {FILE} --score old_score {COSTS} {VOLUME} --json",
        f"{TRIAGE} {VOLUME} --json",
    ],
    "outcomes in other tables": [
        f"decide {JOINED} --label fraud --score score {COSTS} {LATE} --save policy.json --json",
        f"evaluate {JOINED} --label fraud --score score {COSTS} {LATE} --drop-unmatched --json",
        f"review policy.json {JOINED} --json",
    ],
    "labels that are complete or late": [
        f"decide {FILE} {COSTS} --labels-complete --json",
        f"evaluate {FILE} {COSTS} {LATE} --json",
    ],
    "a month's log": [
        f"decide {FILE} {COSTS} --time day --model v1 --save policy.json --json",
        "apply policy.json rows.csv --output log.csv",
        "review policy.json log.csv --time day --since 2024-03-25 --by region --json",
        "review policy.json payments.csv --json",
    ],
    "models and their history": [
        f"queue {FILE} {DAILY} {COSTS} --model v1 --save v1.json --json",
        "carry v1.json rows.csv --score logit --model v2 --save v2.json --json",
    ],
    "part of a period, and dbt": [
        f"queue {FILE} {DAILY} {COSTS} --save queue.json",
        "apply queue.json morning.csv --capacity 2 --output flagged.csv --json",
        "export queue.json --dialect duckdb --table {{ref('payments')}} --output model.sql",
    ],
    "usage of triage and export": [
        f"{TRIAGE} --capacity absent=3",
        "export absent.json --dialect duckdb --table rows",
    ],
    "usage": [
        "--help",
        "--version",
        "evaluate -h",
        "no-such-command",
        f"evaluate {FILE} --no-such-flag",
        "evaluate absent.csv --label fraud --score score",
        "evaluate rows.csv --label status --score score",
        "evaluate rows.csv --label fraud --score absent",
        f"decide {FILE} {COSTS} --min-precision 0.6 --min-recall 0.9",
        f"compare {FILE}",
        "apply rows.csv rows.csv --output flagged.csv",
        "review absent.json rows.csv",
    ],
}
