"""A query as a dbt model, whose table is a call of `ref` or `source`."""

import re

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote

#: Stands for the table while the query is written. No text of the user's can hold it.
PLACE = "\0"
_ARGUMENT = r"""\s*(?:\w+\s*=\s*)?(?:'[^'\\\n{}]*'|"[^"\\\n{}]*"|[0-9.]+)\s*"""
_REFERENCE = re.compile(rf"\{{\{{\s*(?:ref|source)\({_ARGUMENT}(?:,{_ARGUMENT})*\)\s*\}}\}}")


def is_reference(table: str) -> bool:
    """Whether a table is given as dbt names one. Any other template is refused."""
    if _REFERENCE.fullmatch(table.strip()):
        return True
    if re.match(r"\s*(\{[{%]|\{?\s*(ref|source)\()", table):
        raise InputError(
            f"{quote(table)} is not a table as dbt names one. Write it as "
            "\"{{ ref('payments') }}\" or \"{{ source('shop', 'payments') }}\"."
        )
    return False


def as_model(query: str, reference: str) -> str:
    """Put the reference in its place, and keep Jinja from reading any other part of the query.

    >>> as_model("SELECT '{#1}' FROM " + PLACE, "{{ ref('payments') }}")
    "SELECT '{{ '{' }}#1}' FROM {{ ref('payments') }}"
    """
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", query).replace(PLACE, reference.strip())
