"""A policy as a query: as text under a comment, or run on Spark so that no row leaves it."""

import csv
import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option, quote, speaks_flags
from cutline.core.money.costs import TWO_CLASSES, CostMatrix, column_role, cost_name
from cutline.core.rows.origin import OTHER_SCORE
from cutline.policy.live import live_notes
from cutline.policy.reading import argument, refuse_overwriting, rule_columns
from cutline.policy.record import PolicyRecord
from cutline.rules.logged import LOG_COLUMNS
from cutline.rules.rule import Rule, spelled
from cutline.sources.actions import GivenCosts, read_costs
from cutline.sources.frames import check_names
from cutline.sources.keys import TYPE_CURE

_OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite", "sqlserver": "tsql"}
_POSITION = "cutline_position"
#: The words in a query's comment by which it is known as cutline's.
SIGNATURE = "A cutline policy, made on"


def named(
    policy: PolicyRecord,
    given: Mapping[str, Any],
    costs: GivenCosts | None,
    columns: Sequence[str] = (),
) -> tuple[Rule, dict[str, str]]:
    """Return the rule for a table that lies elsewhere, and the name of each column that it reads.

    A score that was never named is looked for in "score", or in the column named for its class.
    `columns` are the table's, as far as they are known.
    """
    rule, needs = policy.running, policy.running.needs
    if given.get("score") is None:
        by_class = {c: policy.columns.get(OTHER_SCORE + c, c) for c in needs.classes}
        is_one = needs.classes == TWO_CLASSES
        given = {**given, "score": policy.columns.get("score", "score") if is_one else by_class}
    roles = rule_columns(policy, needs, given, columns) | {column_role(c): c for c in needs.columns}
    for role, name in roles.items():
        if not isinstance(name, str):
            raise InputError(f"Give {argument(role)} as the name of a column, not as values.")
    if needs.costs is None:
        if costs:
            raise InputError("This policy does not rank by costs, so leave them out.")
        return rule, roles
    known = {*columns, *needs.costs.columns}
    matrix = read_costs(costs, known.__contains__)[0] if costs else needs.costs
    _check_named(matrix)
    return rule.with_costs(matrix), roles | cast(dict[str, str], matrix.roles)


def query(
    policy: PolicyRecord,
    rule: Rule,
    columns: Mapping[str, str],
    dialect: str,
    table: str,
    *,
    tie_break: str | None,
    local_times: bool,
) -> str:
    """Return the query that runs a policy's rule on a table."""
    from cutline.rules.sql.assign import to_sql
    from cutline.rules.sql.dialects import DIALECTS
    from cutline.rules.sql.query import Table

    name = _OTHER_NAMES.get(str(dialect).lower(), str(dialect).lower())
    checks.choice("dialect", name, tuple(DIALECTS))
    if tie_break is not None and (rule.capacity is None or not isinstance(tie_break, str)):
        raise InputError(
            f"{option('tie_break')} names the column that breaks a tie at a capacity. "
            + ("Give a name." if rule.capacity else "This policy has none, so leave it out.")
        )
    heading = [
        f"{rule.describe(columns, spelled(dict(policy.spelling)))}.",
        f"{SIGNATURE} {policy.created}, to be reviewed by {policy.review_by}.",
        policy.identity,
        *filter(None, [policy.note]),
        *live_notes(policy),
    ]
    return to_sql(
        rule, DIALECTS[name], Table(_path(table), columns, tie_break, local_times), heading
    )


def _check_named(costs: CostMatrix) -> None:
    for action, label, cost in costs:
        if not cost.is_named:
            flags = "--fn-cost amount" if speaks_flags.get() else 'costs=Costs(fn="amount", fp=5)'
            way = f"as in {flags}" if costs.cells else f"with {option('actions')}"
            raise InputError(
                f"The policy's {cost_name(action, label)} is one value a row, and no column is "
                f"named for it. Name the columns of the costs, {way}."
            )


def _path(table: str) -> list[str] | str:
    """Split a table's name at its dots, except within double quotes. A dbt call stays whole."""
    from cutline.rules.sql.dbt import is_reference

    if is_reference(table):
        return table
    try:
        (parts,) = csv.reader([table], delimiter=".", strict=True)
    except (csv.Error, ValueError):
        parts = []
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise InputError(
            f"{quote(table)} is not the name of a table. Write it as payments, or as "
            "schema.payments. Put double quotes round a part that holds a dot."
        )
    return parts


def apply_on_spark(
    policy: PolicyRecord, given: Mapping[str, Any], costs: GivenCosts | None, data: Any
) -> Any:
    """Return a Spark DataFrame with the policy's decision added."""
    from cutline.rules.sql.assign import to_sql
    from cutline.rules.sql.dialects import DIALECTS, SPARK_NO_KEY
    from cutline.rules.sql.query import Table
    from cutline.sources.spark import plain_frame, run_sql

    frame = plain_frame(data)
    rule, columns = named(policy, given, costs, frame.columns)
    check_names(columns, frame.columns)
    if re.match(SPARK_NO_KEY, kind := dict(frame.dtypes).get(columns.get("key", ""), "string")):
        raise InputError(
            f"Column {quote(columns['key'])} holds values of type {kind}.\n{TYPE_CURE}"
        )
    refuse_overwriting(frame.columns, [rule.decision, *(LOG_COLUMNS if policy.log else ())])
    # A tie goes to the earlier row, as in memory, unless it is between entities.
    by_position = rule.capacity is not None and "entity" not in rule.needs.roles
    position = _POSITION if by_position else None

    def query(table: str) -> str:
        return to_sql(rule, DIALECTS["spark"], Table([table], columns, position))

    return run_sql(frame, query, position)
