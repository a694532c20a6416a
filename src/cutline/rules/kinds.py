"""Every kind of rule that a policy can hold."""

from typing import Annotated

from cutline.core.result import BY_KIND
from cutline.rules.capacity import Capacity
from cutline.rules.threshold import Threshold

AnyRule = Annotated[Threshold | Capacity, BY_KIND]
