"""`cutline carry`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import FileFlags, SaveFlags, flag
from cutline.cli.output import print_result


def carry(
    *,
    policy: flags.PolicyFile,
    file: flags.File,
    score: Annotated[str, flag("COL", "The new model's column of scores.")],
    old_score: Annotated[str | None, flag("COL", "The old model's, if not the policy's.")] = None,
    lower_is_positive: Annotated[
        bool | None,
        flag(None, "Which new scores are risky.", "--lower-is-positive/--higher-is-positive"),
    ] = None,
    model: Annotated[str | None, flag("NAME", "The new model's name, for the record.")] = None,
    time: flags.OtherTime = None,
    entity: flags.Entity = None,
    segment: flags.Segment = None,
    saving: SaveFlags,
    json: flags.Json = False,
    reading: FileFlags,
) -> None:
    """Move a policy to a retrained model, from unlabelled rows that hold both scores.

    \b
    Example:
      cutline carry policy.json today.csv --score new_score --save new.json
    """
    new = cutline.Policy.load(policy).carry(
        score,
        data=file,
        old_score=old_score,
        lower_is_positive=lower_is_positive,
        model=model,
        time=time,
        entity=entity,
        segment=segment,
        **reading.reading(),
    )
    saved = saving.write(None, new)
    print_result(new, [saved], json=json)
