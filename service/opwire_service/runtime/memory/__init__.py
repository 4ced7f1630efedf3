"""The one memory budget.

`budget` counts the bytes in use, and `pool` keeps freed blocks for reuse. Each request pays from an `account`, which
`admission` fills as the request's body arrives.
"""

from opwire_service.runtime.memory.account import TRACKED_BYTES, Account
from opwire_service.runtime.memory.admission import Admission, Claim
from opwire_service.runtime.memory.budget import Memo, Memory
from opwire_service.runtime.memory.pool import POOLED_BYTES

__all__ = ["POOLED_BYTES", "TRACKED_BYTES", "Account", "Admission", "Claim", "Memo", "Memory"]
