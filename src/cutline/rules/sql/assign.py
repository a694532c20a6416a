"""A rule as one query. Each kind of rule is listed here with its definition."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sqlglot import ErrorLevel, exp

from cutline.rules.bands import Bands
from cutline.rules.least_cost import LeastCost
from cutline.rules.logged import Logged
from cutline.rules.queue import QueueRule
from cutline.rules.rule import Rule
from cutline.rules.sql import actions, dbt, queue, thresholds
from cutline.rules.sql.dialects import Dialect, Sql
from cutline.rules.sql.logged import logged
from cutline.rules.sql.query import Query, Table
from cutline.rules.threshold import BySegment, Threshold

_DEFINITIONS: dict[type[Rule], Callable[[Any, Query], Sql]] = {
    Threshold: thresholds.threshold,
    BySegment: thresholds.by_segment,
    QueueRule: queue.queue,
    Bands: actions.bands,
    LeastCost: actions.least_cost,
}
_WIDTH = 92


def to_sql(rule: Rule, dialect: Dialect, table: Table, heading: Sequence[str] = ()) -> str:
    """Return the query that adds a rule's decision to a table, under a comment."""
    query = Query(dialect, table)
    own = rule.rule if isinstance(rule, Logged) else rule
    decided = partial(_DEFINITIONS[type(own)], own, query)
    added = logged(rule, query, decided) if isinstance(rule, Logged) else {rule.decision: decided()}
    tree = query.select(added)
    remarks = [*heading, "A row that lacks a value that the rule needs gets NULL.", *query.remarks]
    if rule.capacity is not None:
        whole = f"whole {rule.needs.per}s" if rule.needs.per else "all the rows at once"
        remarks.append(f"Capacity is counted within the table, so give it {whole}.")
    remarks += filter(None, [dialect.remark])
    if not dialect.is_run:
        remarks.append(f"cutline's tests do not run on {dialect.title}. Try it on the test rows.")
    text = "\n".join([*_comment(remarks), _laid_out(tree, dialect)])
    return dbt.as_model(text, table.path) if isinstance(table.path, str) else text


def _laid_out(tree: Sql, dialect: Dialect) -> str:
    """Write a query with a line for each clause. SQLGlot would also open up every bracket."""

    def on_one_line(node: Sql) -> Sql:
        if not isinstance(node, exp.Paren | exp.Trim) or node.find(exp.Select):
            return node
        return exp.Var(this=node.sql(dialect.name, unsupported_level=ErrorLevel.RAISE))

    plain = tree.sql(dialect.name, unsupported_level=ErrorLevel.RAISE)
    if "\n" in plain:  # A name holds a line break, and indenting would change it.
        return plain
    return tree.transform(on_one_line).sql(dialect.name, pretty=True)


def _comment(remarks: Sequence[str]) -> list[str]:
    """Write each line behind its own mark. Only a line break could end it, and none is left."""
    plain = ("".join(c if c.isprintable() else " " for c in remark) for remark in remarks)
    # Spark fills in variables even in a comment, and there a backslash joins the next line to it.
    safe = (remark.replace("${", "$ {") for remark in plain)
    lines = (line for remark in safe for line in textwrap.wrap(remark, _WIDTH))
    return [f"-- {line} ." if line.endswith("\\") else f"-- {line}" for line in lines]
