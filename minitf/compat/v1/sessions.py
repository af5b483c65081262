"""Sessions, settings and programs as TensorFlow 1 wrote them."""

import contextlib
import sys
from types import SimpleNamespace
from typing import Any

from minitf.runtime.default_session import default_sessions
from minitf.runtime.session import Session


class InteractiveSession(Session):
    """A session that is the default one, for `.eval()` and `.run()`, until it is closed."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        default_sessions.stack.append(self)

    def close(self) -> None:
        """Free the variables and plans, and stop being the default."""
        super().close()
        with contextlib.suppress(ValueError):
            default_sessions.stack.remove(self)


class ConfigProto(SimpleNamespace):
    """Settings for devices and threads. None can change a result, so all are only hints."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"gpu_options": SimpleNamespace(), **settings})


def run_main(main: Any = None, argv: Any = None) -> None:
    """`tf.app.run`: call the script's `main(argv)`, and exit with its result."""
    sys.exit((main or sys.modules["__main__"].main)(argv or sys.argv))
